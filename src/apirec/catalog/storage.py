"""The catalog folder: `apis.jsonl`, `apps.jsonl` and, if it has any, `operations.jsonl`.

No rename replaces two files at once. So a write fills a draft folder, renames that to pending,
and then moves its files into place. Readers prefer a pending file, and so see the old catalog or
the new one wherever the writer was stopped.
"""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from pydantic import ValidationError

from apirec.catalog.operations import Operation, Operations, to_line
from apirec.catalog.records import Api, App, Record
from apirec.errors import ApirecError, describe_invalid, quoted
from apirec.files import read_lines, write_atomically
from apirec.progress import log

STARTER = "starter"
STARTER_FOLDER = Path(__file__).parent / STARTER
APIS_FILE = "apis.jsonl"
APPS_FILE = "apps.jsonl"
LEDGER_FILE = "imported.json"
OPERATIONS_FILE = "operations.jsonl"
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


class _OperationOfApi(Operation):
    api: str


def is_catalog(folder: Path) -> bool:
    return current(folder, APIS_FILE).is_file()


def current(folder: Path, name: str) -> Path:
    """Where the latest version of one of the catalog's files is."""
    pending = folder / _PENDING / name
    return pending if pending.exists() else folder / name


def read(folder: Path) -> tuple[RecordFile[Api], RecordFile[App], dict[str, Operations]]:
    if not is_catalog(folder):
        problem = f"has no {APIS_FILE}" if folder.exists() else "does not exist"
        raise ApirecError(f"{folder} {problem}. Give a catalog folder, or 'starter'.")
    with _locked(folder, exclusive=False):
        apps = current(folder, APPS_FILE)
        apis = read_records(current(folder, APIS_FILE), Api)
        operations = read_operations(current(folder, OPERATIONS_FILE))
        for api in sorted(operations.keys() - {api.id for api in apis.records}):
            log.warning("Ignoring the operations of %r, which is not in %s.", api, apis.path)
            del operations[api]
        return apis, read_records(apps, App) if apps.exists() else RecordFile(apps), operations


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
    folder: Path,
    apis: Iterable[Api],
    apps: Iterable[App],
    beside: Mapping[str, bytes] = {},
    operations: Mapping[str, Operations] = {},
) -> None:
    """Replace the catalog's files, and any `beside` them, all together or not at all."""
    check_destination(folder)
    files: dict[str, bytes | Iterator[bytes]] = {
        APIS_FILE: to_jsonl(apis),
        APPS_FILE: to_jsonl(apps),
        **beside,
    }
    if any(operations.values()) or current(folder, OPERATIONS_FILE).exists():
        files[OPERATIONS_FILE] = _operation_lines(operations)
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


def _operation_lines(operations: Mapping[str, Operations]) -> Iterator[bytes]:
    for api, each in operations.items():
        start = f'{{"api":{json.dumps(api, ensure_ascii=False)},'.encode()
        yield b"".join(start + line[1:] + b"\n" for line in each.lines())


def read_operations(path: Path) -> dict[str, Operations]:
    """The records in an `operations.jsonl` by API, or none if there is no such file."""
    first: dict[tuple[str, str], int] = {}

    def parse(numbered: tuple[int, bytes]) -> _OperationOfApi:
        number, line = numbered
        try:
            record = _OperationOfApi.model_validate_json(line)
        except ValidationError as error:
            raise ApirecError(f"{path}, line {number}: {describe_invalid(error)}") from error
        if (earlier := first.setdefault((record.api, record.id), number)) != number:
            raise ApirecError(
                f"{path}, line {number}: field 'id': duplicate id {quoted(record.id)}, first used "
                f"at line {earlier}. Merge the two or rename one."
            )
        return record

    runs: dict[str, list[Operations]] = {}
    records = map(parse, read_lines(path) if path.exists() else ())
    for api, run in groupby(records, lambda record: record.api):
        runs.setdefault(api, []).append(Operations.of_lines(map(to_line, run)))
    return {
        api: Operations.of_lines(line for run in each for line in run.lines())
        if each[1:]
        else each[0]
        for api, each in runs.items()
    }
