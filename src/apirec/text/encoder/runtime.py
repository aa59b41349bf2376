"""Running an encoder: tokens, the transformer, pooling, and any dense layers."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from apirec.arrays import Floats, Indices
from apirec.errors import ApirecError
from apirec.progress import track
from apirec.text.encoder import source
from apirec.text.encoder.config import Dense, Pooling, Role
from apirec.text.encoder.convert import as_onnx
from apirec.text.encoder.source import TOKENIZER_FILE, EncoderRecord

MODEL_FILE = "model.onnx"

_CHOICES = (
    "Choose another encoder on Hugging Face (--encoder OWNER/NAME), a local folder with "
    f"{TOKENIZER_FILE} and {MODEL_FILE} (--encoder FOLDER), or none (--encoder none)."
)
# A tokenizer reads all it is given before it truncates; no token is near this long.
_CHARACTERS_PER_TOKEN = 32
_TEXTS_PER_TASK = 16
_WORD_OR_SIGN = re.compile(r"\w+|\S")

_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Identity": lambda vector: vector,
    "Tanh": np.tanh,
    "ReLU": lambda vector: np.maximum(vector, 0),
}


_reused: ContextVar[dict[object, Floats] | None] = ContextVar("reused", default=None)


@contextmanager
def reusing_vectors() -> Iterator[None]:
    """Encode each text once, for a request whose steps each ask for the same vectors."""
    with _reused.set({}):
        yield


class Encoder:
    """Turns texts into unit vectors. Make one with `open`; threads may share it.

    Attributes:
        name: Its repository on Hugging Face, or its folder.
        size: The length of a vector.
        sha256: The hash of the files that it comes from.
        record: All that a model keeps of it.
        files: What it runs from, under the names that a model bundles them by.
    """

    def __init__(self, record: EncoderRecord, files: Mapping[str, bytes]) -> None:
        import onnxruntime

        self.record, self.name, self.sha256 = record, record.name, record.sha256
        self._config = config = record.config
        names = [MODEL_FILE, TOKENIZER_FILE, *map(_bundled_name, config.dense_files)]
        options = onnxruntime.SessionOptions()
        # Texts run in parallel instead: it scales better, and no thread spins while it waits.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self.files = {name: files[name] for name in names}
            self._session = onnxruntime.InferenceSession(
                files[MODEL_FILE], options, ["CPUExecutionProvider"]
            )
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._outputs = [self._session.get_outputs()[0].name]
            self._tokenizer = _tokenizer(files[TOKENIZER_FILE], config.max_tokens)
            self._layers = [
                _dense(layer, files) if isinstance(layer, Dense) else _unit
                for layer in config.layers
            ]
            self.size = len(self._encode_one("size", ""))
        except Exception as error:  # these libraries have no error classes of their own
            raise ApirecError(f"{self.name} is not a sentence encoder: {error}.") from error

    @classmethod
    def open(cls, name: str) -> Self:
        """Open an encoder, downloading and converting it if need be.

        Args:
            name: A folder, or a repository on Hugging Face, as NAME or NAME@REVISION.
        """
        try:
            return cls._from_folder(*source.find(name))
        except ApirecError as error:
            raise ApirecError(f"{error} {_CHOICES}") from error

    @classmethod
    def reopen(cls, record: EncoderRecord, moved: str | None = None) -> Self:
        """Open the encoder that a model was trained with.

        Args:
            record: The model's record of it.
            moved: Where its files are now, if not where the record says.
        """
        return cls._from_folder(*source.find_again(record, moved))

    @classmethod
    def _from_folder(cls, folder: Path, record: EncoderRecord) -> Self:
        files = {
            _bundled_name(name): (folder / name).read_bytes()
            for name in (TOKENIZER_FILE, *record.config.dense_files)
        }
        weights = folder / str(record.file)
        model = weights.read_bytes() if weights.suffix == ".onnx" else as_onnx(folder, record)
        return cls(record, {MODEL_FILE: model, **files})

    def encode(self, texts: Sequence[str], role: Role | None = None) -> Floats:
        """One unit vector for each text. It does not depend on the other texts.

        Args:
            texts: What lies past the encoder's maximum length is not read.
            role: "query" or "document", which chooses the encoder's prompt, if it has any.
        """
        prompt = self._config.prompt(role)
        if (known := _reused.get()) is None:
            return self._encode_all(texts, prompt)
        new = [text for text in texts if (self, prompt, text) not in known]
        keys = [(self, prompt, text) for text in new]
        known.update(zip(keys, self._encode_all(new, prompt), strict=True))
        return np.array([known[self, prompt, text] for text in texts]).reshape(-1, self.size)

    def _encode_all(self, texts: Sequence[str], prompt: str) -> Floats:
        distinct = list(dict.fromkeys(texts))
        vectors = np.empty((len(distinct), self.size), np.float32)

        def fill(start: int) -> None:
            for index in range(start, min(start + _TEXTS_PER_TASK, len(distinct))):
                vectors[index] = self._encode_one(distinct[index], prompt)

        starts = range(0, len(distinct), _TEXTS_PER_TASK)
        if len(starts) <= 1:
            fill(0)
        else:
            pool = ThreadPoolExecutor(os.cpu_count())
            try:
                for _ in track(pool.map(fill, starts), "Encoding texts", len(starts)):
                    pass
            finally:
                pool.shutdown(cancel_futures=True)
        if len(distinct) == len(texts):
            return vectors
        rows = {text: row for row, text in enumerate(distinct)}
        return vectors[[rows[text] for text in texts]]

    def knows(self, word: str) -> bool:
        """Whether the word is common enough to have a token of its own."""
        return len(self._token_ids(word, special=False)) == 1

    @property
    def is_mean_of_tokens(self) -> bool:
        """Whether a query's vector is the mean of its `token_states`, as in most small encoders."""
        config = self._config
        is_plain = not (self._layers or config.prompt("query") or config.dimensions)
        return is_plain and list(config.pooling) == ["mean"] and self._has_token_states

    @cached_property
    def _has_token_states(self) -> bool:
        return self._transform(self._token_ids("")).ndim == 2

    def token_states(self, text: str) -> tuple[Floats, Indices]:
        """The transformer's vector for each token of a text, and where each token's word is.

        Returns:
            Tokens by the transformer's width, and the start and end in characters of each token's
            word or sign. Special tokens span nothing. The text is cut at the maximum length.
        """
        # Word by word, since tokenizers 1.0 gives no offsets.
        special = self._token_ids("")
        room = self._config.max_tokens - len(special)
        every_token = (
            (token, word.span())
            for word in _WORD_OR_SIGN.finditer(text)
            for token in self._token_ids(word[0], special=False)
        )
        tokens = [(token, (0, 0)) for token in special]
        tokens[-1:-1] = islice(every_token, room)
        states = self._transform([token for token, _ in tokens])
        if states.ndim != 2:
            raise ApirecError(f"The encoder {self.name} gives no vectors for single tokens.")
        return states, np.array([span for _, span in tokens], np.intp)

    def _token_ids(self, text: str, special: bool = True) -> list[int]:
        text = text[: self._config.max_tokens * _CHARACTERS_PER_TOKEN]
        text = text.encode(errors="replace").decode()
        text = text.lower() if self._config.lower_case else text
        return list(self._tokenizer.encode(text, add_special_tokens=special).ids)

    def _transform(self, token_ids: Sequence[int]) -> Floats:
        # One text a run: int8 scaling would otherwise make a vector depend on its batch mates.
        ids = np.array([token_ids], np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        outputs = self._session.run(self._outputs, {name: feed[name] for name in self._inputs})
        states: Floats = outputs[0][0]
        return states

    def _encode_one(self, text: str, prompt: str) -> Floats:
        config = self._config
        vector = self._transform(self._token_ids(prompt + text))
        if vector.ndim == 2:  # otherwise the ONNX model has done all of this itself
            start = 0 if config.include_prompt or not prompt else self._prompt_length(prompt)
            start = min(start, len(vector) - 1)
            vector = np.concatenate([_pool(vector, start, mode) for mode in config.pooling])
            for layer in self._layers:
                vector = layer(vector)
        return _unit(vector[: config.dimensions])

    def _prompt_length(self, prompt: str) -> int:
        """Its tokens, with any special token before it but not the one that ends a text."""
        ids = self._token_ids(prompt)
        return len(ids) - (ids[-1:] == self._token_ids("")[-1:])


def _bundled_name(file: str) -> str:
    return file.replace("/", ".")


def _tokenizer(content: bytes, max_tokens: int) -> Any:
    tokenizers: Any = import_module("tokenizers")  # its types differ between the two versions
    tokenizer = tokenizers.Tokenizer.from_str(content.decode())
    if not hasattr(tokenizer, "compile"):  # before 1.0, which transformers still requires
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        return tokenizer
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_tokens)
    return tokenizer.compile()


def _pool(tokens: Floats, start: int, mode: Pooling) -> Floats:
    """One vector from the token vectors from `start` on."""
    kept = tokens[start:]
    pooled: Floats
    match mode:
        case "cls":
            pooled = kept[0]
        case "lasttoken":
            pooled = kept[-1]
        case "max":
            pooled = kept.max(axis=0)
        case "mean":
            pooled = kept.sum(axis=0) / len(kept)
        case "mean_sqrt_len_tokens":
            pooled = kept.sum(axis=0) / len(kept) ** 0.5
        case "weightedmean":
            pooled = np.average(kept, axis=0, weights=np.arange(start, len(tokens)) + 1)
    return pooled


def _dense(layer: Dense, files: Mapping[str, bytes]) -> Callable[[Floats], Floats]:
    from safetensors.numpy import load

    tensors = load(files[_bundled_name(layer.file)])
    weight, bias = tensors["linear.weight"].astype(np.float32), tensors.get("linear.bias", 0)
    return lambda vector: _ACTIVATIONS[layer.activation](weight @ vector + bias)


def _unit(vector: Floats) -> Floats:
    unit: Floats = vector / max(np.sqrt(vector @ vector), 1e-12)
    return unit
