"""The values that a query can filter on, and how many APIs have each."""

import numpy as np
from scipy import sparse

from apirec.arrays import Mask
from apirec.filters import Filters

_KEYS = 30
_VALUES = 500


class Facets:
    """The commonest values of the commonest keys, with the tags first."""

    def __init__(self, filters: Filters, size: int) -> None:
        menus = {key: values for key, values in filters.menus().items() if values}
        keys = sorted(menus, key=lambda key: (key != "tag", -sum(map(len, menus[key].values()))))
        self._tables: dict[str, tuple[list[str], sparse.csr_array]] = {}
        for key in keys[:_KEYS]:
            values, apis = zip(*menus[key].items(), strict=True)
            starts = np.cumsum([0, *map(len, apis)])
            entries = (np.ones(starts[-1], np.int32), np.concatenate(apis), starts)
            self._tables[key] = list(values), sparse.csr_array(entries, (len(values), size))

    @property
    def keys(self) -> list[str]:
        return list(self._tables)

    def counts(self, key: str, allowed: Mask) -> dict[str, int]:
        """How many of the allowed APIs have each value, commonest first and without zeros."""
        values, apis_by_value = self._tables[key]
        counts = apis_by_value @ allowed
        commonest = np.argsort(-counts, kind="stable")[:_VALUES].tolist()
        return {values[row]: int(counts[row]) for row in commonest if counts[row]}
