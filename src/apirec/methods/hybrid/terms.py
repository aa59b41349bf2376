"""The terms of a text: its stems, and its pairs of neighbouring stems."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from apirec.arrays import Arrays, Floats, Indices, Sparse, pack_lines, unpack_lines
from apirec.text.tfidf import inverse_document_frequency
from apirec.text.words import search_stems


class Terms:
    """Stems take the first columns, and the pairs that occur more than once take the rest."""

    def __init__(self, arrays: Arrays) -> None:
        self.columns = {stem: i for i, stem in enumerate(unpack_lines(arrays["terms.stems"]))}
        self.idf = arrays["terms.idf"]
        self._pairs = arrays["terms.pairs"]

    @staticmethod
    def fit(texts: Iterable[str]) -> tuple[Arrays, Sparse]:
        """The arrays of the terms in these texts, and how often each text has each term."""
        columns: dict[str, int] = {}
        rows = [[columns.setdefault(s, len(columns)) for s in search_stems(t)] for t in texts]
        stems = np.fromiter((stem for row in rows for stem in row), np.int64)
        text_of = np.arange(len(rows)).repeat([len(row) for row in rows])
        within = text_of[1:] == text_of[:-1]
        keys, pair_of, counts = np.unique(_pair_keys(stems)[within], False, True, True)
        kept = (counts > 1)[pair_of]
        cells = (
            np.append(text_of, text_of[1:][within][kept]),
            np.append(stems, len(columns) + (counts > 1).cumsum()[pair_of][kept] - 1),
        )
        pairs = np.append(keys[counts > 1], np.iinfo(np.int64).max)  # ends every search
        shape = len(rows), len(columns) + len(pairs)
        entries = np.ones(len(cells[0]), np.float32), tuple(np.array(cells, np.int32))
        matrix = sparse.csr_array(entries, shape)
        idf = inverse_document_frequency(matrix).astype(np.float32)
        arrays = {"terms.stems": pack_lines(list(columns)), "terms.pairs": pairs, "terms.idf": idf}
        return arrays, matrix

    def tf_idf(self, stems: list[str]) -> tuple[Indices, Floats]:
        """A text's known terms in column order, and their weights.

        Unknown stems count towards the length, so that one known word of ten is a weak match.
        """
        known = np.array([self.columns.get(stem, -1) for stem in stems], np.int64)
        keys = _pair_keys(known)
        places = self._pairs.searchsorted(keys)
        terms = np.concatenate([known, places[self._pairs[places] == keys] + len(self.columns)])
        terms.sort()
        unknown = int(terms.searchsorted(0))
        terms = terms[unknown:]
        counts = terms.searchsorted(terms, "right") - np.arange(len(terms))
        first = terms.searchsorted(terms) == np.arange(len(terms))
        terms = terms[first]
        weights = (1 + np.log(counts[first], dtype=np.float32)) * self.idf[terms]
        return terms, weights / (np.sqrt(weights @ weights + unknown * self.idf[-1] ** 2) or 1)


def _pair_keys(stems: Indices) -> Indices:
    return stems[:-1] << 32 | stems[1:]
