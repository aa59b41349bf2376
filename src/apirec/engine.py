"""The engine around one method: names to positions, ranking, and evidence to reasons."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from apirec.arrays import Floats, Mask
from apirec.constraints import Check, Constraints
from apirec.errors import ApirecError, quoted
from apirec.filters import Filters
from apirec.methods import DEFAULT_METHOD, find_method
from apirec.methods.base import Method, Ranking, Request
from apirec.operations import search
from apirec.operations.search import OperationSearch
from apirec.query import InUse, Query, Reference, Result
from apirec.reading import Reader, Reading
from apirec.reasons import Explainer, reference
from apirec.store import Stored
from apirec.substitutes import CLEAR_SUBSTITUTE, Substitutes

if TYPE_CHECKING:
    from apirec.llm.client import LanguageModel


@dataclass(frozen=True)
class Resolved:
    """A query with its text read, its names as positions, and its filters as a mask."""

    request: Request
    allowed: Mask
    reading: Reading
    where: Mapping[str, Sequence[str]]
    checks: Sequence[Check]
    """The constraints, which each task applies in its own way."""
    include_deprecated: bool
    given: bool
    """Whether the needs were given outright."""

    @property
    def within(self) -> str:
        """The words, with a leading space, that name the filters in a message."""
        limits = [f"{key}={' or '.join(values)}" for key, values in self.where.items() if values]
        limits += [check.text for check in self.checks if check.where]
        return f" that passes the filters ({', '.join(map(quoted, limits[:5]))})" if limits else ""


class Engine:
    """What every task needs from a model. Threads may share it."""

    def __init__(self, stored: Stored) -> None:
        self.catalog = stored.catalog
        self.method_name = stored.method
        kind = find_method(stored.method)
        settings = kind.settings_type.parse(stored.settings, stored.method)
        self.method: Method[Any] = kind(self.catalog, settings, stored.arrays, stored.encoder)
        self.llm: LanguageModel | None = None
        self.filters = Filters(self.catalog)
        self.constraints = Constraints(self.filters, len(self.catalog.apis))
        self.explainer = Explainer(self.catalog, stored.examples)
        self._stored, self._opening = stored, threading.Lock()
        self._operations: OperationSearch | None = None
        self.reader = Reader(self.catalog, stored.encoder)

    def resolve(self, query: Query, needs: Sequence[str] = (), for_plan: bool = False) -> Resolved:
        """Read a query, or raise `ApirecError` if the method has nothing to answer it from."""
        catalog = self.catalog
        uses = [catalog.find_api(name) for name in query.uses]
        barred = [catalog.find_api(name) for name in query.exclude]
        app, app_text = None, ""
        if query.app:
            app = catalog.find_app(query.app)
            record = catalog.apps[app]
            app_text = record.text
            uses += [catalog.api_index[api] for api in record.apis]
            barred += [catalog.api_index[api] for api in record.provides]
        reader = self.reader
        reading = reader.given(needs) if needs else reader.read(query.text, app_text, for_plan)
        uses += reading.in_use
        request = Request(reading.text, tuple(sorted(set(uses) - set(reading.ruled_out))), app)
        if not reading.replaced:  # substitutes need no method
            self._check_shape(Request(query.text.strip() or reading.text, request.uses))
        allowed = self.filters.allowed(query)
        allowed[[*uses, *barred, *reading.ruled_out]] = False
        conditions = [*(_scoped(text, needs) for text in query.constraints), *reading.conditions]
        checks = [self.constraints.check(*condition) for condition in dict.fromkeys(conditions)]
        return Resolved(
            request, allowed, reading, query.where, checks, query.include_deprecated, bool(needs)
        )

    def can_rank(self, request: Request) -> bool:
        """Whether the request has a part that the method reads."""
        shapes = self.method.shapes
        return bool((request.text and "text" in shapes) or (request.uses and "uses" in shapes))

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        """For each request, the best k of the APIs that its mask allows."""
        return self.method.rank(requests, allowed, k) if requests else []

    def results(self, ranking: Ranking, uses: Sequence[int] = ()) -> list[Result]:
        """A ranking with names and reasons."""
        return [
            self.explainer.result(api, score, ranking.explain(api), uses)
            for api, score in zip(ranking.apis.tolist(), ranking.scores.tolist(), strict=True)
        ]

    def references(self, apis: Iterable[int]) -> list[Reference]:
        """The id and name of each API."""
        return [reference(self.catalog.apis[api]) for api in apis]

    def in_use(self, resolved: Resolved) -> list[InUse]:
        """The APIs in use, with a successor for each that is deprecated."""
        found = []
        alike = {api: self.substitutes.clear(api) for api in resolved.reading.replaced}
        for api in resolved.request.uses:
            record = self.catalog.apis[api]
            successor = self._successor(api) if record.deprecated else None
            found.append(
                InUse(
                    id=record.id,
                    name=record.title,
                    deprecated=record.deprecated,
                    successor=successor,
                    can_replace=self.references(a for a in alike if alike[a][api]),
                )
            )
        return found

    @property
    def operations(self) -> OperationSearch:
        """Opened on first use, and fitted then if the model is older than today's index."""
        with self._opening:
            if self._operations is None:
                stored, arrays = self._stored, self._stored.operation_arrays()
                if not search.is_current(arrays):
                    arrays = search.fit(self.catalog, stored.encoder, stored.seed)
                self._operations = OperationSearch(self.catalog, arrays, stored.encoder)
            return self._operations

    @cached_property
    def substitutes(self) -> Substitutes:
        return Substitutes(self.catalog, self.method.api_vectors)

    @cached_property
    def used_by_real_apps(self) -> Mask:
        """The APIs that some app uses which is no example."""
        used: Mask = (~self._stored.examples).astype(int) @ self.catalog.links > 0
        return used

    @cached_property
    def has_history(self) -> bool:
        """Whether a score is the probability that a real app with the text uses the API."""
        return self.method.calibrated and bool(self.used_by_real_apps.any())

    @cached_property
    def undescribed(self) -> Mask:
        """The APIs of which the catalog has no more than a name."""
        return np.array([not (a.description or a.operations or a.tags) for a in self.catalog.apis])

    def co_use_shares(self, api: int) -> Floats:
        """For every API, the smoothed share of this one's apps that use it too."""
        co_use, shares = self.catalog.co_use, np.zeros(len(self.catalog.apis), np.float32)
        entries = slice(*co_use.indptr[api : api + 2])
        shares[co_use.indices[entries]] = co_use.data[entries] / (self.catalog.usage[api] + 2)
        return shares

    def _successor(self, api: int) -> Reference | None:
        """The API that the attribute `successor` names, or else the best current substitute."""
        apis = self.catalog.apis
        named = self.catalog.api_index.get(apis[api].attributes.get("successor", ""))
        if named is not None:
            return reference(apis[named])
        alike = self.substitutes.of(api) * self.filters.allowed(Query())
        best = int(alike.argmax())
        return reference(apis[best]) if alike[best] >= CLEAR_SUBSTITUTE else None

    def _check_shape(self, request: Request) -> None:
        if self.can_rank(request):
            return
        if not request.text and not request.uses:
            raise ApirecError("Nothing to go on: describe the app, or name an API that it uses.")
        given, needed = ("a description", "the APIs in use")[:: 1 if request.text else -1]
        raise ApirecError(
            f"The method {self.method_name} cannot answer from {given} alone: it needs {needed}. "
            f"The method {DEFAULT_METHOD} answers both."
        )


def _scoped(constraint: str, needs: Sequence[str]) -> tuple[str, str | None]:
    """The text of "NEED: TEXT", and its need."""
    need, _, text = (part.strip() for part in constraint.rpartition(":"))
    return (text, need) if need in needs else (constraint, None)
