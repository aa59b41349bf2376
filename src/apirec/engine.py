"""The engine around one method: names to positions, ranking, and evidence to reasons."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from apirec.arrays import Mask
from apirec.constraints import Check, Constraints
from apirec.errors import ApirecError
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
        self._reader = Reader(self.catalog)

    def resolve(self, query: Query, needs: Sequence[str] = ()) -> Resolved:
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
        reading = self._reader.given(needs) if needs else self._reader.read(query.text, app_text)
        request = Request(reading.text, tuple(sorted(set(uses) - set(reading.ruled_out))), app)
        if request.text or request.uses or not reading.replaced:
            self._check_shape(request)
        allowed = self.filters.allowed(query)
        allowed[[*uses, *barred, *reading.ruled_out]] = False
        checks = [self._check(text, needs) for text in query.constraints]
        for check in checks:
            if check.need is None:
                allowed &= ~check.fails
        return Resolved(request, allowed, reading, query.where, checks)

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
        for api in resolved.request.uses:
            record = self.catalog.apis[api]
            successor = self._successor(api) if record.deprecated else None
            found.append(
                InUse(
                    id=record.id,
                    name=record.title,
                    deprecated=record.deprecated,
                    successor=successor,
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

    def _successor(self, api: int) -> Reference | None:
        """The API that the attribute `successor` names, or else the best current substitute."""
        apis = self.catalog.apis
        named = self.catalog.api_index.get(apis[api].attributes.get("successor", ""))
        if named is not None:
            return reference(apis[named])
        alike = self.substitutes.of(api) * self.filters.allowed(Query())
        best = int(alike.argmax())
        return reference(apis[best]) if alike[best] >= CLEAR_SUBSTITUTE else None

    def _check(self, text: str, needs: Sequence[str]) -> Check:
        need, _, rest = text.rpartition(":")
        if need.strip() in needs:
            return self.constraints.check(rest.strip(), need.strip())
        return self.constraints.check(text)

    def _check_shape(self, request: Request) -> None:
        shapes = self.method.shapes
        if (request.text and "text" in shapes) or (request.uses and "uses" in shapes):
            return
        if not request.text and not request.uses:
            raise ApirecError("Nothing to go on: describe the app, or name an API that it uses.")
        given, needed = ("a description", "the APIs in use")[:: 1 if request.text else -1]
        raise ApirecError(
            f"The method {self.method_name} cannot answer from {given} alone: it needs {needed}. "
            f"The method {DEFAULT_METHOD} answers both."
        )
