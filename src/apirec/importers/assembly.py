"""From the entries of all files, and the catalog as it stands, to the new catalog."""

from collections.abc import Iterable

from apirec.catalog import Api, App, Catalog
from apirec.catalog.operations import Operations
from apirec.catalog.records import Record
from apirec.importers import operations
from apirec.importers.edits import Records, apply_edits, drop_orphaned_examples, settle_links
from apirec.importers.entries import Entry, Fields, Kind, is_placeholder
from apirec.importers.formats import BY_HAND
from apirec.importers.groups import Group, Member
from apirec.importers.ids import IdGiver
from apirec.importers.ledger import Ledger, SourceFile
from apirec.importers.linking import Linker, attach_mentions
from apirec.importers.merging import merge, near_matches
from apirec.importers.report import Merge, Remark, Report
from apirec.text.hosts import sites

KINDS: dict[Kind, type[Api] | type[App]] = {"api": Api, "app": App}


def assemble(
    ledger: Ledger, earlier: Ledger, existing: Catalog, report: Report
) -> tuple[Catalog, list[Remark]]:
    """Fills in the rest of the ledger. Returns the catalog, and the links that are unclear."""
    current: dict[Kind, Records] = {"api": _dump(existing.apis), "app": _dump(existing.apps)}
    ledger.by_hand = _by_hand(earlier, current)
    before = _members([*earlier.files, *earlier.former], [*earlier.by_hand, *earlier.inferred])
    ids = {kind: IdGiver(each for each in before if each.entry.kind == kind) for kind in KINDS}
    members = _members(ledger.files, ledger.by_hand)

    apis = merge([each for each in members if each.entry.kind == "api"], ids["api"])
    ids["api"].give(apis)
    fresh_operations = {api.id: operations.of_group(api) for api in apis}
    by_hand = {k: v for k, v in existing.operations.items() if k not in earlier.written_operations}
    calls = operations.Calls(apis, fresh_operations, by_hand)
    apis = [api for api in apis if api not in calls.redundant]
    of_apps = [each for each in members if each.entry.kind == "app"]
    apps = merge([m for m in of_apps if m.entry.ref or not m.entry.mention], ids["app"])
    attach_mentions(apps, [m for m in of_apps if m.entry.mention and not m.entry.ref], ids["app"])
    linker = Linker(apis, apps, earlier.written["app"], _names_added(earlier, current["api"]))
    linker.link(ids["api"])

    renamed = {kind: {old: heir.id for old, heir in ids[kind].heirs.items()} for kind in KINDS}
    for entry in earlier.inferred:  # a placeholder's name may now be an alias
        if len(found := linker.directory.find(entry.name)) == 1:
            renamed["api"].setdefault(entry.record, found[0].id)
    fresh: dict[Kind, Records] = {"api": _dump(Api.model_validate(api.fields()) for api in apis)}
    records: dict[Kind, Records] = {}
    records["api"], report.apis.kept = apply_edits(
        earlier.written["api"], current["api"], fresh["api"], renamed["api"]
    )
    fresh["app"] = _dump(_app(app, linker, calls, records["api"]) for app in apps)
    records["app"], report.apps.kept = apply_edits(
        earlier.written["app"], current["app"], fresh["app"], renamed["app"]
    )
    drop_orphaned_examples(records["app"], records["api"], renamed["api"])
    report.apis.kept += settle_links(records["app"], records["api"], current["api"], renamed["api"])

    kept: dict[Kind, Records] = {}
    for kind, difference in zip(KINDS, (report.apis, report.apps), strict=True):
        # A record kept for an edit keeps its baseline too, in case its source comes back.
        kept[kind] = {id_: earlier.written[kind].get(id_, {}) for id_ in difference.kept}
        difference.withheld = sorted(fresh[kind].keys() - records[kind].keys())
        ledger.written[kind] = dict(sorted((kept[kind] | fresh[kind]).items()))
    former = [member for member in before if member.entry.record in kept[member.entry.kind]]
    ledger.former = [SourceFile(label=f.label, entries=[e.model_copy()]) for e, f in former]
    ledger.inferred = [api.lead for api in apis if api.inferred]
    for group in (*apis, *apps):
        for entry, _ in group.members:
            entry.record = group.id
    saved = fresh["api"].keys() & records["api"].keys()
    fresh_operations = {id_: each for id_, each in fresh_operations.items() if id_ in saved}
    ledger.written_operations = {
        **{id_: data for id_, data in earlier.written_operations.items() if id_ in kept["api"]},
        **{id_: each.data for id_, each in sorted(fresh_operations.items()) if each.data},
    }
    # The operations of an API that was deleted by hand went with it, and are no edit of their own.
    written = {k: v for k, v in earlier.written_operations.items() if k in current["api"]}
    catalog = Catalog(
        (Api.model_validate(records["api"][id_]) for id_ in sorted(records["api"])),
        (App.model_validate(records["app"][id_]) for id_ in sorted(records["app"])),
        operations.with_edits(
            written,
            existing.operations,
            fresh_operations,
            renamed["api"],
            dict(sorted(records["api"].items())),
        ),
    )
    report.apis.compare(_with_operations(existing), _with_operations(catalog))
    report.apps.compare(current["app"], _dump(catalog.apps))
    _describe([api for api in apis if api.id in records["api"]], apps, report)
    unclear = []
    for (label, name), choices in linker.ambiguous.items():
        options = " or ".join(sorted(api.id for api in choices)[:8])
        message = f"its link to {name!r} could mean {options}. Write the id in its place"
        unclear.append(Remark(source=label, message=message))
    return catalog, unclear


