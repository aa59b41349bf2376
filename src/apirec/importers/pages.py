"""Telling one page of an export from all of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from apirec.text.names import name_key

_NEXT = {"next", "nextcursor", "nextpage", "nextpagetoken", "nextlink", "odatanextlink", "hasmore"}
_NEXT |= {"hasnextpage"}
_TOTAL = {"total", "totalitems", "totalcount", "totalresults"}


class Page(NamedTuple):
    """What the object around a list of records says about the rest."""

    format: str
    size: int
    total: int
    """0 where it is not stated."""
    has_next: bool

    @classmethod
    def of(cls, wrapper: dict[str, Any], format_: str, size: int) -> Page:
        parts = [wrapper, *(part for part in wrapper.values() if isinstance(part, dict))]
        said = [(name_key(key), value) for part in parts for key, value in part.items()]
        totals = [str(value) for key, value in said if key in _TOTAL]
        total = next((int(each) for each in totals if each.isdecimal() and len(each) < 12), 0)
        return cls(format_, size, total, any(key in _NEXT and value for key, value in said))

    @property
    def is_part(self) -> bool:
        return self.has_next or self.size < self.total


def are_whole(pages: Sequence[Page]) -> bool:
    """Whether pages of one format make a whole export. Without a total, the last one decides."""
    parts = [page for page in pages if page.is_part]
    if total := max((page.total for page in parts), default=0):
        return sum(page.size for page in parts) >= total
    return not all(page.has_next for page in pages)
