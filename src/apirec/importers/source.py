"""One file as a reader sees it: what it may refer to, the user's options, and what came of it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from apirec.importers import documents
from apirec.importers.documents import Broken
from apirec.importers.entries import Entry
from apirec.importers.pages import Page
from apirec.text import secrets

type ColumnChoices = dict[str, Literal["keep", "drop", "held"]]
"""By header. A column is `held` if a catalog had it before columns had to be chosen."""


@dataclass(frozen=True)
class TableOptions:
    """What a table itself does not settle."""

    kinds: Mapping[str, str] = field(default_factory=dict)
    """`apis`, `apps` or `skip`, by the name of a file or sheet; "" names any unclear table."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that holds each field."""
    dates: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None
    """The code page of any file that is not Unicode."""
    dropped: Sequence[str] = ()
    """The headers of columns to leave out."""
    kept: Sequence[str] = ()
    """The headers of columns to store, although they are not known to be descriptive."""


@dataclass
class Source:
    path: Path
    named: bool = True
    """Given by name, rather than found in a folder among unrelated files."""
    roots: frozenset[str] = frozenset()
    """The paths of all sources: no reference leads out of these."""
    options: TableOptions = field(default_factory=TableOptions)
    choices: ColumnChoices = field(default_factory=dict)
    frame: Any = None
    """A data frame to read in place of a file."""

    entries: list[Entry] = field(default_factory=list)
    formats: set[str] = field(default_factory=set)
    """Empty for a file that is unrelated or broken."""
    problem: Broken | None = None
    remarks: dict[tuple[str, str], None] = field(default_factory=dict)
    """Each with the field of the report that it goes to."""
    pages: list[Page] = field(default_factory=list)
    headers: set[str] = field(default_factory=set)
    sheets: dict[str, bool] = field(default_factory=dict)
    """Whether each has a header and rows."""

    def note(self, message: str, section: str = "left_out") -> None:
        """Report a part of the file that was left out, while the rest imports."""
        self.remarks[section, secrets.scrub(message)] = None

    def follow(self, reference: str, holder: Path | None = None) -> Path | None:
        """The file that a reference means, if that is among the sources."""
        if "//" in reference or "\0" in unquote(reference):
            self.note(f"did not fetch {reference[:200]}")
            return None
        target = Path(os.path.normpath((holder or self.path).parent / unquote(reference)))
        if not is_within(Path(os.path.realpath(target)), self.roots):
            self.note(f"did not follow {reference[:200]}, which is outside the sources")
        elif Path(os.path.realpath(target)).name.startswith(".env"):
            self.note(f"did not follow {reference[:200]}, which may hold credentials")
        elif not os.path.isfile(target):  # noqa: PTH113 (false, too, for an impossible name)
            self.note(f"did not follow {reference[:200]}, which does not exist")
        else:
            return target
        return None

    def decode(self, data: bytes) -> str:
        text, used = documents.decode(data, self.options.encoding)
        given = (self.options.encoding or "").lower()
        if not (text.isascii() or used.startswith("utf") or used == given):
            # Single letters, since a whole word might be a password.
            letters = list(dict.fromkeys(re.findall(r"[^\0-\xa0]", text[:1_000_000])))
            self.note(
                f"is not UTF-8, and was read as {used}, which gives {' '.join(letters[:8])}. "
                "If that is wrong, save it as UTF-8 or give apirec import --encoding"
            )
        return text

    def document(self, path: Path) -> Any:
        """The JSON or YAML in a file that this one refers to."""
        try:
            if found := documents.parse(self.decode(documents.read_bytes(path))):
                return found[0]
            raise Broken("the file is empty")
        except Broken as error:
            place = f"{path.name}, line {error.line}" if error.line else path.name
            raise Broken(f"refers to {place}: {error}") from error


class Format(NamedTuple):
    """All that the rest of the importer knows about a format."""

    rank: int
    """Where sources disagree about a field, the lowest wins."""
    recognises: Callable[[Any, Source], bool] = lambda *_: False
    """Whether one object of a JSON or YAML file is in this format."""
    read: Callable[[list[Any], Source], Iterable[Entry]] = lambda *_: ()
    """The entries in all such objects of a file."""
    whole_export: str = "Export every page, and give them together"
    ids_per_file: bool = False
    """Its ids and versions mean something only within one file."""
    merges_by_content: bool = False
    is_catalog: bool = False
    """Its records have ids that users already know."""
    is_web_api: bool = True


def is_within(path: Path, roots: frozenset[str]) -> bool:
    return str(path) in roots or not roots.isdisjoint(map(str, path.parents))
