"""Sparse rows without SciPy's per-call cost, which would be most of a single query's time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from apirec.arrays import Floats, Indices, Mask, Sparse

T = TypeVar("T", bound=np.generic)

_GROUP = 32


@dataclass(slots=True)
class Picks:
    """Weighted choices (of terms, examples or APIs) by `owners` queries, sorted by owner."""

    owner: Indices
    index: Indices
    weight: Floats
    owners: int

    @classmethod
    def counted(cls, rows: Sequence[Iterable[int]]) -> Picks:
        triples = [(o, *pair) for o, row in enumerate(rows) for pair in Counter(row).items()]
        owner, index, count = np.array(triples, np.intp).reshape(-1, 3).T
        return cls(owner, index, count.astype(np.float32), len(rows))

    @classmethod
    def each(cls, index: Indices) -> Picks:
        """One pick for each owner."""
        return cls(np.arange(len(index)), index, np.ones(len(index), np.float32), len(index))

    @classmethod
    def table(cls, index: Indices, weight: Floats) -> Picks:
        """From two arrays with a row for each owner."""
        owner = np.arange(len(index)).repeat(index.shape[1])
        return cls(owner, index.ravel(), weight.ravel(), len(index))

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.owner, minlength=self.owners)

    def weighted(self, weight: Floats) -> Picks:
        return Picks(self.owner, self.index, weight, self.owners)

    def unweighted(self) -> Picks:
        return self.weighted(np.ones(len(self.index), np.float32))

    def only(self, kept: Mask) -> Picks:
        return Picks(self.owner[kept], self.index[kept], self.weight[kept], self.owners)

    def follow(self, matrix: Sparse) -> Picks:
        """The entries of the picked rows of `matrix`, each times its pick's weight."""
        ends = matrix.indptr[self.index + 1]
        lengths = ends - matrix.indptr[self.index]
        entries = (ends - lengths.cumsum()).repeat(lengths)
        entries += np.arange(len(entries))
        weight = self.weight.repeat(lengths) * matrix.data.take(entries)
        return Picks(self.owner.repeat(lengths), matrix.indices.take(entries), weight, self.owners)

    def through(self, matrix: Sparse) -> Floats:
        """The product with `matrix`, as a dense row for each owner."""
        return self.follow(matrix).sums(matrix.shape[1])

    def sums(self, width: int) -> Floats:
        return self._dense(np.add, width)

    def maxima(self, width: int) -> Floats:
        return self._dense(np.maximum, width)

    def _dense(self, combine: np.ufunc, width: int) -> Floats:
        cells = np.zeros(self.owners * width, np.float32)
        combine.at(cells, self.owner * width + self.index, self.weight.astype(np.float32))
        return cells.reshape(self.owners, width)

    def matrix(self, width: int) -> Sparse:
        starts = self.owner.searchsorted(np.arange(self.owners + 1)).astype(np.int32)
        parts = self.weight.astype(np.float32), self.index.astype(np.int32), starts
        return sparse.csr_array(parts, (self.owners, width))


def top(values: Floats, k: int) -> Indices:
    """For each row, the columns of its k largest values, best first."""
    k = min(k, values.shape[1])
    groups = values.shape[1] // _GROUP
    if groups > 8 * k:
        # The best k values lie in the k groups with the best maxima, which one fast pass finds.
        maxima = values[:, : groups * _GROUP].reshape(-1, _GROUP, groups).max(axis=1)
        members = top(maxima, k)[:, :, None] + groups * np.arange(_GROUP)
        ungrouped = np.tile(np.arange(groups * _GROUP, values.shape[1]), (len(values), 1))
        columns = np.sort(np.hstack([members.reshape(len(values), -1), ungrouped]), axis=1)
        return take(columns, top(take(values, columns), k))
    columns = np.argpartition(values, -k, axis=1)[:, -k:]
    columns.sort(axis=1)
    return take(columns, np.argsort(-take(values, columns), axis=1, kind="stable"))


def take(values: NDArray[T], columns: Indices) -> NDArray[T]:
    """For each row, the values in that row's columns."""
    return values[np.arange(len(values))[:, None], columns]
