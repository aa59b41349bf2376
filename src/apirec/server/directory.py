"""Browsing a model's catalog: a summary, one API's details, and name completion."""

from bisect import bisect_left

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from apirec.recommender import Recommender
from apirec.server.facets import Facets
from apirec.server.schemas import CatalogSummary, Completion, FiltersRequest
from apirec.text.names import name_key, without_api_suffix
from apirec.text.words import WORD

_WORDS_INDEXED = 6
_TYPO_LIKENESS = 0.7


class Directory:
    def __init__(self, model: Recommender, starter: bool) -> None:
        self._catalog = catalog = model.catalog
        self._engine = model.engine
        self._facets = Facets(model.engine.filters, len(catalog.apis))
        self.summary = _summarise(model, self._facets, starter)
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

    def filter_counts(self, request: FiltersRequest) -> dict[str, dict[str, int]]:
        """How many APIs each value would leave, given the filters on the other keys."""
        possible = np.ones(len(self._catalog.apis), bool)
        possible[[self._catalog.find_api(name) for name in request.exclude]] = False
        for constraint in request.constraints:
            possible &= ~self._engine.constraints.check(constraint).fails
        counts = {}
        for key in self._facets.keys:
            others = {
                k: values for k, values in request.where.items() if name_key(k) != name_key(key)
            }
            allowed = self._engine.filters.allowed(request.model_copy(update={"where": others}))
            counts[key] = self._facets.counts(key, allowed & possible)
        return counts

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
        near = not len(order)
        return [self._completion(api, name, key, near) for api, name in matched.items()]

    def _near_misses(self, key: str, k: int) -> list[int]:
        close = process.extract(
            key, self._keys, scorer=OSA.normalized_similarity, limit=k, score_cutoff=_TYPO_LIKENESS
        )
        return [entry for _, _, entry in close]

    def _completion(self, index: int, matched: str, key: str, near: bool) -> Completion:
        api = self._catalog.apis[index]
        exact = key in (name_key(matched), name_key(without_api_suffix(matched)))
        return Completion(
            match="exact" if exact else "near" if near else "start",
            id=api.id,
            name=api.title,
            description=api.description,
            alias=None if matched == api.title or key in name_key(api.title) else matched,
            deprecated=api.deprecated,
        )


def _summarise(model: Recommender, facets: Facets, starter: bool) -> CatalogSummary:
    catalog, examples = model.catalog, int(model.examples.sum())
    return CatalogSummary(
        starter=starter,
        method=model.method_name,
        plans=model.method.reads_text,
        llm=model.engine.llm is not None,
        apis=len(catalog.apis),
        deprecated=sum(api.deprecated for api in catalog.apis),
        resources=sum(api.resource for api in catalog.apis),
        operations=model.engine.operations.index.size,
        apps=len(catalog.apps) - examples,
        examples=examples,
        filters={key: facets.counts(key, np.ones(len(catalog.apis), bool)) for key in facets.keys},
    )
