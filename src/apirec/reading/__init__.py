"""Reading a request's text, once, into what the engine and the tasks need."""

from apirec.reading.reader import Phrase, Reader, Reading

__all__ = ["Phrase", "Reader", "Reading"]
