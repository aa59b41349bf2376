"""Finding what each link means, and inferring an API where no source describes one."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from apirec.importers.entries import PLACEHOLDER, Entry, Fields, Link, loose_key, says_retired
from apirec.importers.formats import INFERRED
from apirec.importers.groups import Group, Member
from apirec.importers.ids import IdGiver
from apirec.importers.ledger import SourceFile
from apirec.progress import track
from apirec.text.hosts import domain, site, sites
from apirec.text.names import name_key


class Directory:
    """Groups by id, name and alias."""

    def __init__(self, groups: Iterable[Group], more_names: Mapping[str, set[str]] = {}) -> None:
        self._more_names = more_names
        self._groups: dict[tuple[int, str], list[Group]] = defaultdict(list)
        for group in groups:
            self.add(group)

    def add(self, group: Group) -> None:
        # A source's row numbers shift, so they come before the numbers that records once got.
        ids = {*group.given_ids} if group.id.isdigit() else {group.id, *group.given_ids}
        names = {group.id, *ids, *group.names, *self._more_names.get(group.id, ())}
        for level, keys in enumerate((ids, map(name_key, names), map(loose_key, names))):
            for key in set(keys) - {""}:
                self._groups[level, key].append(group)

    def find(self, name: str, fits: Callable[[Group], bool] = lambda _: True) -> list[Group]:
        for key in enumerate((name, name_key(name), loose_key(name))):
            if found := list(filter(fits, self._groups.get(key, ()))):
                return found
        return []


def attach_mentions(apps: list[Group], mentions: Sequence[Member], ids: IdGiver) -> None:
    """Add each app of a table of pairs to the app that it names, or make it one."""
    ids.give(apps)
    directory = Directory(app for app in (apps if mentions else ()) if not app.says("example"))
    for member in mentions:
        found = _narrow(directory.find(member.entry.id or member.entry.name), member.file, ())
        if len(found) == 1:
            found[0].members.append(member)
            found[0].order()
        else:
            apps.append(Group([member]))
            directory.add(apps[-1])
    ids.give(apps)


class Linker:
    """Fills `uses` and `provides`, and appends to `apis` the ones that it infers."""

    def __init__(
        self,
        apis: list[Group],
        apps: list[Group],
        earlier: Mapping[str, Fields],
        more_names: Mapping[str, set[str]],
    ) -> None:
        self._apis, self._apps, self._earlier = apis, apps, earlier
        self._by_ref = {e.ref: group for group in (*apis, *apps) for e, _ in group.members if e.ref}
        self._by_host: dict[str, list[Group]] = defaultdict(list)
        for api in filter(_is_web_api, apis):
            for host in api.hosts:
                self._by_host[host].append(api)
        self.directory = Directory(apis, more_names)
        self._inferred: dict[str, Group] = {}
        self.uses: dict[Group, list[Group]] = defaultdict(list)
        self.provides: dict[Group, list[Group]] = defaultdict(list)
        self.ambiguous: dict[tuple[str, str], list[Group]] = {}
        """By the label of a file and a name in it, the APIs that the name could mean."""

    def link(self, ids: IdGiver) -> None:
        # Plain names go last, since they may mean an API that the other links give rise to.
        for plain in (False, True):
            known = len(self._apis)
            for side, links in (("provides", self.provides), ("uses", self.uses)):
                for app in track(self._apps, "Linking apps"):
                    for entry, file in app.current:
                        for link in getattr(entry, side):
                            if plain != bool(link.refs or link.service):
                                links[app] += self._follow(link, app, file)
            ids.give(self._apis)
            for api in self._apis[known:]:
                self.directory.add(api)
        for app in self._apps:
            refs = {entry.ref for entry, _ in app.members}
            self.provides[app] += [self._inferred[ref] for ref in refs if ref in self._inferred]

    def _follow(self, link: Link, app: Group, file: SourceFile) -> list[Group]:
        before = self._earlier.get(app.id, {}).get("apis", ())
        if link.refs:
            found = self._by_reference(link, file, before)
        elif link.service:
            found = [self._service(link, file, before)]
        elif len(found := _narrow(self.directory.find(link.name), file, before)) > 1:
            if not all(api.id in before for api in found):
                self.ambiguous[file.label, link.name] = found
                return []
        elif not found:
            stem = link.name if link.name.islower() and " " not in link.name else ""
            fields = {"name": link.name, "attributes": PLACEHOLDER}
            found = [self._infer(f"name {name_key(link.name) or link.name}", fields, stem)]
        for api in found:
            api.linked_from.add(file.label)
        return found

    def _by_reference(self, link: Link, file: SourceFile, before: Collection[str]) -> list[Group]:
        """A link to an app leads to the APIs that it provides. If it has none, it is one itself."""
        for ref in link.refs:
            if not (target := self._by_ref.get(ref)):
                continue
            if target.kind == "api":
                return [target]
            provided = [each for entry, _ in target.current for each in entry.provides if each.refs]
            if provided := [each for each in provided if self._names_no_app(each)]:
                return [api for each in provided for api in self._by_reference(each, file, before)]
            said = target.fields()
            fields: Fields = {
                k: said[k] for k in ("name", "description", "tags", "attributes") if k in said
            }
            if says_retired(fields.get("attributes", {}).get("lifecycle", "")):
                fields["deprecated"] = True
            group = self._infer(ref, fields, link.name, ref)
            group.linked_from.update(target.labels)
            return [group]

        def described_elsewhere(api: Group) -> bool:
            return not api.lead.ref and not api.inferred and api.says("resource") == link.resource

        found = _narrow(self.directory.find(link.name, described_elsewhere), file, before)
        if len(found) == 1:
            return found
        fields = {"name": link.name, "attributes": PLACEHOLDER}
        fields |= {"resource": True} if link.resource else {}
        return [self._infer(link.refs[-1], fields, link.name, link.refs[-1])]

    def _names_no_app(self, link: Link) -> bool:
        return all(self._by_ref[ref].kind == "api" for ref in link.refs if ref in self._by_ref)

    def _service(self, link: Link, file: SourceFile, before: Collection[str]) -> Group:
        def fits(api: Group) -> bool:
            # Where the name is no more than the domain's, another domain is another API.
            bare = site(link.host).startswith(f"{name_key(link.name)}.") and api.hosts
            same_owner = not bare or domain(link.host) in map(domain, api.hosts)
            return _is_web_api(api) and not api.inferred and same_owner

        by_name = (self.directory.find(name, fits) for name in (link.name, *link.aliases))
        named: list[Group] = next(filter(None, by_name), [])
        hosted = self._by_host.get(site(link.host), [])
        both = [api for api in named if api in hosted]
        for found in (both, hosted if len(hosted) == 1 else [], named):
            if len(found := _narrow(found, file, before)) == 1:
                return found[0]
        group = self._infer(f"service {loose_key(link.name)}", {"name": link.name})
        if not link.host:
            group.lead.fields["name"] = link.name  # a name is spelt better than in a host
        elif not group.lead.hosts:
            group.lead.hosts, group.lead.fields["url"] = sites(link.host), f"https://{link.host}"
        return group

    def _infer(self, key: str, fields: Fields, stem: str = "", ref: str = "") -> Group:
        if key not in self._inferred:
            entry = Entry(kind="api", format=INFERRED, ref=ref, stem=stem, fields=fields)
            self._inferred[key] = Group([Member(entry)])
            self._apis.append(self._inferred[key])
        return self._inferred[key]


def _is_web_api(api: Group) -> bool:
    return not api.says("resource") and any(member.format.is_web_api for member in api.members)


def _narrow(found: list[Group], file: SourceFile, before: Collection[str]) -> list[Group]:
    """Of several namesakes, the ones that a link in this file is likeliest to mean."""
    folder = posixpath.dirname(file.label)
    preferences: tuple[Callable[[Group], bool], ...] = (
        lambda group: any(other is file for _, other in group.members),
        lambda group: group.id in before,
        _is_web_api,
        lambda group: not group.inferred,
        lambda group: any(posixpath.dirname(each.label) == folder for _, each in group.members),
        lambda group: not group.from_catalog,
    )
    for prefers in preferences if found[1:] else ():
        found = list(filter(prefers, found)) or found
        if prefers is not preferences[0] and all(group.id in before for group in found):
            break  # a link that the app had stays
    return found
