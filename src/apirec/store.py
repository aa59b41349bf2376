"""The model folder: a manifest, and the one subfolder of plain files that it names.

A save writes a new subfolder and then swaps the manifest, so a reader or a crash sees the old
model or the new one. Nothing in it is pickled.
"""

import io
import json
import os
import re
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NoReturn, overload

import numpy as np
import xxhash
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from apirec import sources
from apirec.arrays import Arrays, Mask, pack_sparse, unpack_sparse
from apirec.catalog import Api, App, Catalog
from apirec.catalog.operations import Operations
from apirec.catalog.storage import APIS_FILE, APPS_FILE, to_jsonl
from apirec.collector import collector_paused
from apirec.errors import ApirecError
from apirec.files import write_atomically
from apirec.methods import check_saved_method
from apirec.text.encoder import MODEL_FILE, NO_ENCODER, Encoder, EncoderRecord

FORMAT_VERSION = 2
MANIFEST = "manifest.json"

_KIND = "apirec model"
_LOCK = ".apirec-lock"
_SUBFOLDER = r"^data-[0-9a-f]{16}$"
_FILE_NAME = r"^\w[\w.-]*$"
_METHOD, _CATALOG = "method.", "catalog."
_OPERATIONS_FILE = "operations.npz"  # large and not always needed, so read on first use
_RECORDS, _RECORD_STARTS = "records", "record_starts"


class Manifest(BaseModel):
    kind: str = _KIND
    format_version: int = FORMAT_VERSION
    method: str
    method_version: int = 1
    """`Method.version` when it was saved. Format 1 has none."""
    settings: dict[str, Any]
    seed: int
    encoder: EncoderRecord | None
    folder: str = Field(pattern=_SUBFOLDER)
    files: dict[Annotated[str, Field(pattern=_FILE_NAME)], str]
    """The XXH3 checksum of each file."""


@dataclass(frozen=True)
class Stored:
    """Everything that a model is."""

    method: str
    method_version: int
    settings: dict[str, Any]
    seed: int
    catalog: Catalog
    examples: Mask
    """Which apps are examples, apart from the records so that loading need not parse them."""
    arrays: Arrays
    encoder: Encoder | None
    checksum: str = ""
    """Of the files that it was loaded from, if it was."""
    operation_arrays: Callable[[], Arrays] = dict
    """The index of its operations, fitted or read when first asked for. Format 1 has none."""


def check_destination(path: Path) -> None:
    """Refuse a path that holds anything but a model, or what a killed save left."""
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    if nearest == path and not (path.is_dir() and _may_replace(path)):
        raise ApirecError(
            f"{path} exists and is not an apirec model. Choose a new or empty folder."
        )
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise ApirecError(f"Cannot save in {path}: {nearest} is not a folder that you may write.")


def _may_replace(folder: Path) -> bool:
    names = {entry.name for entry in folder.iterdir()}  # listed once: another save may be starting
    return not names or _LOCK in names or _read_manifest_json(folder) is not None


