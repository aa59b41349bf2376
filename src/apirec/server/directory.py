"""Browsing a model's catalog: a summary, one API's details, and name completion."""

from bisect import bisect_left
from collections import Counter

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from apirec.recommender import Recommender
from apirec.server.schemas import CatalogSummary, Completion
from apirec.text.names import name_key
from apirec.text.words import WORD

_FILTER_KEYS = 30
_FILTER_VALUES = 500
_WORDS_INDEXED = 6
_TYPO_LIKENESS = 0.7


class Directory:
    def __init__(self, model: Recommender, starter: bool) -> None:
        self._catalog = catalog = model.catalog
        self.summary = _summarise(model, starter)
        # A name is filed under each of its words, so that "maps" finds Google Maps.
        entries = sorted(
            (name_key(name[start:]), start > 0, index, name)
            for index, api in enumerate(catalog.apis)
            for name in {api.title, *api.aliases}
            for start in {0, *[word.start() for word in WORD.finditer(name)][:_WORDS_INDEXED]}
        )
        self._keys, inner, self._apis, self._names = zip(*entries, strict=True)
        self._inner = np.array(inner)
        self._lengths = np.array([len(key) for key in self._keys])
        self._usage = catalog.usage[list(self._apis)]

    def complete(self, typed: str, k: int) -> list[Completion]:
        """The exact name, names that start so, names with a word that does; else near misses."""
        key = name_key(typed)
        if typed.strip() and not key:
            return []
        span = slice(bisect_left(self._keys, key), bisect_left(self._keys, key + "\U0010ffff"))
        lengths = self._lengths[span]
        order = np.lexsort((lengths, -self._usage[span], lengths > len(key), self._inner[span]))
        entries = (span.start + order).tolist() or self._near_misses(key, k)
        matched: dict[int, str] = {}
        for entry in entries:
            matched.setdefault(self._apis[entry], self._names[entry])
            if len(matched) == k:
                break
        return [self._completion(api, name, key) for api, name in matched.items()]

    def _near_misses(self, key: str, k: int) -> list[int]:
        close = process.extract(
            key, self._keys, scorer=OSA.normalized_similarity, limit=k, score_cutoff=_TYPO_LIKENESS
        )
        return [entry for _, _, entry in close]

    def _completion(self, index: int, matched: str, key: str) -> Completion:
        api = self._catalog.apis[index]
        return Completion(
            id=api.id,
            name=api.title,
            description=api.description,
            alias=None if matched == api.title or key in name_key(api.title) else matched,
            deprecated=api.deprecated,
        )


def _summarise(model: Recommender, starter: bool) -> CatalogSummary:
    filters = {}
    for key, values in model.engine.filters.choices.items():
        counts: Counter[str] = Counter()
        for value, apis in values.items():
            counts.update(dict.fromkeys(value.split(", "), len(apis)))
        if counts:
            filters[key] = counts
    commonest = sorted(filters, key=lambda key: (key != "tag", -filters[key].total()))
    catalog, examples = model.catalog, int(model.examples.sum())
    return CatalogSummary(
        starter=starter,
        method=model.method_name,
        apis=len(catalog.apis),
        deprecated=sum(api.deprecated for api in catalog.apis),
        resources=sum(api.resource for api in catalog.apis),
        apps=len(catalog.apps) - examples,
        examples=examples,
        filters={
            key: dict(filters[key].most_common(_FILTER_VALUES)) for key in commonest[:_FILTER_KEYS]
        },
    )
