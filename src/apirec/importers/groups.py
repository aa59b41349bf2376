"""Entries that are one API or app, and the record that they make together."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apirec.catalog.integration import FIELDS
from apirec.importers.entries import Entry, Fields, Kind, Release, slug
from apirec.importers.formats import BY_HAND, FORMATS, INFERRED
from apirec.importers.ledger import SourceFile
from apirec.importers.limits import MAX_DESCRIPTION
from apirec.importers.releases import supersedes
from apirec.importers.source import Format
from apirec.text.names import name_key

_SOURCES_OF_INFERRED = 5


class Member(NamedTuple):
    entry: Entry
    file: SourceFile = SourceFile(label="")

    @property
    def format(self) -> Format:
        return FORMATS[self.entry.format]

    @property
    def scope(self) -> str:
        """What keeps its id unique, and its versions comparable."""
        return self.file.label if self.format.ids_per_file else self.entry.format

    @property
    def rank(self) -> tuple[bool, int]:
        return self.entry.mention, self.format.rank


@dataclass(eq=False)
class Group:
    members: list[Member]
    reasons: set[str] = field(default_factory=set)
    """Why its members were taken for one thing."""
    current: list[Member] = field(default_factory=list)
    """The members that make the record: all but those that are outdated or withdrawn."""
    linked_from: set[str] = field(default_factory=set)
    id: str = ""

    def __post_init__(self) -> None:
        self.order()

    def absorb(self, other: Group, reason: str) -> None:
        self.members += other.members
        self.reasons |= {reason, *other.reasons}
        other.members = []

    def order(self) -> None:
        """The member whose word counts most comes first, and the latest of its releases."""
        self.members.sort(key=lambda m: m.file.label)
        self.members.sort(key=lambda m: m.entry.release or Release.of(""), reverse=True)
        self.members.sort(key=lambda m: m.rank)
        latest: list[Member] = []
        for member in self.members:
            rivals = (each.entry for each in latest if each.scope == member.scope)
            if not (member.entry.release and any(supersedes(new, member.entry) for new in rivals)):
                latest.append(member)
        self.current = [member for member in latest if not member.entry.withdrawn]

    @property
    def lead(self) -> Entry:
        return (self.current or self.members)[0].entry

    @property
    def kind(self) -> Kind:
        return self.lead.kind

    @property
    def inferred(self) -> bool:
        """No source describes it: links alone gave rise to it."""
        return self.lead.format == INFERRED

    @property
    def from_catalog(self) -> bool:
        return all(member.format.is_catalog for member in self.members)

    @property
    def given_ids(self) -> list[str]:
        members = sorted(self.members, key=lambda member: not member.format.is_catalog)
        return list(dict.fromkeys(entry.id for entry, _ in members if entry.id))

    @property
    def stem(self) -> str:
        entry, file = self.members[0]
        return entry.stem or slug(entry.name) or slug(file.label.rpartition("/")[2]) or entry.kind

    @property
    def names(self) -> list[str]:
        return [name for entry, _ in self.members for name in entry.names]

    @property
    def hosts(self) -> set[str]:
        return {host for entry, _ in self.members for host in entry.hosts}

    @property
    def labels(self) -> list[str]:
        if self.inferred:
            return sorted(self.linked_from)[:_SOURCES_OF_INFERRED]
        return sorted({file.label for _, file in self.members} - {""})

    def says(self, flag: str) -> bool:
        return any(entry.fields.get(flag) for entry, _ in self.current)

    def fields(self) -> Fields:
        """The record, less the links that its entries name."""
        keys = dict.fromkeys(key for entry, _ in self.current for key in entry.fields)
        merged = {key: self._merge(key) for key in keys} if self.current[1:] else self.lead.fields
        merged = merged | {"id": self.id}
        if self.kind == "api" and (self.members[1:] or self.lead.id not in ("", self.id)):
            merged["aliases"] = self._aliases(merged)
        # A record of another catalog keeps the sources that it names.
        labels = {file.label for entry, file in self.members if "sources" not in entry.fields}
        labels = set(self.labels) if self.inferred else labels - {""}
        merged["sources"] = list(dict.fromkeys([*merged.get("sources", ()), *sorted(labels)]))
        return merged

    def _merge(self, key: str) -> Any:
        saying = [member for member in self.current if key in member.entry.fields]
        values = [member.entry.fields[key] for member in saying]
        if key == "example":
            return len(saying) == len(self.current) and all(values)
        if key == "deprecated":  # one live version keeps an API alive
            files = {m.file.label for m in saying if m.rank == saying[0].rank}
            return all(m.entry.fields.get(key) for m in self.current if m.file.label in files)
        if key == "description" and saying[0].entry.format != BY_HAND:
            per_format: dict[str, str] = {}
            for entry, _ in saying:
                per_format.setdefault(entry.format, entry.fields[key])
            return _join(list(per_format.values()))
        if all(isinstance(value, dict) for value in values):
            return dict(sorted({k: v for value in values[::-1] for k, v in value.items()}.items()))
        is_facts = key in FIELDS and all(_are_strings(value) for value in values)
        if is_facts or key in ("tags", "aliases", "operations", "sources", "apis", "provides"):
            return list(dict.fromkeys(item for value in values for item in value))
        return values[0]

    def _aliases(self, merged: Fields) -> list[str]:
        """Whatever any source calls it still finds it."""
        aliases = list(merged.get("aliases", ()))
        known = {name_key(name) for name in (self.id, merged.get("name", ""), *aliases)}
        for name in (*self.names, *self.given_ids):
            if name_key(name) not in known and not name.isdigit():
                known.add(name_key(name))
                aliases.append(name)
        return aliases


def _are_strings(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _join(descriptions: list[str]) -> str:
    joined = ""
    for text in descriptions:
        if name_key(joined) in name_key(text):
            joined = text
        elif name_key(text) not in name_key(joined):
            joined += f" {text}" if joined[-1] in ".!?" else f". {text}"
    return joined[:MAX_DESCRIPTION]
