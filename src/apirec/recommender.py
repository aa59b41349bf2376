"""The library's front door: names to positions and back, around one method."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from apirec import migration, store
from apirec.arrays import Mask
from apirec.catalog import Catalog
from apirec.errors import ApirecError
from apirec.files import PathLike
from apirec.filters import Filters
from apirec.methods import DEFAULT_METHOD, find_method
from apirec.methods.base import Method, Ranking, Request
from apirec.methods.popular import Popular
from apirec.planning.alternatives import find_alternatives, no_substitute, rank_without
from apirec.planning.likeness import Likeness
from apirec.planning.negation import Negations, Reading
from apirec.query import Answer, Plan, Query, Reference, Result
from apirec.reasons import Explainer, reference
from apirec.text.encoder import Encoder

DEFAULT_K = 10
DEFAULT_ALTERNATIVES = 3
MAX_SEED = 2**31 - 1

_QUERIES_AT_ONCE = 256  # each holds a mask over all APIs


@dataclass(frozen=True)
class Resolved:
    """A query as a method sees it."""

    request: Request
    allowed: Mask
    reading: Reading
    """The user's own text, and what it rules out."""
    where: Mapping[str, Sequence[str]]


class Recommender:
    """A trained model. Make one with `train`, `load` or `starter`; threads may share it."""

    def __init__(self, stored: store.Stored) -> None:
        self._stored = stored
        self.catalog = stored.catalog
        self.examples = stored.examples
        self.method_name = stored.method
        kind = find_method(stored.method)
        settings = kind.settings_type.parse(stored.settings, stored.method)
        self.method: Method[Any] = kind(self.catalog, settings, stored.arrays, stored.encoder)
        self.filters = Filters(self.catalog)
        self.explainer = Explainer(self.catalog, stored.examples)
        self._negations = Negations(self.catalog)

    @classmethod
    def train(
        cls,
        catalog: Catalog,
        method: str = DEFAULT_METHOD,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
    ) -> Self:
        """Learn from a catalog. The same catalog, settings and seed give the same model."""
        kind = find_method(method)
        chosen = kind.settings_type.parse(settings or {}, method)
        if not 0 <= seed <= MAX_SEED:
            raise ApirecError(f"The seed must be from 0 to {MAX_SEED}, not {seed}.")
        if not catalog.apis:
            raise ApirecError("The catalog has no APIs, so there is nothing to recommend.")
        encoder = None if chosen.encoder_name is None else Encoder.open(chosen.encoder_name)
        arrays = kind.fit(catalog, chosen, seed, encoder)
        examples = np.array([app.example for app in catalog.apps], bool)
        values = chosen.model_dump(mode="json")
        return cls(
            store.Stored(method, kind.version, values, seed, catalog, examples, arrays, encoder)
        )

    @classmethod
    def load(cls, path: PathLike, encoder: str | None = None) -> Self:
        """Open a model folder. `encoder` says where its encoder's files are, if they moved."""
        return cls(migration.load(Path(path), encoder))

    @classmethod
    def starter(cls, encoder: str | None = None) -> Self:
        """The model of the built-in catalog, trained on first use and then cached."""
        from apirec.starter import starter_model

        return starter_model(cls, encoder)

    def save(self, path: PathLike, bundle_encoder: bool = False) -> None:
        """Write the model folder, with the encoder's files if it must work with no network."""
        store.save(Path(path), self._stored, bundle_encoder)

    def recommend(
        self,
        text: str = "",
        *,
        uses: Iterable[str] = (),
        app: str | None = None,
        exclude: Iterable[str] = (),
        where: Mapping[str, Iterable[str]] | None = None,
        include_deprecated: bool = False,
        include_resources: bool = False,
        k: int = DEFAULT_K,
    ) -> Answer:
        """The best k APIs for a description, for the APIs in use, or for both."""
        query = _query(text, uses, app, exclude, where or {}, include_deprecated, include_resources)
        return self.answer(query, k)

    def answer(self, query: Query, k: int = DEFAULT_K) -> Answer:
        resolved = self.resolve(query)
        return self._answer(resolved, self.rank([resolved], k)[0])

    def plan(
        self,
        text: str = "",
        *,
        uses: Iterable[str] = (),
        app: str | None = None,
        exclude: Iterable[str] = (),
        where: Mapping[str, Iterable[str]] | None = None,
        include_deprecated: bool = False,
        include_resources: bool = False,
        k: int = DEFAULT_ALTERNATIVES,
    ) -> Plan:
        """One API for each need in a description, with up to k alternatives to each."""
        query = _query(text, uses, app, exclude, where or {}, include_deprecated, include_resources)
        return self.plan_for(query, k)

    def plan_for(self, query: Query, k: int = DEFAULT_ALTERNATIVES) -> Plan:
        from apirec.planning.plan import make_plan

        return make_plan(self, query, k)

    def alternatives(
        self,
        api: str,
        *,
        exclude: Iterable[str] = (),
        where: Mapping[str, Iterable[str]] | None = None,
        include_deprecated: bool = False,
        include_resources: bool = False,
        k: int = DEFAULT_K,
    ) -> Answer:
        """The best k APIs to use in place of one, given by id, name or alias."""
        query = _query("", [api], None, exclude, where or {}, include_deprecated, include_resources)
        return find_alternatives(self, query, k)

    def answer_all(
        self, queries: Iterable[Query | ApirecError], k: int = DEFAULT_K
    ) -> Iterator[Answer | ApirecError]:
        """One answer for each query, in order. A bad query gets its error in its place."""
        remaining = iter(queries)
        while chunk := [self._try_resolve(q) for q in islice(remaining, _QUERIES_AT_ONCE)]:
            rankings = iter(self.rank([item for item in chunk if isinstance(item, Resolved)], k))
            for item in chunk:
                yield self._answer(item, next(rankings)) if isinstance(item, Resolved) else item

    def rankings(self, queries: Iterable[Query], k: int) -> Iterator[Ranking]:
        """The rankings behind `answer_all`, by position and without the cost of reasons."""
        remaining = iter(queries)
        while chunk := [self.resolve(query) for query in islice(remaining, _QUERIES_AT_ONCE)]:
            yield from self.rank(chunk, k)

    def resolve(self, query: Query) -> Resolved:
        """Names to positions, and filters to a mask."""
        catalog = self.catalog
        reading = self._negations.read(query.text.strip())
        text = reading.text
        uses = [catalog.find_api(name) for name in query.uses]
        barred = [*map(catalog.find_api, query.exclude), *reading.ruled_out]
        app = catalog.find_app(query.app) if query.app else None
        if app is not None:
            record = catalog.apps[app]
            text = ". ".join(filter(None, [text, record.text]))
            uses += [catalog.api_index[api] for api in record.apis]
            barred += [catalog.api_index[api] for api in record.provides]
        request = Request(text, tuple(sorted(set(uses) - set(reading.ruled_out))), app)
        if request.text or request.uses or not reading.replaced:
            self._check_shape(request)
        allowed = self.filters.allowed(query)
        allowed[uses + barred] = False
        return Resolved(request, allowed, reading, query.where)

    def rank(self, resolved: Sequence[Resolved], k: int) -> list[Ranking]:
        if k < 1:
            raise ApirecError(f"k must be 1 or more, not {k}.")
        plain = [item for item in resolved if not item.reading.ruled_out]
        requests, allowed = [item.request for item in plain], [item.allowed for item in plain]
        rankings = iter(self.method.rank(requests, allowed, k) if plain else ())
        return [
            rank_without(self, item, k) if item.reading.ruled_out else next(rankings)
            for item in resolved
        ]

    def results(self, ranking: Ranking) -> list[Result]:
        """A ranking with names and reasons."""
        return [
            self.explainer.result(api, score, ranking.explain(api))
            for api, score in zip(ranking.apis.tolist(), ranking.scores.tolist(), strict=True)
        ]

    def references(self, apis: Iterable[int]) -> list[Reference]:
        return [reference(self.catalog.apis[api]) for api in apis]

    @property
    def reads_text(self) -> bool:
        """`popular` takes a text, so that it can be a baseline for one, but never reads it."""
        return "text" in self.method.shapes and not isinstance(self.method, Popular)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.catalog, self.method.api_vectors)

    def _try_resolve(self, query: Query | ApirecError) -> Resolved | ApirecError:
        try:
            return self.resolve(query) if isinstance(query, Query) else query
        except ApirecError as error:
            return error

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

    def _answer(self, resolved: Resolved, ranking: Ranking) -> Answer:
        message = "" if len(ranking.apis) and ranking.confident else self._doubt(resolved)
        if message:
            message += self.filters.unknown_value(resolved.where)
        return Answer(
            results=self.results(ranking),
            confident=not message,
            message=message,
            ruled_out=self.references(resolved.reading.ruled_out),
        )

    def _doubt(self, resolved: Resolved) -> str:
        """Why an answer is not confident."""
        request = resolved.request
        if not resolved.allowed.any():
            return "No API is left after the filters and exclusions."
        if not request.text and not request.uses:
            return f"{no_substitute(self, resolved.reading.replaced, bool(resolved.where))}."
        if request.text and not self.reads_text:
            return f"The method {self.method_name} does not read the text; {DEFAULT_METHOD} does."
        subject = "the text" if request.text else "the APIs in use"
        return f"Nothing in the catalog clearly fits {subject}; these are only guesses."


def _query(*values: object) -> Query:
    fields = ("text", "uses", "app", "exclude", "where", "include_deprecated", "include_resources")
    return Query.parse(dict(zip(fields, values, strict=True)))
