"""Evaluating operations: a catalog whose items are operations, and whose apps are logged tasks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from apirec.arrays import Arrays, Mask
from apirec.catalog import Api, App, Catalog, Operation
from apirec.errors import ApirecError
from apirec.evaluation.comparison import Comparison
from apirec.methods.base import EncoderSettings, Method, Ranking, Request
from apirec.operations import search
from apirec.operations.history import logged_tasks
from apirec.operations.index import as_api, operations_of
from apirec.text.encoder import Encoder

NAME = "operations"
METHOD = f"{__name__}:OperationsMethod"


def operations_catalog(catalog: Catalog) -> Catalog:
    """Each operation as an item. Its id is its own, after `API: ` where two APIs have that."""
    found = [(api, each) for api in catalog.apis for each in operations_of(catalog, api)]
    if not found:
        raise ApirecError("The catalog lists no operations. Import a spec or a list of tools.")
    namesakes = Counter(each.id for _, each in found)
    items = []
    for api, each in found:
        item = as_api(api, each, f"{api.id}: {each.id}" if namesakes[each.id] > 1 else each.id)
        whole = {"aliases": (f"{api.id}: {each.id}",), "owner": api, "record": each}
        items.append(item.model_copy(update=whole))
    positions = {(api.id, each.id): at for at, (api, each) in enumerate(found)}
    apps = [
        app.model_copy(update={"apis": tuple(items[at].id for at in calls), "provides": ()})
        for app, calls in logged_tasks(catalog, positions)
    ]
    return Catalog.trusted(items, apps)


def with_short_name(comparison: Comparison) -> Comparison:
    """The same comparison, in which `METHOD` is called after its command."""
    tasks = [
        replace(
            task, runs=[replace(r, method=NAME) if r.method == METHOD else r for r in task.runs]
        )
        for task in comparison.tasks
    ]
    settings = {NAME if name == METHOD else name: s for name, s in comparison.settings.items()}
    return replace(comparison, tasks=tasks, settings=settings)


class OperationsMethod(Method[EncoderSettings]):
    """What `apirec operations` answers, as a method over an `operations_catalog`."""

    settings_type = EncoderSettings
    shapes = frozenset({"text"})

    @classmethod
    def fit(
        cls, catalog: Catalog, settings: EncoderSettings, seed: int, encoder: Encoder | None
    ) -> Arrays:
        return search.fit(_by_api(catalog), encoder, seed)

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        rankings = []
        for request, mask in zip(requests, allowed, strict=True):
            ranked = self._search.find(request.text, mask, k).selection.ranked if mask.any() else []
            places = np.arange(len(ranked), dtype=float)
            rankings.append(Ranking(np.array(ranked, int), 1 / (1 + places), lambda _: []))
        return rankings

    @cached_property
    def _search(self) -> search.OperationSearch:
        return search.OperationSearch(_by_api(self.catalog), self.arrays, self.encoder)


def _by_api(second: Catalog) -> Catalog:
    """The catalog of APIs that an `operations_catalog` came from, with the tasks that are left."""
    extras: dict[str, Any] = {item.id: item.model_extra for item in second.apis}
    apis: list[Api] = []
    operations: dict[str, list[Operation]] = {}
    for api, items in groupby(extras.values(), lambda extra: extra["owner"]):
        apis.append(api)
        operations[api.id] = [extra["record"] for extra in items]
    apps = []
    for app in second.apps:
        calls: dict[str, list[str]] = {}
        for extra in map(extras.__getitem__, app.apis):
            calls.setdefault(extra["owner"].id, []).append(extra["record"].id)
        apps.append(App.model_validate({"id": app.id, "description": app.text, "calls": calls}))
    return Catalog(apis, apps, operations)