def _members(files: Iterable[SourceFile], others: Iterable[Entry]) -> list[Member]:
    return [*map(Member, others), *(Member(each, file) for file in files for each in file.entries)]


def _by_hand(earlier: Ledger, current: dict[Kind, Records]) -> list[Entry]:
    """The records that no import wrote, as entries that sources can merge with and link to."""
    known = {(entry.kind, entry.id): entry for entry in earlier.by_hand}
    entries = []
    for kind, records in current.items():
        for id_ in records:
            written = earlier.written[kind].get(id_)
            if written is not None and (kind, id_) not in known:
                continue
            if written and written.get("sources") != known[kind, id_].fields.get("sources"):
                entries.append(known[kind, id_])  # the record now holds what sources say too
                continue
            fields = {key: value for key, value in records[id_].items() if key != "id"}
            hosts = sites(fields.get("url", "")) if kind == "api" else ()
            entries.append(Entry(kind=kind, format=BY_HAND, id=id_, fields=fields, hosts=hosts))
    return sorted(entries, key=lambda entry: (entry.kind, entry.id))


def _names_added(earlier: Ledger, apis: Records) -> dict[str, set[str]]:
    """The names and aliases that were given to APIs by hand, which links may use as well."""

    def names(fields: Fields) -> set[str]:
        return {fields.get("name", ""), *fields.get("aliases", ())}

    written = earlier.written["api"]
    return {id_: names(apis[id_]) - names(written[id_]) for id_ in apis.keys() & written.keys()}


def _app(app: Group, linker: Linker, calls: operations.Calls, apis: Records) -> App:
    fields = app.fields()
    if called := calls.of(app.current):
        fields["calls"] = called
    provides = {api.id for api in linker.provides[app]}
    uses = {api.id for api in linker.uses[app]}.union(called) - provides
    for side, linked in (("apis", uses), ("provides", provides)):
        by_hand = fields.get(side, [])
        fields[side] = [
            *by_hand,
            *sorted(api for api in linked if api in apis and api not in by_hand),
        ]
    return App.model_validate(fields)


def _dump(records: Iterable[Record]) -> Records:
    return {record.id: record.model_dump(mode="json", exclude_defaults=True) for record in records}


def _with_operations(catalog: Catalog) -> Records:
    return {
        id_: fields | {"operation records": catalog.operations.get(id_, Operations()).data}
        for id_, fields in _dump(catalog.apis).items()
    }


def _describe(apis: list[Group], apps: list[Group], report: Report) -> None:
    for group in (*apis, *apps):
        lead = group.lead
        if sum(not entry.mention for entry, _ in group.members) > 1:
            sources = [file.label or "the catalog" for _, file in group.members]
            report.merged.append(Merge(id=group.id, sources=sources, reasons=sorted(group.reasons)))
        elif (lead.mention and lead.ref) or (group.inferred and is_placeholder(lead.fields)):
            report.placeholders.append(
                Remark(source=group.id, message=f"named in {group.labels[0]}")
            )
    report.near_matches = near_matches(apis)
