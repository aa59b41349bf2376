"""Finding an encoder's files, in a folder or on Hugging Face, and finding the same ones again."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from apirec.errors import ApirecError
from apirec.progress import log
from apirec.text.encoder.config import (
    CONFIG_FILES,
    MODULE_FILE,
    MODULES_FILE,
    EncoderConfig,
    read_config,
)

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_ENCODER = "none"
TOKENIZER_FILE = "tokenizer.json"

type WeightsFile = Literal[
    "onnx/model_quantized.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
    "model.safetensors",
]
_WEIGHTS_FILES: tuple[WeightsFile, ...] = get_args(WeightsFile.__value__)  # in order of preference

_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>\w[\w./-]*))?")
_HUB_TIMEOUT_SECONDS = 10


class EncoderRecord(BaseModel):
    """What a model keeps, so that it opens the very encoder that it was trained with."""

    model_config = ConfigDict(frozen=True)

    name: str
    """A repository on Hugging Face, or a folder's full path."""
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    """Of the weights, the tokenizer and any other file that it runs from, joined."""
    revision: str | None = Field(default=None, pattern="^[0-9a-f]{40}$")
    """The repository's commit."""
    file: WeightsFile | None = None
    """Where the weights are. Format 1 records neither this, the revision nor a configuration."""
    config: EncoderConfig = EncoderConfig()


def find(name: str) -> tuple[Path, EncoderRecord]:
    """The folder and record of an encoder given as FOLDER, NAME or NAME@REVISION."""
    hub = _on_hub(name)
    folder = _fetch(*hub) if hub else Path(name)
    if not folder.is_dir():
        raise ApirecError(f"{folder} is not a folder.")
    file = next((file for file in _WEIGHTS_FILES if (folder / file).is_file()), None)
    if file is None or not (folder / TOKENIZER_FILE).is_file():
        raise ApirecError(f"{name} holds no sentence encoder.")
    try:
        config = read_config(folder)
        sha256 = _sha256(folder, _needs(file, config))
    except (ApirecError, OSError) as error:
        raise ApirecError(f"Cannot use the encoder {name}. {error}") from error
    if not (folder / MODULES_FILE).exists() and (not hub or hub[0] != DEFAULT_ENCODER):
        log.info("%s has no %s, so its token vectors are mean-pooled.", name, MODULES_FILE)
    return folder, EncoderRecord(
        name=hub[0] if hub else str(folder.resolve()),
        sha256=sha256,
        revision=folder.name if hub else None,
        file=file,
        config=config,
    )


def find_again(record: EncoderRecord, moved: str | None) -> tuple[Path, EncoderRecord]:
    """The folder whose files have the record's hash, and the record with their place filled in.

    Args:
        record: From a saved model.
        moved: A folder or a name on Hugging Face to look in instead of the record's own.
    """
    name = moved or record.name
    files = sorted(_WEIGHTS_FILES, key=lambda file: file != record.file)
    for folder in _folders(name, record, files):
        for file in files:
            with suppress(OSError):
                if _sha256(folder, _needs(file, record.config)) == record.sha256:
                    return folder, record.model_copy(update={"file": file})
    raise ApirecError(f"The encoder in {name} is not the one used in training.")


def _folders(name: str, record: EncoderRecord, files: list[WeightsFile]) -> Iterator[Path]:
    """Where a recorded encoder may be. Nothing is downloaded until the cache has been tried."""
    hub = _on_hub(name)
    if not hub:
        if not Path(name).is_dir():
            raise ApirecError(f"{name} is not a folder.")
        yield Path(name)
        return
    name, revision = hub[0], hub[1] or (record.revision if hub[0] == record.name else None)
    snapshots = _cached_repository(name).glob("snapshots/*")
    yield from sorted(snapshots, key=lambda folder: folder.name != revision)
    yield _download(name, revision, lambda offered: _needs(_first(files, offered), record.config))


def _on_hub(name: str) -> tuple[str, str | None] | None:
    """The repository and revision, unless the name is a folder's."""
    match = _HUB_NAME.fullmatch(name)
    return (match["name"], match["revision"]) if match and not Path(name).is_dir() else None


def _needs(file: WeightsFile, config: EncoderConfig) -> list[str]:
    """The files that an encoder runs from, given its configuration."""
    architecture = [] if file.endswith(".onnx") else ["config.json"]
    return [file, TOKENIZER_FILE, *config.dense_files, *architecture]


def _sha256(folder: Path, files: list[str]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with (folder / file).open("rb") as stream:
            hashlib.file_digest(stream, lambda: digest)
    return digest.hexdigest()


@cache  # an evaluation trains many times
def _fetch(name: str, revision: str | None) -> Path:
    """A repository's snapshot in the hub's cache, with every file that shapes its vectors."""
    repository = _cached_repository(name)
    commit = revision or "main"
    with suppress(OSError):
        commit = (repository / "refs" / commit).read_text()
    snapshot = repository / "snapshots" / commit

    def holds(*files: str) -> bool:
        return all((snapshot / file).is_file() for file in files)

    # Other programs share the cache and take only some files, so in general only the hub can say
    # what is missing. The default encoder's files are known.
    if name == DEFAULT_ENCODER and holds(_WEIGHTS_FILES[0], TOKENIZER_FILE):
        return snapshot

    def choose(offered: Collection[str]) -> list[str]:
        config = [f for f in offered if f in CONFIG_FILES or re.match(MODULE_FILE, f)]
        weights = _first(_WEIGHTS_FILES, offered)
        wanted = MODULES_FILE in offered or not weights.endswith(".onnx")
        return [*(config if wanted else []), TOKENIZER_FILE, weights]

    try:
        return _download(name, revision, choose)
    except ApirecError as error:
        if not any(holds(file, TOKENIZER_FILE) for file in _WEIGHTS_FILES):
            raise
        log.info("%s Using the files that were downloaded before.", error)
        return snapshot


def _cached_repository(name: str) -> Path:
    # The hub's documented cache layout. Its own look-up imports an HTTP client, a fifth of a
    # command's start-up time.
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


def _first(files: Collection[WeightsFile], offered: Collection[str]) -> WeightsFile:
    for file in files:
        if file in offered and TOKENIZER_FILE in offered:
            return file
    raise ApirecError(f"it needs {TOKENIZER_FILE}, and an ONNX file or model.safetensors")


def _download(
    name: str, revision: str | None, choose: Callable[[Collection[str]], list[str]]
) -> Path:
    """The snapshot's folder, with the files that `choose` picks from the repository's list."""
    import huggingface_hub as hub

    try:
        # One try with a time limit: with no network, the hub's other calls retry or wait for ever.
        listing = hub.model_info(name, revision=revision, timeout=_HUB_TIMEOUT_SECONDS)
        snapshot = _cached_repository(name) / "snapshots" / str(listing.sha)
        files = choose([each.rfilename for each in listing.siblings or ()])
        if missing := [file for file in files if not (snapshot / file).is_file()]:
            log.info("Downloading the sentence encoder %s (first use only).", name)
        for file in missing:
            hub.hf_hub_download(name, file, revision=revision)
        return snapshot
    except Exception as error:  # the hub lets its HTTP client's errors through
        reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        asked = f"{name}@{revision}" if revision else name
        raise ApirecError(
            f"Could not download the sentence encoder {asked!r}: {reason}."
        ) from error
