"""Texts as sparse rows of term counts."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from apirec.arrays import Sparse


class Vocabulary:
    """A fixed list of terms; others are ignored."""

    def __init__(self, terms: list[str]) -> None:
        self.terms = terms
        self.index = {term: column for column, term in enumerate(terms)}

    @classmethod
    def learn(cls, documents: Iterable[Sequence[str]]) -> tuple[Vocabulary, Sparse]:
        """The vocabulary of these documents, and their counts."""
        index: dict[str, int] = {}
        counts = _count([index.setdefault(term, len(index)) for term in doc] for doc in documents)
        counts.resize(counts.shape[0], len(index))
        return cls(list(index)), counts

    def count(self, documents: Iterable[Sequence[str]]) -> Sparse:
        index = self.index
        counts = _count([index[term] for term in doc if term in index] for doc in documents)
        counts.resize(counts.shape[0], len(index))
        return counts


def _count(documents: Iterable[list[int]]) -> Sparse:
    columns, values, starts = array("i"), array("f"), array("i", [0])
    for document in documents:
        counted = Counter(sorted(document))
        columns.extend(counted)
        values.extend(counted.values())
        starts.append(len(columns))
    indices = np.array(columns)
    shape = (len(starts) - 1, indices.max(initial=-1) + 1)
    return sparse.csr_array((np.array(values), indices, np.array(starts)), shape=shape)
