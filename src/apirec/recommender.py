"""The library's facade: a trained model, with a method for each task."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Self, cast

from apirec import migration, starter, store, training
from apirec.catalog import Catalog
from apirec.details import ApiDetails
from apirec.engine import Engine
from apirec.errors import ApirecError
from apirec.files import PathLike
from apirec.methods import DEFAULT_METHOD
from apirec.methods.base import Ranking
from apirec.query import Answer, Plan, Query
from apirec.requests import (
    DEFAULT_ALTERNATIVES,
    DEFAULT_K,
    AlternativesRequest,
    OperationsRequest,
    PlanRequest,
    RecommendRequest,
    TaskRequest,
)
from apirec.scanning.report import Scan
from apirec.tasks import alternatives, llm_plan, operations, plan, recommend, scan, show
from apirec.tasks.pick_operations import add_operations
from apirec.text.encoder import reusing_vectors

if TYPE_CHECKING:
    from apirec.llm.client import LanguageModel
    from apirec.scanning.scanner import Scanner


def _task[**P, R: TaskRequest, A: Answer](
    declared: Callable[P, R], handler: Callable[[Engine, R], A]
) -> Callable[Concatenate[Any, P], A]:
    """A method whose parameters, and their documentation, are the fields of a request."""
    kind = cast("type[R]", declared)
    signature = kind.signature()

    def method(self: Recommender, /, *args: P.args, **kwargs: P.kwargs) -> A:
        _, *given = signature.bind(self, *args, **kwargs).arguments.items()
        return handler(self.engine, kind.parse(dict(given)))

    lines = [f"    {name}: {field.description}" for name, field in kind.parameters().items()]
    method.__doc__ = "\n".join([kind.description(), "", "Args:", *lines])
    method.__name__, method.__qualname__ = kind.task, f"Recommender.{kind.task}"
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method


@reusing_vectors()
def _plan(engine: Engine, query: Query, k: int, needs: Sequence[str] = ()) -> Plan:
    planned = llm_plan.plan(plan.plan, engine, query, k, needs)
    return add_operations(engine, show.add_starts(engine, planned))


class Recommender:
    """A trained model. Make one with `train`, `load` or `starter`; threads may share it.

    Attributes:
        catalog: The APIs and apps that it was trained on.
        method: The method that ranks, with its `settings` and `arrays`.
        method_name: The name that the method was chosen by.
    """

    def __init__(self, stored: store.Stored) -> None:
        self._stored = stored
        self.engine = Engine(stored)
        self.catalog = stored.catalog
        self.examples = stored.examples
        self.method = self.engine.method
        self.method_name = stored.method

    @classmethod
    def train(
        cls,
        catalog: Catalog,
        method: str = DEFAULT_METHOD,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
    ) -> Self:
        """Learn from a catalog.

        Args:
            catalog: The APIs to recommend, and any apps to learn from.
            method: A built-in method's name, or `module:Class` for your own.
            settings: The method's settings that are not to keep their defaults.
            seed: The same catalog, settings and seed give the same model.
        """
        return cls(training.train(catalog, method, settings or {}, seed))

    @classmethod
    def load(cls, path: PathLike, encoder: str | None = None) -> Self:
        """Open a saved model. If its method has changed since, it is trained again and cached.

        Args:
            path: The model's folder.
            encoder: Where its encoder's files are, if they have moved.
        """
        return cls(migration.load(Path(path), encoder))

    @classmethod
    def starter(cls, encoder: str | None = None) -> Self:
        """The model of the built-in catalog, trained on first use and then cached.

        Args:
            encoder: A Hugging Face name, a folder, or "none", in place of the default encoder.
        """
        return cls(starter.load(encoder))

    def save(self, path: PathLike, bundle_encoder: bool = False) -> None:
        """Write the model, whole or not at all.

        Args:
            path: A new folder, an empty one, or a model to replace.
            bundle_encoder: Also copy the encoder's files, so that it works with no network.
        """
        store.save(Path(path), self._stored, bundle_encoder)

    def with_llm(self, llm: LanguageModel | None) -> Self:
        """A copy of this model, in whose plans a language model reads the text.

        Args:
            llm: The model that is sent each text, or None for the built-in reader.
        """
        model = copy(self)
        model.engine = copy(self.engine)
        model.engine.llm = llm
        return model

    recommend = _task(RecommendRequest, lambda engine, r: recommend.recommend(engine, r, r.k))
    plan = _task(PlanRequest, lambda engine, r: _plan(engine, r, r.k, r.needs))
    alternatives = _task(AlternativesRequest, alternatives.alternatives)
    operations = _task(OperationsRequest, operations.operations)

    def show(self, api: str) -> ApiDetails:
        """One API's record, how to start with it, and the apps that use it.

        Args:
            api: Its id, name or alias, or a package that calls it.
        """
        return show.show(self.engine, self.examples, api)

    def scan(self, path: PathLike) -> Scan:
        """The APIs that a repository uses, with evidence by file and line.

        Args:
            path: Its folder. Nothing in it is run, and no link is followed.
        """
        return scan.add_substitutes(self.engine, self._scanner.scan(path))

    @cached_property
    def _scanner(self) -> Scanner:
        from apirec.scanning.scanner import Scanner  # its parsers are slow to import

        return Scanner(self.catalog.apis)

    def run(self, request: TaskRequest) -> Answer:
        """Answer any task's request.

        Args:
            request: One of the classes in `apirec.requests`.
        """
        answer: Answer = getattr(self, request.task)(**dict(request))
        return answer

    def answer(self, query: Query, k: int = DEFAULT_K) -> Answer:
        """As `recommend`, for a query that is already built.

        Args:
            query: The description, the APIs in use and the filters.
            k: How many results.
        """
        return recommend.recommend(self.engine, query, k)

    def plan_for(self, query: Query, k: int = DEFAULT_ALTERNATIVES) -> Plan:
        """As `plan`, for a query that is already built.

        Args:
            query: The description, the APIs in use and the filters.
            k: How many alternatives for each need.
        """
        return _plan(self.engine, query, k)

    def answer_all(
        self, queries: Iterable[Query | ApirecError], k: int = DEFAULT_K
    ) -> Iterator[Answer | ApirecError]:
        """One answer for each query, in order, faster than one by one.

        Args:
            queries: A bad one gets its error in place of an answer, and an error is passed on.
            k: How many results for each.
        """
        return recommend.recommend_all(self.engine, queries, k)

    def rankings(self, queries: Iterable[Query], k: int) -> Iterator[Ranking]:
        """The rankings behind `answer_all`, by position and without the cost of reasons.

        Args:
            queries: A bad one raises its error.
            k: How many APIs in each ranking.
        """
        return recommend.rankings(self.engine, queries, k)
