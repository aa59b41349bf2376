"""Learning from logged tasks, as a second catalog: its items are operations, its apps the tasks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from apirec.arrays import Arrays, Indices, Mask
from apirec.catalog import Api, App, Catalog
from apirec.methods import DEFAULT_METHOD, find_method
from apirec.methods.base import Method, Request, Settings
from apirec.operations.index import OperationIndex, as_api
from apirec.text.encoder import NO_ENCODER, Encoder
from apirec.text.vector_cache import encode_cached
from apirec.text.vectors import Scan

PREFIX = "history."

_DEPTH = 25
# The cosine with the closest logged task at which history counts for half, and how fast that rises.
_HALF_TRUST, _TRUST_SLOPE = 0.55, 15
_MAX_TRUST = 0.98  # so that an operation that was never called can still be found


def logged_tasks(
    catalog: Catalog, positions: Mapping[tuple[str, str], int]
) -> Iterator[tuple[App, list[int]]]:
    """The apps that name their calls, with the positions of those that the catalog still has."""
    for app in catalog.apps:
        called = [positions[call] for call in app.called_operations if call in positions]
        if called and app.text:
            yield app, called


def fit(index: OperationIndex, encoder: Encoder | None, seed: int) -> Arrays:
    """The arrays of a `History`, or none if no task was logged."""
    positions = {(index.api(at).id, id_): at for at, id_ in enumerate(index.ids)}
    if not (tasks := list(logged_tasks(index.catalog, positions))):
        return {}
    called = np.unique([position for _, calls in tasks for position in calls])
    apps = [
        App(id=app.id, description=app.text, apis=tuple(map(str, calls)), created=app.created)
        for app, calls in tasks
    ]
    kind, second = find_method(DEFAULT_METHOD), Catalog.trusted(_items(index, called), apps)
    texts = [app.text for app in apps]
    arrays = {
        f"method.{k}": v for k, v in kind.fit(second, _settings(encoder), seed, encoder).items()
    }
    arrays |= {
        "version": np.array(kind.version),
        "called": called,
        "links": np.stack(second.links.nonzero()).astype(np.int32),
        "tasks": index.quantise(
            encode_cached(encoder, texts, "query") if encoder else np.zeros((len(texts), 1))
        ),
    }
    return {PREFIX + name: array for name, array in arrays.items()}


def is_current(arrays: Arrays) -> bool:
    """False if the method that was fitted has changed since."""
    version = arrays.get(f"{PREFIX}version")
    return version is None or int(version) == find_method(DEFAULT_METHOD).version


class History:
    """The default method, fitted to the operations that logged tasks called."""

    def __init__(self, index: OperationIndex, encoder: Encoder | None) -> None:
        arrays = _within(index.arrays, PREFIX)
        self._called: Indices = arrays["called"]
        self._tasks, self._encoder = Scan(arrays["tasks"]), encoder
        tasks, items = arrays["links"]
        links = sparse.csr_array((np.ones(len(tasks), np.float32), (tasks, items)))
        self.usage = dict(zip(self._called.tolist(), np.bincount(items).tolist(), strict=True))
        """How many logged tasks called each operation."""
        # Ranking reads no more of the tasks than their links and their number.
        apps = [App(id="task")] * links.shape[0]
        second = Catalog.trusted(_items(index, self._called), apps, links)
        self._method: Method[Any] = find_method(DEFAULT_METHOD)(
            second, _settings(encoder), _within(arrays, "method."), encoder
        )
        self._index = index

    def chances(self, text: str, allowed: Mask) -> tuple[dict[int, float], float]:
        """The chance of each likely operation, and how far to trust these for this text."""
        if not allowed[self._called].any():
            return {}, 0.0
        (ranking,) = self._method.rank([Request(text)], [allowed[self._called]], _DEPTH)
        chances = dict(
            zip(self._called[ranking.apis].tolist(), ranking.scores.tolist(), strict=True)
        )
        if self._encoder is None:
            return chances, 0.75 * ranking.confident
        vector = self._index.quantise(self._encoder.encode([text], "query"))
        closest = self._tasks.cosines(vector).max()
        return chances, _MAX_TRUST * float(expit(_TRUST_SLOPE * (closest - _HALF_TRUST)))


def _items(index: OperationIndex, positions: Iterable[int]) -> list[Api]:
    return [
        as_api(index.api(position), index.record(position), str(position)) for position in positions
    ]


def _settings(encoder: Encoder | None) -> Settings:
    values = {"encoder": encoder.name if encoder else NO_ENCODER}
    return find_method(DEFAULT_METHOD).settings_type.parse(values, DEFAULT_METHOD)


def _within(arrays: Arrays, prefix: str) -> Arrays:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
