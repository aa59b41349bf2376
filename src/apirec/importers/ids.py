"""Giving each record its id once, and knowing the record again at every later import."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice

from apirec.importers.entries import Entry, loose_key, slug
from apirec.importers.formats import BY_HAND, INFERRED
from apirec.importers.groups import Group, Member
from apirec.text.hosts import domain

_BY_ID, _BY_NAME = 2, 9  # two of the strengths in `_marks`
_NAMESAKES_TRIED = 50


class IdGiver:
    def __init__(self, earlier: Iterable[Member]) -> None:
        """`earlier` are the entries of the last import, each with the id that it got."""
        self._earlier: dict[tuple[int, str], deque[Entry]] = defaultdict(deque)
        self._taken: set[str] = set()
        self.heirs: dict[str, Group] = {}
        """For each earlier id, the group that its record is now."""
        for member in earlier:
            if record := member.entry.record:
                self._taken.add(record)
                for mark in _marks(member):
                    self._earlier[mark].append(member.entry)
                if is_inferred := member.entry.format == INFERRED:
                    self._earlier[_BY_ID, record].append(member.entry)
                if is_inferred or not record.isdigit():
                    self._earlier[_BY_NAME + 1, record].append(member.entry)

    def earlier_id(self, group: Group) -> str:
        return next((old.record for _, old, _, _ in self._claims([group])), "")

    def give(self, groups: Sequence[Group]) -> None:
        """Give ids to the groups that have none. An id never passes to another API."""
        groups = [group for group in groups if not group.id]
        inherited: dict[Group, list[tuple[Entry, Entry]]] = defaultdict(list)
        for group in (group for group in groups if group.lead.format == BY_HAND):
            self.heirs[group.lead.id], group.id = group, group.lead.id
            self._taken.add(group.id)
        matched = set()
        for strength, old, new, group in self._claims(groups):
            # A name alone tells too little to hand a second record's edits to a known one.
            weak = strength == _BY_NAME and group in inherited and old.format != INFERRED
            if not (
                id(new) in matched or weak or self.heirs.setdefault(old.record, group) != group
            ):
                matched.add(id(new))
                inherited[group].append((old, new))
        for group, pairs in inherited.items():
            lasting = [old.record for old, new in pairs if _keeps_id(old, new)]
            given = [id_ for id_ in group.given_ids[:1] if self.heirs.get(id_) is group]
            group.id = group.id or next(iter(lasting + given), "")
        for group in sorted(groups, key=lambda group: not group.from_catalog):
            self._offer(group, group.given_ids[:1])
            group.id = group.id or next((old.record for old, _ in inherited.get(group, ())), "")

        # Namesakes of equal standing all get a longer id, so that none is favoured by file order.
        waiting = {g: _wishes(g) for g in sorted((g for g in groups if not g.id), key=_standing)}
        rivals = Counter((_standing(g), id_) for g in waiting for id_ in set(waiting[g]))
        numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        for group, wishes in waiting.items():
            unique = [id_ for id_ in wishes if rivals[_standing(group), id_] == 1]
            numbered = (f"{wishes[0]}-{number}" for number in numbers[wishes[0]])
            self._offer(group, chain(unique, wishes[:1], numbered))

    def _offer(self, group: Group, ids: Iterable[str]) -> None:
        if not group.id:
            group.id = next((id_ for id_ in ids if id_ not in self._taken), "")
            self._taken.add(group.id)

    def _claims(self, groups: Sequence[Group]) -> Iterator[tuple[int, Entry, Entry, Group]]:
        """Each earlier entry that a member may be, the surest first."""
        claims = [
            (mark, member.entry, group)
            for group in (groups if self._earlier else ())
            for member in group.members
            for mark in (*_marks(member), (_BY_NAME + 1, member.entry.id))
            if mark in self._earlier
        ]
        for mark, new, group in sorted(claims, key=lambda claim: claim[0][0]):
            olds = self._earlier[mark]
            while len(olds) > 1 and self.heirs.get(olds[0].record, group) is not group:
                olds.popleft()  # or thousands of namesakes would take quadratic time
            for old in islice(olds, _NAMESAKES_TRIED):
                other_id = _BY_ID < mark[0] <= _BY_NAME and old.own_id and new.own_id
                elsewhere = old.hosts and new.hosts and set(old.hosts).isdisjoint(new.hosts)
                if not (other_id or (mark[0] == _BY_NAME and elsewhere)):
                    yield mark[0], old, new, group


def _marks(member: Member) -> Iterator[tuple[int, str]]:
    """What an entry is known again by, each with its strength: the lower, the surer."""
    entry, label = member.entry, member.file.label
    name, content, fields = loose_key(entry.name), entry.fingerprint(), entry.fields
    for identity in filter(None, (entry.own_id, entry.ref)):
        yield from ((0, f"{identity} {name}"), (_BY_ID, identity))
    if name or "description" in fields:
        yield from ((-1, f"{label} {entry.id} {entry.ref} {content}"), (1, f"{label} {content}"))
    if name:
        yield 3, f"{label} {name} {entry.hosts}"
        yield from ((5, f"{name} {host}") for host in entry.hosts)
        yield 6, f"{label} {name}"
        yield _BY_NAME, f"{name} {fields.get('resource', False)} {member.format.is_web_api}"
    if "description" in fields or "operations" in fields:
        yield 4, content
    if entry.key:
        yield 7, entry.key
    # A row's number or a spec's file may come to hold another API, so more than it must stay.
    if slot := entry.id if entry.id.isdigit() else entry.spec_file:
        said = [str(fields[key]) for key in ("description", "url", "operations") if key in fields]
        yield from ((8, f"{label} {slot} {each}") for each in said + [""] * (not name))


def _keeps_id(old: Entry, new: Entry) -> bool:
    """A source that gives an id for the first time, or another than before, is followed."""
    given = new.id if old.format == INFERRED else new.own_id
    return given in ("", old.id, old.record)


def _standing(group: Group) -> tuple[bool, bool]:
    return group.says("resource"), bool(group.lead.ref) and group.kind == "api"


def _wishes(group: Group) -> list[str]:
    """The id that it would like, and then that id with each thing that may tell it apart."""
    wish = next((id_ for id_ in group.given_ids if not id_.isdigit()), group.stem)
    parts = [group.lead.ref.partition(":")[0]] if group.kind == "api" else []
    for host in sorted(group.hosts)[:1]:
        parts += [domain(host).partition(".")[0], host.partition("/")[2] or host]
    for label in group.labels[:1]:
        *folders, name = label.split("/")
        parts += [*folders[1:][-1:], name.rpartition(".")[0], *folders[-1:]]
    return [wish, *(f"{wish}-{part}" for part in map(slug, parts) if part not in wish)]
