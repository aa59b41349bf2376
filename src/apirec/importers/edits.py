"""Carrying hand edits over to the records of a new import.

Three versions of each record meet here: what the last import wrote, what the catalog holds now,
and what the sources say today. Where the first two differ, someone edited it, and that wins.
"""

from collections.abc import Mapping
from typing import Any

from apirec.catalog.records import ENRICHED
from apirec.importers.entries import Fields, is_placeholder

type Records = dict[str, Fields]


def apply_edits(
    written: Records, current: Records, fresh: Records, renames: Mapping[str, str]
) -> tuple[Records, list[str]]:
    """The records to save, and the ids of those that only a hand edit keeps."""
    result, orphans = dict(fresh), []
    for id_, base in written.items():
        mine = current.get(id_)
        if mine is None:
            if is_placeholder(base) <= is_placeholder(fresh.get(id_, base)):
                result.pop(id_, None)  # unless a real API has now taken a placeholder's place
        elif mine != base and mine != {"id": id_}:  # a bare id asks for the record back
            heir = renames.get(id_, id_)
            if heir in result:
                result[heir] = _merge(base, mine, result[heir]) | {"id": heir}
            else:
                result[id_] = mine
                orphans.append(id_)
    return result, orphans


def drop_orphaned_examples(apps: Records, apis: Records, renames: Mapping[str, str]) -> None:
    """Remove the examples that `enrich` wrote for an API that is gone, lest they keep it."""
    for id_, app in list(apps.items()):
        links = (each for api in app.get("apis", ()) for each in (api, renames.get(api)))
        if ENRICHED in app.get("sources", ()) and not any(api in apis for api in links):
            del apps[id_]


def settle_links(
    apps: Records, apis: Records, current_apis: Records, renames: Mapping[str, str]
) -> list[str]:
    """Make every link lead somewhere. Returns the APIs kept for the sake of a hand-made link."""
    kept = []
    for id_, app in apps.items():
        for side in ("apis", "provides"):
            if all(api in apis for api in app.get(side, ())):
                continue
            links = dict.fromkeys(
                api if api in apis else renames.get(api, api) for api in app[side]
            )
            for api in links:
                if api not in apis and api in current_apis:
                    apis[api] = current_apis[api]
                    kept.append(api)
            app = apps[id_] = app | {side: [api for api in links if api in apis]}
    return kept


def _merge(base: Any, mine: Any, theirs: Any) -> Any:
    if mine == base:
        return theirs
    if theirs == base:
        return mine
    kinds = {type(value) for value in (base, mine, theirs) if value is not None}
    if kinds == {dict}:
        base, mine, theirs = base or {}, mine or {}, theirs or {}
        merged = {k: _merge(base.get(k), mine.get(k), theirs.get(k)) for k in theirs | mine}
        return {key: value for key, value in merged.items() if value is not None}
    if kinds == {list} and all(isinstance(x, str) for v in (base, mine, theirs) for x in v or ()):
        before, kept = set(base or ()), set(mine or ())
        added = [item for item in mine or () if item not in before]
        return list(
            dict.fromkeys([x for x in theirs or () if x in kept or x not in before] + added)
        )
    return mine
