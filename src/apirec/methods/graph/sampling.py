"""Random draws from the links: training triples and a validation set."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from apirec.arrays import Indices, Sparse


@dataclass(frozen=True)
class Batch:
    """Triples of eq. 12, a row for each link."""

    apps: Indices
    apis: Indices
    """The API that the app uses, then some that it does not."""


def link_apps(links: Sparse) -> Indices:
    """The app of each link, as `links.indices` is its API."""
    return np.repeat(np.arange(links.shape[0]), np.diff(links.indptr))


class Triples:
    def __init__(self, links: Sparse) -> None:
        self._links = links
        self._apps = link_apps(links)
        self._unused = links.shape[1] - np.diff(links.indptr)
        # An app that uses every API prefers none to another.
        self._usable = np.flatnonzero(self._unused[self._apps])
        unused_before = links.indices - (np.arange(links.nnz) - links.indptr[self._apps])
        self._keys = self._apps * links.shape[1] + unused_before

    def __len__(self) -> int:
        return len(self._usable)

    def epoch(self, size: int, negatives: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Every link once, shuffled, with fresh negatives."""
        apps = self._apps[self._usable]
        unused = self._draw_unused(apps[:, None], negatives, rng)
        apis = np.column_stack([self._links.indices[self._usable], unused])
        order = rng.permutation(len(apps))
        for start in range(0, len(order), size):
            chosen = order[start : start + size]
            yield Batch(apps[chosen], apis[chosen])

    def _draw_unused(self, apps: Indices, count: int, rng: np.random.Generator) -> Indices:
        """Draw APIs that an app does not use: its nth is n plus the used ones before it."""
        nth = rng.integers(self._unused[apps], size=(len(apps), count))
        passed = np.searchsorted(self._keys, apps * self._links.shape[1] + nth, side="right")
        drawn: Indices = nth + passed - self._links.indptr[apps]
        return drawn


def hold_out(links: Sparse, count: int, rng: np.random.Generator) -> tuple[Sparse, Sparse]:
    """The links kept, and up to `count` held out. Every app keeps at least one."""
    apps, degrees = link_apps(links), np.diff(links.indptr)
    spare = np.ones(links.nnz, bool)
    spare[links.indptr[:-1][degrees > 0] + rng.integers(degrees[degrees > 0])] = False
    held = np.zeros(links.nnz, bool)
    held[rng.permutation(np.flatnonzero(spare))[:count]] = True
    kept, hidden = (
        sparse.csr_array((links.data[part], (apps[part], links.indices[part])), shape=links.shape)
        for part in (~held, held)
    )
    return kept, hidden
