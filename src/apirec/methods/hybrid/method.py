"""`hybrid`: from signals to scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from apirec.arrays import Arrays, Floats, Mask
from apirec.catalog import Catalog
from apirec.methods.base import Method, Ranking, Request
from apirec.methods.hybrid import ranker
from apirec.methods.hybrid.examples import Examples
from apirec.methods.hybrid.explain import Findings
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.kinds import Kinds
from apirec.methods.hybrid.picks import top
from apirec.methods.hybrid.settings import HybridSettings
from apirec.methods.hybrid.signals import SHAPES, Signals, measure_all, shape_of
from apirec.methods.hybrid.spelling import Speller
from apirec.methods.hybrid.vectors import SCALE
from apirec.text.encoder import Encoder

_EXERCISES_FOR_HALF_TRUST = 100


class Hybrid(Method[HybridSettings]):
    settings_type = HybridSettings
    version = 2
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
        self._examples = Examples(catalog, arrays)
        self._history = History(arrays, self._examples)
        self._kinds = Kinds(catalog)
        self._speller = encoder and Speller(arrays, self._examples.terms.word_index, encoder)

    @classmethod
    def fit(
        cls, catalog: Catalog, settings: HybridSettings, seed: int, encoder: Encoder | None
    ) -> Arrays:
        from apirec.methods.hybrid import training

        return training.fit(catalog, settings, seed, encoder)

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        if speller := self._speller:
            requests = [replace(request, text=speller.mend(request.text)) for request in requests]
        encode = partial(self.encoder.encode, role="query") if self.encoder else lambda texts: None
        groups = measure_all(self._examples, self._history, requests, encode, self.settings.without)
        rankings: dict[int, Ranking] = {}
        for places, signals in groups:
            masks = np.array([allowed[place] for place in places])
            practised = self.arrays["practised"][SHAPES.index(shape_of(requests[places[0]]))]
            scores = self._scores(signals, masks, practised)
            for index, place in enumerate(places):
                found = Findings(self._examples, requests[place], signals, index)
                rankings[place] = self._ranking(found, scores[index], masks[index], k)
        return [rankings[place] for place in range(len(requests))]

    @cached_property
    def api_vectors(self) -> Floats | None:
        if self.encoder is None:
            return None
        return self._examples.vectors[: len(self.catalog.apis)] / np.float32(SCALE)

    def _ranking(self, found: Findings, scores: Floats, allowed: Mask, k: int) -> Ranking:
        if kind := self._kinds.asked_for(found.request):
            scores, fits = self._kinds.favour(kind, scores), bool(allowed[kind].any())
        else:
            fits = found.fits(allowed)
        return Ranking(*self.best(scores, allowed, k), found.evidence, fits)

    def _scores(self, signals: Signals, allowed: Mask, practised: int) -> Floats:
        """The blend, mixed with the ranker as far as that has practised this shape of query."""
        # With no history most of the blend is silent; a clear match should still score about 0.5.
        scores = _as_chance(signals.blend * (1 + 4 * (1 - self._history.maturity) ** 4))
        if practised:
            trust = 1 / (1 + (_EXERCISES_FOR_HALF_TRUST / practised) ** 1.5)
            candidates = top(np.where(allowed, signals.promise, -np.inf), self.settings.candidates)
            chances = ranker.predict(self.arrays, signals.features(candidates))
            scores *= 1 - trust
            scores[np.arange(len(scores))[:, None], candidates] += trust * chances
        return np.maximum(scores, self._least(signals)) if signals.neighbours else scores

    def _least(self, signals: Signals) -> Floats:
        """A least score for a rarely used API whose own text fits better than the apps do.

        History cannot speak for it: all that the ranker has seen is that such APIs are not chosen.
        """
        found = signals.of_pairs
        lead = found["own"] - np.maximum(signals.of_queries["best_app"], 0.45)[:, None]
        # The more apps have passed it over, the clearer its lead must be.
        needed = float(np.interp(np.log10(1 + len(self.catalog.apps)), (2.5, 3.5), (-0.05, 0.1)))
        clearly = 1 / (1 + np.exp(20 * (needed - lead)))
        least: Floats = 0.6 * self._obscurity * clearly * np.square(found["match"]) * found["match"]
        return least

    @cached_property
    def _obscurity(self) -> Floats:
        described = np.array([bool(api.description or api.operations) for api in self.catalog.apis])
        obscurity: Floats = (
            self._history.maturity * described / (1 + (self._history.usage / 5) ** 2)
        )
        return obscurity


def _as_chance(blend: Floats) -> Floats:
    """Into (0, 1) in the same order: close to the blend while that is small and positive."""
    positive = (blend + np.sqrt(blend * blend + 1e-4)) / 2
    chance: Floats = -np.expm1(-positive).astype(np.float64)
    return chance
