"""Reading JSON Lines, and writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from apirec.errors import ApirecError

type PathLike = str | os.PathLike[str]

MAX_LINE_BYTES = 16 * 2**20


def lines_or_errors(stream: BinaryIO) -> Iterator[tuple[int, bytes | ApirecError]]:
    """The lines that are not blank, each with its number. An unreadable one is its error."""
    pieces = iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b"")
    for number, line in enumerate(pieces, 1):
        if len(line) > MAX_LINE_BYTES:
            yield number, ApirecError(f"longer than {MAX_LINE_BYTES >> 20} MiB.")
            while not line.endswith(b"\n"):
                line = next(pieces, b"\n")
        elif not _is_text(line):
            yield number, ApirecError("not UTF-8 text. Save the file as UTF-8.")
        elif line := line.removeprefix(b"\xef\xbb\xbf").strip():
            yield number, line


def _is_text(line: bytes) -> bool:
    try:
        return "\0" not in line.decode()
    except UnicodeDecodeError:
        return False


def read_lines(path: PathLike) -> Iterator[tuple[int, bytes]]:
    """A file's numbered lines, as far as the first unreadable one."""
    try:
        with Path(path).open("rb") as stream:
            for number, line in lines_or_errors(stream):
                if isinstance(line, ApirecError):
                    raise ApirecError(f"{path}, line {number}: {line}")
                yield number, line
    except OSError as error:
        raise ApirecError(f"Cannot read {path}: {error.strerror}.") from error


def write_atomically(path: Path, content: bytes | memoryview | Iterator[bytes]) -> None:
    """Replace `path` in one step, so that a reader or a crash never sees half of it."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.writelines(content if isinstance(content, Iterator) else [content])
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:  # a full disk names no file, and others name the draft
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Where the starter model and encoded texts are kept; safe to delete."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("APIREC_CACHE") or user_cache_path("apirec"))
