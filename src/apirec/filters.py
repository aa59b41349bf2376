"""Which APIs a query may be offered."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from apirec.arrays import Mask
from apirec.catalog import Catalog
from apirec.errors import ApirecError, did_you_mean, quoted
from apirec.query import Scope
from apirec.text.names import name_key

_VALUES_LISTED = 12


class Filters:
    """Masks of APIs, by tag, attribute, deprecation and kind."""

    def __init__(self, catalog: Catalog) -> None:
        self._apis = catalog.apis
        self._current = np.array([not api.deprecated for api in catalog.apis], bool)
        self._callable = np.array([not api.resource for api in catalog.apis], bool)

    def allowed(self, query: Scope) -> Mask:
        """The APIs that pass the query's `where` and its two `include` switches."""
        mask = np.ones(len(self._apis), bool)
        if not query.include_deprecated:
            mask &= self._current
        if not query.include_resources:
            mask &= self._callable
        for key, values in query.where.items():
            if name_key(key) not in self._postings:
                keys = self.choices
                raise ApirecError(
                    f"Cannot filter on {quoted(key)}.{did_you_mean(key, keys)} "
                    f"This catalog's keys: {', '.join(list(keys)[:30])}."
                )
            if values:
                mask &= self.having(key, values)
        return mask

    def having(self, key: str, values: Iterable[str]) -> Mask:
        """The APIs that have any of these values for a key."""
        postings = self._postings[name_key(key)]
        mask = np.zeros(len(self._apis), bool)
        for value in set(map(_value_key, values)):
            mask[postings.get(value, [])] = True
        return mask

    def unknown_value(self, where: Mapping[str, Iterable[str]]) -> str:
        """A sentence on a value that no API has, with a leading space, or nothing."""
        for key, values in where.items():
            postings = self._postings[name_key(key)]
            for value in values:
                if _value_key(value) not in postings:
                    spelt = self.choices.get(key.lower(), postings)
                    hint = did_you_mean(value, spelt)
                    if not hint and 0 < len(spelt) <= _VALUES_LISTED:
                        hint = f" Its values: {', '.join(map(quoted, spelt))}."
                    return f" No API has the {key[:100]} {quoted(value)}.{hint}"
        return ""

    def menus(self) -> dict[str, dict[str, list[int]]]:
        """Like `choices`, with one spelling for all the keys or values that filter alike."""
        keys: dict[str, str] = {}
        menus: dict[str, dict[str, list[int]]] = {}
        seen = set()
        for spelling, values in self.choices.items():
            key = name_key(spelling)
            menu = menus.setdefault(keys.setdefault(key, spelling), {})
            for value in sorted(values, key=lambda value: -len(values[value])):
                for part in value.split(", "):
                    if (identity := (key, _value_key(part))) not in seen:
                        seen.add(identity)
                        menu[part] = sorted(set(self._postings[key][identity[1]]))
        return menus

    @cached_property
    def choices(self) -> dict[str, dict[str, list[int]]]:
        """For each key, its values as the catalog spells them, and the APIs that have each."""
        found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        tags = found["tag"]
        for index, api in enumerate(self._apis):
            for tag in api.tags:
                tags[tag].append(index)
            for key, value in api.attributes.items():
                found[key][value].append(index)
        return {key: dict(values) for key, values in found.items()}

    @cached_property
    def _postings(self) -> dict[str, dict[str, list[int]]]:
        postings: dict[str, dict[str, list[int]]] = {}
        for key, values in self.choices.items():
            merged = postings.setdefault(name_key(key), {})
            for value, apis in values.items():
                # "oauth, api-key" passes a filter on either.
                for part in {_value_key(part) for part in (value, *value.split(", "))}:
                    merged.setdefault(part, []).extend(apis)
        return postings


def _value_key(value: str) -> str:
    # Dots and signs such as "$" tell values apart (1.0 and 10); case and word breaks do not.
    return "".join(value.casefold().replace("-", " ").replace("_", " ").split())
