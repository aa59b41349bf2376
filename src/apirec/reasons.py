"""Evidence in words that a person can check against the catalog."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import assert_never

import numpy as np

from apirec.arrays import Mask, row
from apirec.catalog import Api, Catalog
from apirec.methods import evidence as ev
from apirec.query import Connection, Reference, Result

_NOUNS = {False: "app", True: "example"}
_APPS_NAMED = 2
_PATHS_SHOWN = 4
_LABEL_LENGTH = 60
_APPS_REMEMBERED = 20_000


class Explainer:
    def __init__(self, catalog: Catalog, examples: Mask) -> None:
        self._catalog = catalog
        self._real = ~examples
        self._real_apps = int(np.count_nonzero(self._real))
        self._all_real = not examples.any()
        self._real_usage: list[int] = (self._real.astype(int) @ catalog.links).astype(int).tolist()
        self._connection = lru_cache(_APPS_REMEMBERED)(partial(_connection, catalog))
        self._used = lru_cache(_APPS_REMEMBERED)(lambda app: row(catalog.links, app).tolist())

    def result(
        self, api: int, score: float, evidence: Sequence[ev.Evidence], beside: Sequence[int] = ()
    ) -> Result:
        """One API with its reasons. `beside` holds the APIs in use, and a plan's other picks."""
        record = self._catalog.apis[api]
        # Plain values and one call into pydantic, since each call is slow.
        fields = {
            "id": record.id,
            "name": record.title,
            "score": round(score, 6) + 0.0,  # adding zero turns -0.0 into 0.0
            "reasons": [self._reason(api, item) for item in evidence or [ev.Popular()]],
            "description": record.description,
            "url": record.url,
            "tags": record.tags,
            "attributes": record.attributes,
            "deprecated": record.deprecated,
            "paths": self._paths(evidence, beside),
        }
        return Result.model_validate(fields)

    def _reason(self, api: int, item: ev.Evidence) -> str:
        match item:
            case ev.UsedWith(known, apps):
                name = self._catalog.apis[known].title
                together = len(apps) if self._all_real else np.count_nonzero(self._real[apps])
                if together:
                    return f"used with {name} in {together:,} of {_apps(self._real_usage[known])}"
                return f"used with {name} in the {self._list_apps(apps[:1])}"
            case ev.Named(phrase):
                return f'named in the text: "{phrase}"'
            case ev.SharedWords(words):
                return f"matching words: {', '.join(words)}"
            case ev.Operation(index):
                operation = shorten(self._catalog.apis[api].operations[index], 120)
                return f'matching operation: "{operation}"'
            case ev.CloseMeaning(similarity):
                return f"its entry has a similarity of {similarity:.2f} to the text"
            case ev.SimilarApps(apps):
                return f"used by the similar {self._list_apps(apps[:_APPS_NAMED])}"
            case ev.Popular():
                return self._usage(api)
            case ev.Remark(text):
                return text
            case _:
                assert_never(item)

    def _usage(self, api: int) -> str:
        if count := self._real_usage[api]:
            return f"used by {count:,} of {_apps(self._real_apps)} in the catalog"
        if len(examples := row(self._catalog.users, api)):
            return f"no evidence from the query; used by the {self._list_apps(examples[:1])}"
        return "no evidence from the query; listed to fill the ranking"

    def _list_apps(self, indices: Iterable[int]) -> str:
        apps = [self._connection(int(index), (), True) for index in indices]
        if len(apps) == 2 and apps[0].example == apps[1].example:
            return f'{_NOUNS[apps[0].example]}s "{apps[0].app.name}" and "{apps[1].app.name}"'
        return " and ".join([f'{_NOUNS[app.example]} "{app.app.name}"' for app in apps])

    def _paths(self, evidence: Sequence[ev.Evidence], beside: Sequence[int]) -> list[Connection]:
        apps: list[int] = []
        similar: list[int] = []
        known = []
        for item in evidence:
            if isinstance(item, ev.UsedWith):
                apps += item.apps[:_APPS_NAMED].tolist()
                known.append(item.known)
            elif isinstance(item, ev.SimilarApps):
                similar += item.apps
        others, paths = dict.fromkeys([*known, *beside]), []
        for app in islice(dict.fromkeys(apps + similar), _PATHS_SHOWN):
            used = self._used(app) if others else ()
            via = tuple([api for api in others if api in used])
            paths.append(self._connection(app, via, app in similar or not via))
        return paths


def reference(api: Api) -> Reference:
    return Reference(id=api.id, name=api.title)


def _connection(catalog: Catalog, index: int, via: tuple[int, ...], similar: bool) -> Connection:
    """An app as reasons and paths show it."""
    app = catalog.apps[index]
    label = app.title if app.name or not app.description else f"{app.id}: {app.description}"
    shown = Reference(id=app.id, name=shorten(label, _LABEL_LENGTH))
    apis = [reference(catalog.apis[api]) for api in via]
    return Connection(app=shown, example=app.example, via=apis, similar=similar)


def shorten(text: str, length: int) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 3].rstrip() + "..."


def _apps(count: int) -> str:
    return f"{count:,} app" if count == 1 else f"{count:,} apps"
