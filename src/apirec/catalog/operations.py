"""The operations of an API: their record, and a compact list of them.

Schemas are most of a catalog's bytes and few are ever read, so lists stay compressed in memory.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from compression import zstd
from functools import cached_property, lru_cache
from itertools import batched
from typing import Any, Self, overload

from pydantic import BaseModel, ConfigDict, Field, model_validator
from xxhash import xxh32_hexdigest

from apirec.nulls import without_nulls
from apirec.text.words import fold

type Schema = dict[str, Any]

MAX_NAME = 64

_VALID_NAME = re.compile(rf"[a-zA-Z0-9_-]{{1,{MAX_NAME}}}")
_BLOCK = 16  # operations compressed together: reading one reads no more than these


class Operation(BaseModel):
    """One call that an API offers: an endpoint, a tool, a GraphQL field or an rpc."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = Field(pattern=r"\S")
    """`METHOD /path` as its spec writes the path, or a tool's name. Unique within its API."""
    name: str = ""
    """What code calls it, such as an `operationId`, where that is not its id."""
    summary: str = ""
    description: str = ""
    deprecated: bool = False
    input_schema: Schema = {}
    """JSON Schema of one object with all arguments. An HTTP request's body is `body`."""
    output_schema: Schema = {}

    _null_is_absent = model_validator(mode="before")(without_nulls)


class Operations(Sequence[Operation]):
    """An API's operations, parsed as they are read.

    Attributes:
        data: Their JSON lines, as Zstandard frames of a fixed number of lines.
    """

    def __init__(self, data: bytes = b"") -> None:
        self.data = data

    @classmethod
    def of(cls, operations: Iterable[Operation]) -> Self:
        return operations if isinstance(operations, cls) else cls.of_lines(map(to_line, operations))

    @classmethod
    def of_lines(cls, lines: Iterable[bytes]) -> Self:
        blocks = batched(lines, _BLOCK, strict=False)
        return cls(b"".join(zstd.compress(b"\n".join(block)) for block in blocks))

    def lines(self) -> Iterator[bytes]:
        for frame in self._frames:
            yield from zstd.decompress(frame).split(b"\n")

    def __iter__(self) -> Iterator[Operation]:
        return map(Operation.model_validate_json, self.lines())

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Operation: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Operation]: ...
    def __getitem__(self, index: int | slice) -> Operation | Sequence[Operation]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        block, line = divmod(range(len(self))[index], _BLOCK)
        return Operation.model_validate_json(_lines_of(self._frames[block])[line])

    @cached_property
    def _frames(self) -> list[bytes]:
        frames, rest = [], memoryview(self.data)
        while rest:
            size = zstd.get_frame_size(rest)
            frames.append(bytes(rest[:size]))
            rest = rest[size:]
        return frames

    @cached_property
    def _length(self) -> int:
        frames = self._frames
        return _BLOCK * (len(frames) - 1) + len(_lines_of(frames[-1])) if frames else 0


def tool_name(operation: Operation) -> str:
    """Its own name if every SDK accepts that, or else one made from it."""
    own = operation.name or operation.id
    if _VALID_NAME.fullmatch(own):
        return own
    name = "_".join(re.findall(r"[a-zA-Z0-9-]+", own if own.isascii() else fold(own)))
    return name if 0 < len(name) <= MAX_NAME else with_digest(name or "tool", own)


def distinct_name(name: str, api: str, id_: str) -> str:
    """For an operation whose `tool_name` another one in the catalog has too."""
    prefix = "_".join(re.findall(r"[a-zA-Z0-9]+", api))[:20]
    return with_digest(f"{prefix}_{name}".lstrip("_"), f"{api} {id_}")


def with_digest(name: str, whole: str) -> str:
    """The name, cut to leave room for a digest of `whole`."""
    return f"{name[: MAX_NAME - 9]}_{xxh32_hexdigest(whole.encode(errors='replace'))}"


def to_line(operation: Operation) -> bytes:
    return operation.model_dump_json(exclude_defaults=True, exclude={"api"}).encode()


@lru_cache(256)
def _lines_of(frame: bytes) -> list[bytes]:
    return zstd.decompress(frame).split(b"\n")
