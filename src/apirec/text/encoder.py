"""The sentence encoder: an ONNX model and its tokenizer, from a hub or a folder."""

import hashlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from apirec.arrays import Floats
from apirec.errors import ApirecError
from apirec.progress import log, track

Role: TypeAlias = Literal["query", "document"]

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
NO_ENCODER = "none"
MAX_TOKENS = 128

TOKENIZER_FILE = "tokenizer.json"
MODEL_FILE = "model.onnx"
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", MODEL_FILE)

_CHOICES = (
    "Choose another encoder on Hugging Face (--encoder OWNER/NAME), a local folder with "
    f"{TOKENIZER_FILE} and {MODEL_FILE} (--encoder FOLDER), or none (--encoder none)."
)
# A tokenizer reads all it is given before it truncates; no token is near this long.
_MAX_CHARACTERS = MAX_TOKENS * 32
_TEXTS_PER_TASK = 16
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_HUB_TIMEOUT_SECONDS = 10


class Encoder:
    """Turns texts into unit vectors, by mean pooling."""

    def __init__(self, name: str, model: bytes, tokenizer: bytes) -> None:
        import onnxruntime
        import tokenizers

        self.name = name
        self.files = {MODEL_FILE: model, TOKENIZER_FILE: tokenizer}
        options = onnxruntime.SessionOptions()
        # Texts run in parallel instead: it scales better, and no thread spins while it waits.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self._tokenizer = tokenizers.Tokenizer.from_str(tokenizer.decode()).compile()
            self._truncation = tokenizers.Truncation(MAX_TOKENS)
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.size = len(self._encode_one("size"))
        except Exception as error:  # neither library has an error class of its own
            raise ApirecError(f"{name} is not a sentence encoder: {error}. {_CHOICES}") from error

    @classmethod
    def open(cls, name: str, fix: str = _CHOICES) -> "Encoder":
        """The encoder in a folder, or the one of that name on Hugging Face.

        `fix` ends the message when there is none.
        """
        try:
            if Path(name).is_dir() or not _HUB_NAME.fullmatch(name):
                model, tokenizer = _in_folder(Path(name))
                name = str(Path(name).resolve())
            else:
                model, tokenizer = _from_hub(name)
        except ApirecError as error:
            raise ApirecError(f"{error} {fix}") from error
        return cls(name, model.read_bytes(), tokenizer.read_bytes())

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.files[MODEL_FILE] + self.files[TOKENIZER_FILE]).hexdigest()

    def encode(self, texts: Sequence[str], role: Role | None = None) -> Floats:
        """One unit vector for each text, after the encoder's prompt for `role`, if it has one."""
        vectors = np.empty((len(texts), self.size), np.float32)

        def fill(start: int) -> None:
            for index in range(start, min(start + _TEXTS_PER_TASK, len(texts))):
                vectors[index] = self._encode_one(texts[index])

        starts = range(0, len(texts), _TEXTS_PER_TASK)
        if len(starts) <= 1:
            fill(0)
            return vectors
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for _ in track(pool.map(fill, starts), "Encoding texts", len(starts)):
                pass
        finally:
            pool.shutdown(cancel_futures=True)
        return vectors

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to have a token of its own."""
        return len(self._tokenizer.encode(word, add_special_tokens=False, padding=None)) == 1

    def _encode_one(self, text: str) -> Floats:
        # One text a run: int8 scaling would otherwise make a vector depend on its batch mates.
        text = text[:_MAX_CHARACTERS].encode(errors="replace").decode()
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([tokens.ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector: Floats = np.atleast_2d(states).sum(axis=0)
        return vector / np.sqrt(vector @ vector)


def _in_folder(folder: Path) -> tuple[Path, Path]:
    for name in _MODEL_FILES:
        if (folder / name).is_file() and (folder / TOKENIZER_FILE).is_file():
            return folder / name, folder / TOKENIZER_FILE
    problem = "holds no sentence encoder" if folder.is_dir() else "is not a folder"
    raise ApirecError(f"{folder} {problem}.")


def _from_hub(name: str) -> tuple[Path, Path]:
    from huggingface_hub.constants import HF_HUB_CACHE

    # The hub's documented cache layout. Its own look-up imports an HTTP client, a fifth of a
    # command's start-up time.
    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ApirecError):
        return _in_folder(repository / "snapshots" / (repository / "refs/main").read_text())

    import huggingface_hub as hub

    try:
        log.info("Downloading the sentence encoder %s (first use only).", name)
        # One try with a time limit: with no network, the hub's other calls retry or wait for ever.
        listing = hub.model_info(name, timeout=_HUB_TIMEOUT_SECONDS)
        offered = {each.rfilename for each in listing.siblings or ()}
        for file in _MODEL_FILES:
            if file in offered:
                return (
                    Path(hub.hf_hub_download(name, file)),
                    Path(hub.hf_hub_download(name, TOKENIZER_FILE)),
                )
        reason = "it has no ONNX file"
    except Exception as error:  # the hub lets its HTTP client's errors through
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    raise ApirecError(f"Could not download the sentence encoder {name!r}: {reason}.")
