"""Array types, and sparse matrices as the plain arrays that a model stores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type Arrays = dict[str, NDArray[Any]]
type Sparse = sparse.csr_array


def pack_sparse(name: str, matrix: Sparse) -> Arrays:
    return {
        f"{name}.data": matrix.data,
        f"{name}.indices": matrix.indices,
        f"{name}.indptr": matrix.indptr,
        f"{name}.shape": np.array(matrix.shape),
    }


def unpack_sparse(name: str, arrays: Mapping[str, NDArray[Any]]) -> Sparse:
    parts = tuple(arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
    return sparse.csr_array(parts, shape=tuple(arrays[f"{name}.shape"]))


def pack_lines(lines: list[str]) -> NDArray[np.uint8]:
    """Strings without line breaks as bytes; NumPy's own strings pad each to the longest."""
    return np.frombuffer("".join(f"{line}\n" for line in lines).encode(), np.uint8)


def unpack_lines(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]


def row(matrix: Sparse, index: int) -> Indices:
    """The columns set in one row, without the cost of SciPy's indexing."""
    columns: Indices = matrix.indices[matrix.indptr[index] : matrix.indptr[index + 1]]
    return columns


def largest(values: Floats, k: int) -> Indices:
    """Positions of the k largest values, best first; the earlier position wins a tie."""
    if k >= len(values):
        return np.argsort(-values, kind="stable")
    chosen: Indices = (values >= np.partition(values, -k)[-k]).nonzero()[0]
    return chosen.take((-values[chosen]).argsort(kind="stable")[:k])
