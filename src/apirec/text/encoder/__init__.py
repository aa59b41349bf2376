"""The sentence encoder: a transformer in ONNX, with its tokenizer and its own configuration."""

from apirec.text.encoder.config import Role
from apirec.text.encoder.runtime import MODEL_FILE, Encoder, reusing_vectors
from apirec.text.encoder.source import (
    DEFAULT_ENCODER,
    MULTILINGUAL_ENCODER,
    NO_ENCODER,
    EncoderRecord,
)

__all__ = [
    "DEFAULT_ENCODER",
    "MODEL_FILE",
    "MULTILINGUAL_ENCODER",
    "NO_ENCODER",
    "Encoder",
    "EncoderRecord",
    "Role",
    "reusing_vectors",
]
