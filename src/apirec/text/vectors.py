"""The encoder's vectors as 8-bit integers, and an exact scan over them."""

import os
from concurrent.futures import ThreadPoolExecutor

import numkong
import numpy as np
from numpy.typing import NDArray

from apirec.arrays import Floats

type Vectors = NDArray[np.int8]

SCALE = 400
"""The length of a stored vector. Integer products are exact, and take a quarter of the bytes."""

_SHARD = 60_000  # enough work to be worth a thread
_BLOCK = 4096
_COMMON_DIRECTION = 0.2  # the cosine of unrelated texts above which an encoder is centred


class Scan:
    def __init__(self, vectors: Vectors) -> None:
        self._count = len(vectors)
        self._shards = {
            start: numkong.dots_pack(vectors[start : start + _SHARD], dtype="int8")
            for start in range(0, len(vectors), _SHARD)
        }

    def cosines(self, queries: Vectors) -> Floats:
        """The cosine of a query, or of each in a row of queries, with each vector."""
        rows = np.atleast_2d(queries)
        cosines = np.empty((len(rows), self._count), np.float32)

        def fill(start: int) -> None:
            dots = np.asarray(numkong.dots_packed(rows, self._shards[start]))
            np.multiply(dots, 1 / SCALE**2, cosines[:, start : start + _SHARD], dtype=np.float32)

        if len(self._shards) == 1:
            fill(0)
        else:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(fill, self._shards))
        return cosines if queries.ndim == 2 else cosines[0]


def common_direction(unrelated: Floats) -> Floats:
    """What to subtract from an encoder's vectors so that unrelated texts have a cosine near 0.

    Some encoders, such as E5, give any two texts 0.7 or more (Mu and Viswanath, 2018).
    """
    mean: Floats = unrelated.mean(axis=0, dtype=np.float32)
    return mean if mean @ mean > _COMMON_DIRECTION else np.zeros_like(mean)


def quantise(vectors: Floats, centre: Floats) -> Vectors:
    """The vectors less `centre`, as integers. A zero vector stays zero."""
    quantised = np.empty(vectors.shape, np.int8)
    for start in range(0, len(vectors), _BLOCK):
        # Through half precision, so that a cached vector and a fresh one come out the same.
        block = vectors[start : start + _BLOCK].astype(np.float16) - centre
        block *= SCALE / (np.sqrt(np.square(block).sum(axis=1, keepdims=True)) + 1e-9)
        quantised[start : start + _BLOCK] = np.rint(block).clip(-127, 127)
    return quantised