def save(path: Path, model: Stored, bundle_encoder: bool) -> None:
    from filelock import FileLock

    check_destination(path)
    path.mkdir(parents=True, exist_ok=True)
    with FileLock(path / _LOCK):
        draft = path / f"data-{0:016x}"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            checksums = {}
            for name, content in _files(model, bundle_encoder):
                write_atomically(draft / name, content)
                checksums[name] = xxhash.xxh3_64_hexdigest(content)
            folder = path / f"data-{xxhash.xxh3_64_hexdigest(json.dumps(checksums).encode())}"
            # A folder of this name has the same content, so replacing its files is safe.
            folder.mkdir(exist_ok=True)
            for name in checksums:
                (draft / name).replace(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        manifest = Manifest(
            method=model.method,
            method_version=model.method_version,
            settings=model.settings,
            seed=model.seed,
            encoder=model.encoder.record if model.encoder else None,
            folder=folder.name,
            files=checksums,
        )
        write_atomically(path / MANIFEST, f"{manifest.model_dump_json(indent=2)}\n".encode())
        for old in path.iterdir():
            if old != folder and re.match(_SUBFOLDER, old.name):
                shutil.rmtree(old, ignore_errors=True)
        for half_written in path.glob(f".{MANIFEST}.*.tmp"):
            half_written.unlink()


def load(path: Path, encoder: str | None = None) -> Stored:
    manifest, files = _read_files(path)
    check_saved_method(manifest.method)
    try:
        with collector_paused():
            apis = tuple(map(Api.model_validate_json, files[APIS_FILE].splitlines()))
        apps = _LazyApps(files[APPS_FILE].splitlines())
    except (KeyError, ValueError) as error:
        raise damaged(path, f"a part is missing or unreadable: {error}") from error
    arrays = _SavedArrays(path, files, _CATALOG)
    try:
        operations = _SavedOperations(path, manifest, apis)
    except OSError as error:
        if read_manifest(path) != manifest:  # a save replaced the model meanwhile
            return load(path, encoder)
        raise damaged(path, f"{_OPERATIONS_FILE}: {error.strerror}") from error
    return Stored(
        manifest.method,
        manifest.method_version,
        manifest.settings,
        manifest.seed,
        sources.Catalog.trusted(apis, apps, unpack_sparse("links", arrays), operations),
        arrays["examples"],
        _SavedArrays(path, files, _METHOD),
        _open_encoder(path, manifest.encoder, files, encoder) if manifest.encoder else None,
        xxhash.xxh3_64_hexdigest(json.dumps(manifest.files).encode()),
        lambda: operations.arrays,
    )


def load_arrays(path: Path) -> Arrays:
    """Only the method's arrays of the model in a folder."""
    return _SavedArrays(path, _read_files(path)[1], _METHOD)


def read_manifest(path: Path) -> Manifest:
    fields = _read_manifest_json(path)
    if fields is None:
        if (path / _LOCK).exists() or any(path.glob("data-" + "?" * 16)):
            raise damaged(path, f"{MANIFEST} is missing or unreadable")
        problem = "is not an apirec model" if path.exists() else "does not exist"
        raise ApirecError(f"{path} {problem}. Make one with: apirec train CATALOG -o MODEL")
    version = fields.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ApirecError(
            f"{path} was saved by a newer apirec (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade apirec, or train the model again."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise damaged(path, f"{MANIFEST} is not valid") from error


def _files(model: Stored, bundle_encoder: bool) -> Iterator[tuple[str, bytes | memoryview]]:
    yield APIS_FILE, to_jsonl(model.catalog.apis)
    yield APPS_FILE, to_jsonl(model.catalog.apps)
    arrays = {
        f"{_CATALOG}examples": model.examples,
        **pack_sparse(f"{_CATALOG}links", model.catalog.links),
        **{_METHOD + name: array for name, array in sorted(model.arrays.items())},
    }
    for name, array in arrays.items():
        if not re.match(_FILE_NAME, name):
            raise ApirecError(f"The array name {name!r} may hold letters, digits, '.', '_', '-'.")
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        yield f"{name}.npy", buffer.getbuffer()
    if model.catalog.operations or any(api.operations for api in model.catalog.apis):
        yield _OPERATIONS_FILE, _operations_file(model)
    if bundle_encoder and model.encoder:
        yield from model.encoder.files.items()


def _operations_file(model: Stored) -> memoryview:
    records = [
        model.catalog.operations.get(api.id, Operations()).data for api in model.catalog.apis
    ]
    arrays: dict[str, Any] = model.operation_arrays() | {
        _RECORDS: np.frombuffer(b"".join(records), np.uint8),
        _RECORD_STARTS: np.cumsum([0, *map(len, records)]),
    }
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **dict(sorted(arrays.items())))
    return buffer.getbuffer()


def _view_array(content: bytes) -> NDArray[Any]:
    """A .npy file as a read-only array over the same bytes; `np.load` would copy them."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    flat = np.frombuffer(content, dtype, offset=stream.tell())  # refuses objects, so pickles too
    return flat.reshape(shape, order="F" if fortran else "C")


def _read_manifest_json(path: Path) -> dict[str, Any] | None:
    try:
        fields = json.loads((path / MANIFEST).read_bytes())
    except OSError, ValueError, RecursionError:
        return None
    return fields if isinstance(fields, dict) and fields.get("kind") == _KIND else None


def _read_files(path: Path) -> tuple[Manifest, dict[str, bytes]]:
    # Read rather than mapped: a mapped file that someone overwrites would crash a server.
    manifest = read_manifest(path)
    files = {}
    for name, checksum in manifest.files.items():
        if name == _OPERATIONS_FILE:
            continue
        try:
            files[name] = (path / manifest.folder / name).read_bytes()
        except OSError as error:
            if read_manifest(path) != manifest:  # a save replaced the model meanwhile
                return _read_files(path)
            raise damaged(path, f"{name}: {error.strerror}") from error
        if xxhash.xxh3_64_hexdigest(files[name]) != checksum:
            raise damaged(path, f"{name} fails its checksum")
    return manifest, files


def _open_encoder(
    path: Path, record: EncoderRecord, files: dict[str, bytes], elsewhere: str | None
) -> Encoder:
    if MODEL_FILE in files:
        return Encoder(record, files)
    # The model's vectors fit its own encoder only, so another one, or none, is not a choice here.
    moved = elsewhere if elsewhere and elsewhere.lower() != NO_ENCODER else None
    try:
        return Encoder.reopen(record, moved)
    except ApirecError as error:
        raise ApirecError(
            f"{error} {path} needs the files of {record.name}: give them with --encoder FOLDER, "
            "or retrain."
        ) from error


def damaged(path: Path, why: str) -> ApirecError:
    return ApirecError(f"The model in {path} is damaged ({why}). Train it again.")


class _MissingArrayError(ApirecError, KeyError):
    __str__ = ApirecError.__str__


class _SavedArrays(dict[str, NDArray[Any]]):
    """A model's arrays. Methods read some only when they answer, so a missing one says why."""

    def __init__(self, path: Path, files: dict[str, bytes], prefix: str) -> None:
        self._path = path
        for name, content in files.items():
            if name.startswith(prefix) and name.endswith(".npy"):
                try:
                    self[name.removeprefix(prefix).removesuffix(".npy")] = _view_array(content)
                except (EOFError, ValueError) as error:
                    raise damaged(path, f"{name} is unreadable: {error}") from error

    def __missing__(self, name: str) -> NoReturn:
        raise _MissingArrayError(*damaged(self._path, f"it lacks the array {name!r}").args)


class _SavedOperations(Mapping[str, Operations]):
    """A model's operation records, and the arrays of their index, read on first use."""

    def __init__(self, path: Path, manifest: Manifest, apis: Sequence[Api]) -> None:
        self._path, self._apis, self._lock = path, apis, threading.Lock()
        self._checksum = manifest.files.get(_OPERATIONS_FILE)
        if self._checksum:
            # Opened now, so that it can still be read after a save has replaced the model.
            self._file = (path / manifest.folder / _OPERATIONS_FILE).open("rb")
            weakref.finalize(self, self._file.close)

    @cached_property
    def arrays(self) -> Arrays:
        if not self._checksum:
            return {}
        with self._lock:
            self._file.seek(0)
            content = self._file.read()
        if xxhash.xxh3_64_hexdigest(content) != self._checksum:
            raise damaged(self._path, f"{_OPERATIONS_FILE} fails its checksum")
        return dict(np.load(io.BytesIO(content), allow_pickle=False))

    @cached_property
    def _records(self) -> dict[str, Operations]:
        starts = self.arrays[_RECORD_STARTS].tolist() if self.arrays else []
        return {
            api.id: Operations(self.arrays[_RECORDS][start:end].tobytes())
            for api, start, end in zip(self._apis, starts, starts[1:], strict=False)
            if start < end
        }

    def __getitem__(self, api: str) -> Operations:
        return self._records[api]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)


class _LazyApps(Sequence[App]):
    """Apps parsed as they are read: an answer names a handful out of many thousands."""

    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines
        self._parsed: dict[int, App] = {}

    def __len__(self) -> int:
        return len(self._lines)

    @overload
    def __getitem__(self, index: int) -> App: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[App]: ...
    def __getitem__(self, index: int | slice) -> App | Sequence[App]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        if index not in self._parsed:
            self._parsed[index] = App.model_validate_json(self._lines[index])
        return self._parsed[index]
