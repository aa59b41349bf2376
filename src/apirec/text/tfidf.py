"""TF-IDF weights for rows of term counts."""

import numpy as np
from scipy import sparse

from apirec.arrays import Floats, Sparse


def inverse_document_frequency(counts: Sparse) -> Floats:
    """The weight of each term, from documents by terms."""
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf: Floats = np.log((counts.shape[0] + 1) / np.maximum(frequency, 1))
    return idf


def tf_idf(counts: Sparse, idf: Floats | None = None) -> Sparse:
    """Each row with sublinear term frequency, scaled to unit length.

    Args:
        counts: Documents by terms.
        idf: The weight of each term. By default it is taken from `counts`.
    """
    idf = inverse_document_frequency(counts) if idf is None else idf
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    return unit_rows(sparse.csr_array((weights, counts.indices, counts.indptr), shape=counts.shape))


def unit_rows(matrix: Sparse) -> Sparse:
    """The matrix with each row that is not empty scaled to length 1."""
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return (sparse.diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix).tocsr()
