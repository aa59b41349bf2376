"""What an import found, merged, skipped and changed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, Field

from apirec.importers.entries import Fields

_SHOWN = 10


class Found(BaseModel):
    files: int = 0
    apis: int = 0
    apps: int = 0


class Remark(BaseModel):
    source: str
    line: int | None = None
    message: str

    def __str__(self) -> str:
        return f"{self.source}{f', line {self.line}' if self.line else ''}: {self.message}"


class Merge(BaseModel):
    id: str
    sources: list[str]
    reasons: list[str]


class Difference(BaseModel):
    total: int = 0
    added: list[str] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)
    changed: dict[str, list[str]] = Field(default_factory=dict)
    """The fields that changed, by id."""
    kept: list[str] = Field(default_factory=list)
    """Gone from the sources, but edited or linked to by hand."""
    withheld: list[str] = Field(default_factory=list)
    """In the sources, but deleted from the catalog by hand."""

    def compare(self, old: dict[str, Fields], new: dict[str, Fields]) -> None:
        self.total = len(new)
        self.added, self.removed = sorted(new.keys() - old), sorted(old.keys() - new)
        for id_ in sorted(old.keys() & new):
            a, b = old[id_], new[id_]
            if a != b:
                self.changed[id_] = [key for key in a | b if a.get(key) != b.get(key)]


class Report(BaseModel):
    found: dict[str, Found] = Field(default_factory=dict)
    merged: list[Merge] = Field(default_factory=list)
    near_matches: list[list[str]] = Field(default_factory=list)
    placeholders: list[Remark] = Field(default_factory=list)
    left_out: list[Remark] = Field(default_factory=list)
    """Parts of files that otherwise imported."""
    columns: list[Remark] = Field(default_factory=list)
    """The columns that were not stored, each with the option that stores it."""
    scrubbed: list[Remark] = Field(default_factory=list)
    """Where something that looks like a credential was removed."""
    passed_over: list[Remark] = Field(default_factory=list)
    broken: list[Remark] = Field(default_factory=list)
    apis: Difference = Field(default_factory=Difference)
    apps: Difference = Field(default_factory=Difference)

    def lines(self, everything: bool = False) -> Iterator[str]:
        def section(title: str, lines: Sequence[object], whole: bool = everything) -> list[str]:
            shown = [f"  {line}" for line in (lines if whole else lines[:_SHOWN])]
            if len(shown) < len(lines):
                shown.append(f"  and {len(lines) - len(shown):,} more (--verbose lists all)")
            return [f"{title}:", *shown] if lines else []

        yield from section("Found", [_found(*each) for each in sorted(self.found.items())])
        merged = [
            f"{each.id}: {_some(_counted(each.sources), everything)} ({', '.join(each.reasons)})"
            for each in self.merged
        ]
        yield from section("Merged", merged)
        near = [_some(ids, everything) for ids in self.near_matches]
        yield from section("Near matches, kept apart (one id or host would merge them)", near)
        yield from section("Placeholders, for links to what no source describes", self.placeholders)
        yield from section("Notes", _by_message(self.left_out, everything))
        columns = _by_message(self.columns, everything)
        yield from section("Columns left out, in case they hold credentials", columns, True)
        yield from section("Removed what looks like a credential from", self.scrubbed, True)
        yield from section("Passed over", _by_message(self.passed_over, everything))
        yield from section("Broken, so skipped; any earlier records stay", self.broken, True)
        for noun, difference in (("APIs", self.apis), ("Apps", self.apps)):
            added = [f"+ {id_}" for id_ in difference.added]
            changes = [
                *(f"- {id_}" for id_ in difference.removed),
                *(f"~ {id_}: {', '.join(keys)}" for id_, keys in difference.changed.items()),
                *(
                    f"= {id_}: gone from its source, kept for a hand edit"
                    for id_ in difference.kept
                ),
                *(f"x {id_}: deleted by hand, so left out" for id_ in difference.withheld),
                *(added if everything or len(added) < difference.total else ()),
            ]
            title = (
                f"{noun}: {difference.total:,} in all; {len(added):,} added, "
                f"{len(difference.changed):,} changed, {len(difference.removed):,} removed"
            )
            yield title
            yield from section(title, changes)[1:]

    def summary(self) -> Iterator[str]:
        """A few lines for commands that import on their way to something else."""
        yield f"Found {'; '.join(_found(*each) for each in sorted(self.found.items()))}."
        counts: dict[str, Sequence[object]] = {
            "placeholders": self.placeholders,
            "notes": self.left_out,
            "near matches": self.near_matches,
            "columns left out": self.columns,
            "credentials removed": self.scrubbed,
        }
        if said := "; ".join(f"{noun}: {len(each):,}" for noun, each in counts.items() if each):
            yield f"{said.capitalize()}. apirec import lists them."


def _by_message(remarks: Sequence[Remark], everything: bool) -> list[str]:
    sources: dict[str, list[str]] = {}
    for remark in remarks:
        sources.setdefault(remark.message, []).append(remark.source)
    return [f"{_some(names, everything)}: {message}" for message, names in sources.items()]


def _counted(sources: Sequence[str]) -> list[str]:
    return [name + f" ({n} times)" * (n > 1) for name, n in Counter(sources).items()]


def _found(name: str, found: Found) -> str:
    counts = [_count(found.apis, "API"), _count(found.apps, "app")]
    said = " and ".join(count for count in counts if not count.startswith("0")) or "nothing"
    return f"{name}: {said} in {_count(found.files, 'file')}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(names: Sequence[str], everything: bool) -> str:
    if everything or len(names) <= 4:
        return ", ".join(names)
    return f"{', '.join(names[:3])} and {len(names) - 3:,} more"
