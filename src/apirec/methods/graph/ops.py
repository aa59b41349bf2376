"""The operations that training spends its time in, each several times faster than the stock one.

Sparse products go through `embedding_bag`, whose CPU kernel beats `torch.sparse.mm` tenfold.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from apirec.arrays import Indices, Sparse
from apirec.methods.graph.sampling import link_apps

_WINDOWS = 1 << 18


@dataclass(frozen=True)
class Symmetric:
    """A sparse matrix whose transpose has the same pattern, so backward reuses its indices."""

    starts: Tensor
    rows: Tensor
    columns: Tensor
    values: Tensor
    transposed_values: Tensor

    @classmethod
    def laplacian(cls, links: Sparse, device: torch.device, self_loops: bool = False) -> Self:
        """Eq. 9, over the apps and then the APIs."""
        adjacency = sparse.block_array([[None, links], [links.T, None]], format="csr")
        if self_loops:
            adjacency += sparse.eye_array(adjacency.shape[0])
        degrees = np.diff(adjacency.indptr).astype(np.float32)
        rows, columns = link_apps(adjacency), adjacency.indices
        values = torch.as_tensor(1 / np.sqrt(degrees[rows] * degrees[columns]), device=device)
        starts = _long(adjacency.indptr, device)
        return cls(starts, _long(rows, device), _long(columns, device), values, values)

    def scale_columns(self, scale: Tensor) -> Self:
        return replace(
            self,
            values=self.values * scale.index_select(0, self.columns),
            transposed_values=self.transposed_values * scale.index_select(0, self.rows),
        )

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _apply(_Product, dense, self)


class Dropout:
    """Dropout whose masks are windows on one long random draw, which is far cheaper."""

    def __init__(
        self, rate: float, size: int, rng: np.random.Generator, device: torch.device
    ) -> None:
        self._rate, self._rng = rate, rng
        kept = rng.random(size + _WINDOWS if rate else 0, np.float32) >= rate
        self._draw = torch.as_tensor(kept / np.float32(1 - rate), device=device)

    def __bool__(self) -> bool:
        return self._rate > 0

    def mask(self, *shape: int) -> Tensor:
        start = int(self._rng.integers(_WINDOWS))
        return self._draw[start : start + int(np.prod(shape))].view(shape)


def unit_rows(matrix: Tensor) -> Tensor:
    """Each row divided by its length."""
    return _apply(_UnitRows, matrix)


def pair_products(table: Tensor, left: Indices, right: Indices) -> Tensor:
    """The inner products of pairs of rows, without gathering two vectors for every pair."""
    keys = left.astype(np.int64) * len(table) + right
    distinct, position = np.unique(keys.ravel(), return_inverse=True)
    products = _apply(_PairProducts, table, *np.divmod(distinct, len(table)))
    return products.index_select(0, _long(position, table.device)).view(keys.shape)


def take_rows(table: Tensor, rows: Indices) -> Tensor:
    return table.index_select(0, _long(rows.ravel(), table.device)).view(*rows.shape, -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, dense: Tensor, matrix: Symmetric) -> Tensor:
        context.matrix = matrix
        return _product(matrix.starts, matrix.columns, matrix.values, dense)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        matrix = context.matrix
        return _product(matrix.starts, matrix.columns, matrix.transposed_values, gradients[0]), None


class _UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Tensor) -> Tensor:
        scale = torch.linalg.vector_norm(matrix, dim=1, keepdim=True).clamp_(1e-12).reciprocal_()
        units: Tensor = matrix * scale
        context.save_for_backward(units, scale)
        return units

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        units, scale = context.saved_tensors
        along = (gradients[0] * units).sum(1, keepdim=True)
        return torch.addcmul(gradients[0], units, along, value=-1).mul_(scale)


class _PairProducts(torch.autograd.Function):
    """The autograd function behind `pair_products`. Pairs must be distinct and sorted."""

    @staticmethod
    def forward(context: Any, table: Tensor, left: Indices, right: Indices) -> Tensor:
        context.save_for_backward(table)
        context.pairs = left, right
        size = len(table)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            pattern = torch.sparse_csr_tensor(
                _starts(left, table),
                _long(right, table.device),
                table.new_zeros(len(left)),
                (size, size),
                check_invariants=False,
            )
        products: Tensor = torch.sparse.sampled_addmm(pattern, table, table.T).values()
        return products

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (table,) = context.saved_tensors
        left, right = context.pairs
        rows, columns = np.concatenate([left, right]), np.concatenate([right, left])
        order = np.sort(rows * len(rows) + np.arange(len(rows))) % len(rows)  # a stable argsort
        weights = gradients[0].index_select(0, _long(order % len(left), table.device))
        columns_in_order = _long(columns[order], table.device)
        return _product(_starts(rows, table), columns_in_order, weights, table), None, None


def _product(starts: Tensor, columns: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    return functional.embedding_bag(
        columns,
        dense.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=values,
        include_last_offset=True,
    )


def _starts(rows: Indices, table: Tensor) -> Tensor:
    return _long(np.bincount(rows + 1, minlength=len(table) + 1).cumsum(), table.device)


def _long(indices: Indices, device: torch.device) -> Tensor:
    return torch.as_tensor(indices, dtype=torch.int64, device=device)


def _apply(function: type[torch.autograd.Function], *arguments: object) -> Tensor:
    return cast(Tensor, cast(Any, function).apply(*arguments))
