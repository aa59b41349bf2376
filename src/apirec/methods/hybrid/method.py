"""`hybrid` from end to end: retrieve, features, ranker, policy."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from apirec.arrays import Arrays, Floats, Mask, largest
from apirec.catalog import Catalog
from apirec.methods.base import Method, Ranking, Request
from apirec.methods.hybrid import policy
from apirec.methods.hybrid.explain import Explanation
from apirec.methods.hybrid.features import features
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.index import EncodedText, Index
from apirec.methods.hybrid.ranker import Ranker
from apirec.methods.hybrid.retrieve import retrieve
from apirec.methods.hybrid.settings import HybridSettings
from apirec.methods.hybrid.spelling import Speller
from apirec.text.encoder import Encoder
from apirec.text.vectors import SCALE


class Hybrid(Method[HybridSettings]):
    settings_type = HybridSettings
    version = 4
    calibrated = True
    shapes = frozenset({"text", "uses"})
    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "candidates": (24, 48, 96),
        "practice_apps": (0, 2000, 4000, 8000),
    }

    def __init__(
        self, catalog: Catalog, settings: HybridSettings, arrays: Arrays, encoder: Encoder | None
    ) -> None:
        super().__init__(catalog, settings, arrays, encoder)
        self.index = Index(catalog, arrays, encoder)
        self.history = History(arrays, self.index)
        self._ranker = Ranker(arrays)
        self._speller = Speller(arrays, self.index.terms.columns, encoder)

    @classmethod
    def fit(
        cls, catalog: Catalog, settings: HybridSettings, seed: int, encoder: Encoder | None
    ) -> Arrays:
        from apirec.methods.hybrid.training import Training

        return Training(catalog, settings, seed, encoder).run()

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        texts = iter(self.index.encode([self._speller.mend(r.text) for r in requests if r.text]))
        return [
            self._rank(request, next(texts) if request.text else None, mask, k)
            for request, mask in zip(requests, allowed, strict=True)
        ]

    def _rank(self, request: Request, text: EncodedText | None, allowed: Mask, k: int) -> Ranking:
        index, history = self.index, self.history
        found = retrieve(index, history, self.arrays["weights.content"], request, text)
        bonus = policy.tag_bonus(self.catalog, request)
        priority = found.score if bonus is None else found.score + 100 * bonus
        apis = largest(np.where(allowed, priority, -1), max(k, self.settings.candidates))
        apis = apis[allowed[apis]]

        rows = features(index, history, found, apis, self.settings.without)
        scores = self._ranker.probabilities(found, apis, rows)

        if bonus is None:
            confident = policy.confident(self.arrays, index, found, allowed)
        else:
            scores, confident = policy.tagged_first(scores, bonus[apis]), bool(bonus[apis].any())
        explain = Explanation(index, history, request, found)
        return Ranking(*self.best_among(apis, scores, k), explain, confident)

    @cached_property
    def api_vectors(self) -> Floats | None:
        if self.encoder is None:
            return None
        return self.index.vectors[self.index.passage_starts[:-1]] / np.float32(SCALE)
