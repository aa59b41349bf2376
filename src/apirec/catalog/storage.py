"""The catalog folder: `apis.jsonl` and `apps.jsonl`.

No rename replaces two files at once. So a write fills a draft folder, renames that to pending,
and then moves its files into place. Readers prefer a pending file, and so see the old catalog or
the new one wherever the writer was stopped.
"""

import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from apirec.catalog.records import Api, App, Record
from apirec.errors import ApirecError, describe_invalid
from apirec.files import read_lines, write_atomically

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent / STARTER
APIS_FILE = "apis.jsonl"
APPS_FILE = "apps.jsonl"
LEDGER_FILE = "imported.json"
_DRAFT = ".apirec-draft"
_PENDING = ".apirec-pending"

_lock_holders: set[tuple[int, Path]] = set()


@dataclass(frozen=True)
class RecordFile[R: Record]:
    path: Path
    records: tuple[R, ...] = ()
    line_numbers: tuple[int, ...] = ()

    def locate(self, index: int) -> str:
        return f"{self.path}, line {self.line_numbers[index]}"


def is_catalog(folder: Path) -> bool:
    return current(folder, APIS_FILE).is_file()


def current(folder: Path, name: str) -> Path:
    """Where the latest version of one of the catalog's files is."""
    pending = folder / _PENDING / name
    return pending if pending.exists() else folder / name


def read(folder: Path) -> tuple[RecordFile[Api], RecordFile[App]]:
    if not is_catalog(folder):
        problem = f"has no {APIS_FILE}" if folder.exists() else "does not exist"
        raise ApirecError(f"{folder} {problem}. Give a catalog folder, or 'starter'.")
    with _locked(folder, exclusive=False):
        apps = current(folder, APPS_FILE)
        return (
            read_records(current(folder, APIS_FILE), Api),
            read_records(apps, App) if apps.exists() else RecordFile(apps),
        )


def check_destination(folder: Path) -> None:
    in_use = folder.is_file() or any(path.name != _DRAFT for path in folder.glob("*"))
    if in_use and not (is_catalog(folder) or current(folder, LEDGER_FILE).is_file()):
        raise ApirecError(f"{folder} exists and is not a catalog. Choose a new or empty folder.")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Keep other readers and writers out, such as from reading a catalog to replacing it."""
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder, exclusive=True):
        check_destination(folder)
        _finish_pending(folder)
        yield


def write(
    folder: Path, apis: Iterable[Api], apps: Iterable[App], beside: Mapping[str, bytes] = {}
) -> None:
    """Replace the catalog's files, and any `beside` them, all together or not at all."""
    check_destination(folder)
    files = {APIS_FILE: to_jsonl(apis), APPS_FILE: to_jsonl(apps), **beside}
    with writing(folder):
        draft = folder / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        target = folder
        try:
            draft.mkdir()
            for name, content in files.items():
                target = folder / name
                write_atomically(draft / name, content)
                if target.exists():
                    shutil.copymode(target, draft / name)
            draft.rename(folder / _PENDING)  # the one step that changes what readers see
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(target)) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        _finish_pending(folder)


def _finish_pending(folder: Path) -> None:
    pending = folder / _PENDING
    if pending.is_dir():
        for file in sorted(pending.iterdir()):
            file.replace(folder / file.name)
        pending.rmdir()


@contextmanager
def _locked(folder: Path, exclusive: bool) -> Iterator[None]:
    # The lock is on the folder itself, so it needs no file and works where that is read-only.
    holder = (threading.get_ident(), folder.resolve())
    if sys.platform == "win32" or holder in _lock_holders:
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        _lock_holders.add(holder)
        yield
    finally:
        _lock_holders.discard(holder)
        os.close(descriptor)


def to_jsonl(records: Iterable[Record]) -> bytes:
    # An empty `tags` stays beside a user's own `tag`, which would otherwise read as a misspelling.
    return "".join(
        f"{r.model_dump_json(exclude_defaults=not r.model_extra, exclude_unset=True)}\n"
        for r in records
    ).encode()


def read_records[R: Record](path: Path, kind: type[R]) -> RecordFile[R]:
    records, numbers = [], []
    for number, line in read_lines(path):
        try:
            records.append(kind.model_validate_json(line))
        except ValidationError as error:
            raise ApirecError(f"{path}, line {number}: {describe_invalid(error)}") from error
        numbers.append(number)
    return RecordFile(path, tuple(records), tuple(numbers))
