"""How often two APIs are used by the same app."""

import numpy as np
from scipy import sparse

from apirec.arrays import Sparse

MAX_APIS_PER_APP = 100
"""A longer list is an inventory: it says little about any pair, and costs its square."""


def co_use(links: Sparse) -> Sparse:
    """APIs by APIs: the number of apps that use both, with an empty diagonal.

    Args:
        links: Apps by APIs, 1 where the app uses the API.
    """
    links = links[np.diff(links.indptr) <= MAX_APIS_PER_APP]
    counts = (links.T @ links).tocsr()
    return counts - sparse.diags_array(counts.diagonal())
