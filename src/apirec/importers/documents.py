"""Bytes to text, and JSON or YAML text to lists, dicts and strings, within the limits.

Numbers stay strings, so that version 1.10 is not read as 1.1, nor an API called NO as false.
"""

import json
import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from bs4 import UnicodeDammit

from apirec.importers import limits

# A short Western text can pass for one of these, which no spreadsheet saves by default.
_UNLIKELY = {"hp-roman8", "maccyrillic", "maciceland", "maclatin2", "macturkish"}
_UNLIKELY |= {f"cp{n}" for n in (437, 775, 852, 857, 858, 860, 861, 863, 865)}
_UNLIKELY |= {f"iso8859-{n}" for n in (3, 4, 10, 13, 14, 16)}
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # `decode` reports it, with the file
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_NOT_SPACE = re.compile(r"\S")
_NOT_IN_YAML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_YAML_CONSTANTS = {"": None, "~": None} | {
    spell(word): value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spell in (str.lower, str.title, str.upper)
}
_HOLDERS = {dict, list}
_NO_KEY = object()


class Broken(Exception):
    """A file that cannot be imported as it is. The message says why, and how to mend it."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > limits.MAX_FILE_BYTES:
            raise Broken(f"larger than the limit of {limits.MAX_FILE_BYTES >> 20} MiB. Split it")
        return path.read_bytes()
    except OSError as error:
        raise Broken(f"cannot be read: {error.strerror}") from error


def decode(data: bytes, legacy: str | None = None) -> tuple[str, str]:
    """The text and its encoding. Unless it is Unicode or `legacy`, that is a guess."""
    decoded = UnicodeDammit(
        data,
        user_encodings=["utf-8", legacy or "utf-8"],
        exclude_encodings=None if legacy else _UNLIKELY,
    )
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    if not (legacy or encoding.startswith("utf")) or decoded.contains_replacement_characters:
        lines = enumerate(data.decode(errors="replace").split("\n"), 1)
        accented = {number: "\ufffd" in line for number, line in lines if not line.isascii()}
        bad = [number for number in accented if accented[number]]
        # A line in a code page is seldom valid UTF-8 by chance.
        if bad and len(bad) < 0.9 * len(accented):
            raise Broken("not UTF-8, as other lines are. Retype its accents and quotes", bad[0])
    if text and decoded.contains_replacement_characters:
        raise Broken("not text in a known encoding. Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n"), encoding


def without_fence(text: str) -> str:
    """Without the code fence that comes along when text is copied from a README."""
    return re.sub(r"\A```\w*|```\s*\Z", "", text) if text.startswith("```") else text


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"\s*[\[{]", text))


def parse(text: str) -> list[Any]:
    """The documents in JSON, JSON Lines or YAML text."""
    return parse_json(text) if looks_like_json(text) else parse_yaml(text)


def parse_json(text: str) -> list[Any]:
    if sum(map(text.count, "[{,")) > limits.MAX_VALUES:
        raise _too_many_values()
    documents, position = [], 0
    while start := _NOT_SPACE.search(text, position):
        try:
            document, position = _JSON.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise Broken(f"invalid JSON: {error.msg.removesuffix(' at')}", error.lineno) from error
        except RecursionError as error:
            raise _too_deep(text.count("\n", 0, start.start()) + 1) from error
        documents.append(document)
    level = [document for document in documents if type(document) in _HOLDERS]
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) in _HOLDERS
        ]
        if not level:
            return documents
    raise _too_deep(None)


@dataclass(slots=True)
class _Open:
    """A list or mapping that is still being read."""

    node: Any
    anchor: str | None = None
    values_before: int = 0
    characters_before: int = 0
    key: Any = field(default=_NO_KEY)

    def add(self, value: Any) -> None:
        if type(self.node) is list:
            self.node.append(value)
        elif self.key is _NO_KEY:
            self.key = value.strip() if type(value) is str else ""
        else:
            if self.key != "<<":
                self.node[self.key] = value
            else:
                for merged in value if isinstance(value, list) else [value]:
                    for key, item in merged.items() if isinstance(merged, dict) else ():
                        self.node.setdefault(key, item)
            self.key = _NO_KEY


def parse_yaml(text: str) -> list[Any]:
    try:
        return _build(yaml.CBaseLoader(_NOT_IN_YAML.sub(" ", text)))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting" in str(error.problem):  # newer parsers stop before `_build` can
            raise _too_deep(line) from error
        raise Broken(f"invalid YAML: {error.problem}", line) from error


def _build(parser: Any) -> list[Any]:
    # Built from the parser's events: several times faster than `yaml.load`, and it can count.
    stack = [_Open([])]
    anchors: dict[str, tuple[Any, int, int]] = {}
    values = characters = 0
    for event in iter(parser.get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value if event.style else _YAML_CONSTANTS.get(event.value, event.value)
            values, characters = values + 1, characters + len(event.value)
            if event.anchor:
                anchors[event.anchor] = (value, 1, len(event.value))
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) > limits.MAX_NESTING:
                raise _too_deep(event.start_mark.line + 1)
            node: Any = {} if kind is yaml.MappingStartEvent else []
            stack.append(_Open(node, event.anchor, values, characters))
            values += 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done = stack.pop()
            value = done.node
            if done.anchor:
                size = (values - done.values_before, characters - done.characters_before)
                anchors[done.anchor] = (value, *size)
        elif kind is yaml.AliasEvent:
            line = event.start_mark.line + 1
            if event.anchor not in anchors:
                raise Broken(f"alias *{event.anchor} has no finished anchor before it", line)
            value, more_values, more_characters = anchors[event.anchor]
            values, characters = values + more_values, characters + more_characters
            if values > limits.MAX_VALUES or characters > limits.MAX_ALIASED_CHARACTERS:
                raise Broken("its YAML aliases expand past the limit. Use fewer of them", line)
        else:
            continue
        if values > limits.MAX_VALUES:
            raise _too_many_values()
        stack[-1].add(value)
    return [document for document in stack[0].node if document is not None]


def _too_deep(line: int | None) -> Broken:
    return Broken(f"nested deeper than the limit of {limits.MAX_NESTING} levels", line)


def _too_many_values() -> Broken:
    return Broken(f"holds more than the limit of {limits.MAX_VALUES:,} values. Split it")
