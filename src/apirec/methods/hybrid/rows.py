"""Rows of a sparse matrix without SciPy's cost per call, which would be most of a query's time."""

from typing import NamedTuple

import numpy as np

from apirec.arrays import Floats, Indices, Sparse


class Rows(NamedTuple):
    """The entries of some rows, one row after another."""

    columns: Indices
    values: Floats
    lengths: Indices
    width: int

    @classmethod
    def of(cls, matrix: Sparse, rows: Indices) -> Rows:
        if len(rows) == 1:
            start, end = matrix.indptr[rows[0] : rows[0] + 2].tolist()
            columns = matrix.indices[start:end].astype(np.intp)
            return cls(columns, matrix.data[start:end], np.array([end - start]), matrix.shape[1])
        ends = matrix.indptr[1:].take(rows)
        lengths = ends - matrix.indptr.take(rows)
        entries = (ends - lengths.cumsum()).repeat(lengths)
        entries += np.arange(len(entries))
        columns = matrix.indices.take(entries).astype(np.intp)
        return cls(columns, matrix.data.take(entries), lengths, matrix.shape[1])

    def sum(self, weights: Floats | None = None) -> Floats:
        """The dense sum of the rows, each times its weight."""
        values = self.values if weights is None else self.values * weights.repeat(self.lengths)
        return np.bincount(self.columns, values, self.width).astype(np.float64, copy=False)

    def max(self) -> Floats:
        """The largest entry of each column, and at least zero."""
        largest = np.zeros(self.width, self.values.dtype)
        np.maximum.at(largest, self.columns, self.values)
        return largest
