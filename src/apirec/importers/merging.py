"""Deciding which entries are the same API or app."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise, product, starmap

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from apirec.importers.entries import Entry, is_placeholder, loose_key
from apirec.importers.formats import BY_HAND
from apirec.importers.groups import Group, Member
from apirec.importers.ids import IdGiver
from apirec.importers.releases import may_be_one
from apirec.text.hosts import domain, sites

type Key = tuple[int, str, str]
"""Something to merge on: how strong a sign it is, its name, and its value."""

_TRIES_PER_KEY = 100
_TYPOS_CHECKED = 500
_SAME_FILE, _SAME_NAME = "one spec file", "one name and host"


def merge(members: Sequence[Member], ids: IdGiver) -> list[Group]:
    """Group entries that share an id, a spec file, a name and a host, or all that they say."""
    groups = [Group([member]) for member in members]
    identities = [{m.scope: id_} if (id_ := m.entry.ref or m.entry.id) else {} for m in members]
    leaders = list(range(len(members)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            index = leaders[index]
        return index

    def join(a: int, b: int, reason: str) -> bool:
        a, b = sorted((leader(a), leader(b)), key=lambda index: -len(groups[index].members))
        if a == b:
            return True
        # What one source tells apart by id stays apart, however alike the two are.
        differ = {k for k, v in identities[b].items() if identities[a].get(k, v) != v}
        if BY_HAND in differ or (differ and reason != _SAME_FILE):
            return False
        if reason == "same content" and identities[a] and identities[b]:
            return False
        if reason == _SAME_NAME and not _specs_agree(groups[a], groups[b]):
            return False
        groups[a].absorb(groups[b], reason)
        identities[a] |= identities[b]
        leaders[b] = a
        return True

    def join_on(keys_of: Callable[[int], Iterator[Key]]) -> None:
        holders: dict[Key, list[int]] = defaultdict(list)
        for index in range(len(members)):
            for key in keys_of(index):
                holders[key].append(index)
        for key in sorted(key for key, indices in holders.items() if len(indices) > 1):
            apart: list[int] = []
            for index in holders[key]:
                if not any(join(other, index, key[1]) for other in apart[:_TRIES_PER_KEY]):
                    apart.append(index)

    join_on(lambda index: _naming_keys(members[index].entry))
    # By group, since Backstage may give the name, and the spec that it points to the host.
    join_on(lambda index: _likeness_keys(groups[index]))

    groups = [group for group in groups if group.members]
    for group in groups:
        group.order()
    _merge_by_derived_id(groups, ids)
    return [group for group in groups if group.members and group.current]


def near_matches(groups: Sequence[Group]) -> list[list[str]]:
    """The ids of APIs that stayed apart although their names are equal, or nearly."""
    by_name: dict[str, list[Group]] = defaultdict(list)
    by_host: dict[str, list[Group]] = defaultdict(list)
    for group in groups:
        by_name[loose_key(group.lead.name or group.id)].append(group)
        for host in group.hosts:
            by_host[host].append(group)
    names = sorted(by_name.keys() - {""})
    # Comparing all pairs would be quadratic: only neighbours are, and a few possible typos.
    pairs = [(a, b) for a, b in pairwise(names) if _nearly_equal(a, b)]
    doubtful = (name for name in names if is_placeholder(by_name[name][0].lead.fields))
    for name in islice(doubtful, _TYPOS_CHECKED):
        close = process.extract(name, names, scorer=OSA.distance, score_cutoff=1, limit=2)
        pairs += [(name, other) for other, _, _ in close if _nearly_equal(name, other)]
    paired = {name for pair in pairs for name in pair}
    runs = [by_name[name] for name in names if name not in paired]
    runs += [by_name[a] + by_name[b] for a, b in pairs]
    runs += [
        run
        for run in by_host.values()
        if len(run) == 2 and fuzz.partial_ratio(*(loose_key(g.lead.name) for g in run)) >= 85
    ]
    found = {
        tuple(sorted(group.id for group in run))
        for run in runs
        if len(run) > 1 and not all(group.from_catalog for group in run)
    }
    return [list(ids) for ids in sorted(found)]


def _nearly_equal(a: str, b: str) -> bool:
    numbered = re.sub(r"\d", "", a) == re.sub(r"\d", "", b)
    return not numbered and min(len(a), len(b)) >= 5 and OSA.distance(a, b) <= 1 + len(a) // 12


def _specs_agree(a: Group, b: Group) -> bool:
    ours, theirs = ([entry for entry, _ in each.members if entry.routes] for each in (a, b))
    return not (ours and theirs) or any(starmap(may_be_one, product(ours, theirs)))


def _naming_keys(entry: Entry) -> Iterator[Key]:
    if entry.id.isdigit():  # any two spreadsheets both have a row 1
        yield 0, "one id", f"{entry.id} {loose_key(entry.name)}"
    elif entry.id:
        yield 0, "one id", entry.id
        yield 1, "one id", entry.id.lower()
    if entry.ref:
        yield 0, "one id", entry.ref
    if entry.spec_file:
        yield 2, _SAME_FILE, entry.spec_file


def _likeness_keys(group: Group) -> Iterator[Key]:
    apis = [entry for entry, _ in group.members if entry.kind == "api"]
    hosts = {host for api in apis for host in api.hosts or sites(api.fields.get("url", ""))}
    for name in {loose_key(name) for name in group.names if hosts} - {""}:
        for host in hosts:
            # All of bitly.com is one host for an API called Bitly.
            whole = "/" not in host and domain(host).startswith(f"{name}.")
            yield 3, _SAME_NAME, f"{name} {domain(host) if whole else host}"
    for member in group.members:
        if member.entry.defined_as or (member.format.merges_by_content and member.entry.name):
            yield 4, "same content", member.entry.defined_as or member.entry.fingerprint()


def _merge_by_derived_id(groups: Sequence[Group], ids: IdGiver) -> None:
    """Stripe in a sheet with no ids is the `stripe` of another source, unless hosts say not."""
    owners = {g.stem: g for g in groups if g.kind == "app" and g.lead.ref and g.lead.stem}
    owners |= {ids.earlier_id(g): g for g in groups[::-1] if g.given_ids}  # a merge lasts
    owners |= {id_: g for g in groups[::-1] for id_ in g.given_ids if not id_.isdigit()}
    for group in [g for g in groups if owners and not g.given_ids and owners.get(g.stem) is not g]:
        owner = owners.get(ids.earlier_id(group) or group.stem)
        if not owner or owner.says("example") or owner.says("resource") != group.says("resource"):
            continue
        elsewhere = owner.hosts and group.hosts and owner.hosts.isdisjoint(group.hosts)
        apart = elsewhere or {*owner.labels} & {*group.labels} or not _specs_agree(owner, group)
        if owner is not group and not apart:
            owner.absorb(group, "one id")
            owner.order()
