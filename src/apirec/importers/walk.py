"""Finding the files of the sources."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apirec.catalog import storage
from apirec.catalog.catalog import STARTER, STARTER_FOLDER
from apirec.errors import ApirecError
from apirec.files import PathLike
from apirec.importers.entries import SCHEMA_FORMATS
from apirec.importers.source import is_within

SUFFIXES = {".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".xlsm"}
SUFFIXES |= {".xls", ".ods"}  # not read, but worth a word
SUFFIXES |= SCHEMA_FORMATS.keys()
_MAYBE_SUFFIXES = {"", ".txt", ".tab", ".swagger", ".openapi", ".n8n"}
_VENDORED = {"node_modules", "bower_components", "vendor", "vendored", "third_party", "third-party"}
_VENDORED |= {"site-packages", "venv", "__pycache__", "__MACOSX"}


@dataclass(eq=False)
class Root:
    """One source as given."""

    path: Path
    name: str = ""
    """What its files' labels start with."""
    place: Path = Path()
    """Its identity, as in `SourceFile.place`."""
    frame: Any = None
    files: list[Path] = field(default_factory=list)
    repositories: list[Path] = field(default_factory=list)
    passed_over: list[tuple[Path, str]] = field(default_factory=list)
    broken: list[tuple[Path, str]] = field(default_factory=list)

    def inner(self, file: Path) -> tuple[str, ...]:
        return file.parts[len(self.path.parts) :]


def locate(path: PathLike) -> Path:
    """One spelling for each path. A link such as `latest.csv` is itself, wherever it leads."""
    path = Path(path)
    return path.parent.resolve() / path.name if path.is_symlink() else path.resolve()


def is_gone(path: Path) -> bool:
    try:
        path.lstat()
    except OSError as error:  # a file that merely cannot be reached has not been deleted
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def boundary(roots: Iterable[Root]) -> frozenset[str]:
    return frozenset(str(root.path.resolve()) for root in roots if root.frame is None)


def find_roots(sources: Iterable[PathLike], output: Path | None) -> list[Root]:
    found = sorted({name_and_path(source) for source in sources})
    roots = [Root(path, name) for name, path in found if path.resolve() != output]
    given = boundary(roots)
    for root in roots:
        root.files = list(_walk(root, given, output)) if root.path.is_dir() else [root.path]
    return roots


def name_and_path(source: PathLike) -> tuple[str, Path]:
    if source == STARTER:
        return STARTER, STARTER_FOLDER.resolve()
    name, path = "", os.fspath(source)
    if not os.path.lexists(path) and (named := re.fullmatch(r"(\w[\w.-]*)=(.*)", path)):
        name, path = named.groups()
    if not path or not Path(path).exists():
        hint = "Download it first: import reads no URL." if "://" in path else ""
        raise ApirecError(f"{path} does not exist. {hint or 'Give a file, folder or starter.'}")
    if not (Path(path).is_file() or Path(path).is_dir()):
        raise ApirecError(f"{path} is not a file or folder. Save its content to a file.")
    return name, locate(path)


def _walk(root: Root, roots: frozenset[str], output: Path | None) -> Iterator[Path]:
    folders = [root.path]
    while folders:
        folder = folders.pop()
        try:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
        except OSError as error:
            root.broken.append((folder, f"cannot be read: {error.strerror}"))
            continue
        for child in children:
            path = folder / child.name
            if child.name.startswith("."):
                continue
            if child.is_symlink():
                target = Path(os.path.realpath(path))
                if not is_within(target, roots):
                    root.passed_over.append((path, "a link that leads out of the sources"))
                # Any other is read where it lies, unless that is hidden, as in a mounted volume.
                elif target.is_file() and _may_be_a_source(path) and is_hidden(target, roots):
                    yield path
            elif child.is_dir():
                if path.resolve() == output:
                    continue
                if reason := _reason_to_skip(path):
                    root.passed_over.append((path, reason))
                else:
                    folders.append(path)
            elif child.is_file() and _may_be_a_source(path):
                yield path
            else:
                root.passed_over.append((path, "unrelated"))


def is_hidden(path: Path, roots: frozenset[str]) -> bool:
    return any(
        each.name[:1] == "." and is_within(each.parent, roots) for each in (path, *path.parents)
    )


def _may_be_a_source(path: Path) -> bool:
    known = path.suffix.lower() in SUFFIXES or path.suffix.lower() in _MAYBE_SUFFIXES
    if path.name == storage.OPERATIONS_FILE and storage.is_catalog(path.parent):
        return False  # read with its catalog's APIs
    return known and path.name != storage.LEDGER_FILE and not path.name.startswith("~$")


def _reason_to_skip(folder: Path) -> str:
    def has(name: str) -> bool:
        return os.access(folder / name, os.F_OK)

    if folder.name in _VENDORED or has("pyvenv.cfg"):
        return "vendored"
    is_model = has("manifest.json") and any(folder.glob(f"*/{storage.APIS_FILE}"))
    return "written by apirec" if is_model or has(storage.LEDGER_FILE) else ""
