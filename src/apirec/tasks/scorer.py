"""The probability that an API meets a need: a small network over the method's scores and more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from apirec.arrays import Arrays, Floats, Indices, largest
from apirec.engine import Engine
from apirec.methods.base import Ranking, Request
from apirec.reading import Phrase, weights
from apirec.text.words import content_words

_DEPTH = 32
_POOLED = 6  # the best APIs, which pass their scores on to their substitutes
_UNRELATED = 0.03  # what history leaves to an API that shares no word with the phrase
_CANDIDATE = 0.01
_USUAL_COSINE = 0.3  # stands in where there are no vectors, or none on a known scale

FEATURES = (
    "score",
    "share of the best score",
    "pooled score",
    "share of the best pooled score",
    "cosine",
    "cosine less the best",
    "first tag",
    "later tag",
    "tag is known",
    "best first tag",
    "no known tag",
    "phrase is its tag",
    "shares a word",
    "best score",
    "named",
    "named by a common word",
    "another is named",
    "probability of a need",
    "doubt of a need",
    "kind of app",
    "whole text",
    "other needs",
    "words",
    "confident",
    "calibrated",
    "has vectors",
)


@dataclass(frozen=True)
class Candidates:
    """The APIs that may meet one need."""

    phrase: Phrase
    ranking: Ranking
    scores: Floats
    """The method's, for every API."""
    apis: Indices
    features: Floats
    """A row for each of `apis`, and a column for each of `FEATURES`."""
    parts: list[str]
    """The further tags that the phrase takes."""

    def probabilities(self, network: Arrays | None = None) -> Floats:
        """For every API, the probability that it meets the need."""
        network = network or weights.load("scorer")
        hidden = np.tanh(self.features @ network["hidden"] + network["hidden_bias"])
        found = np.zeros(len(self.scores), np.float32)
        found[self.apis] = expit(hidden @ network["output"] + network["output_bias"])
        return found


class Scorer:
    """Ranks texts with the engine's method, in one batch, and scores the APIs for a phrase."""

    def __init__(self, engine: Engine, app: int | None = None) -> None:
        self._engine, self._app = engine, app
        self._rankings: dict[str, Ranking] = {}
        self.substitutes: Callable[[int], Floats] = cache(engine.substitutes.of)

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        """Every API is ranked: one that is in use or barred still shows what kind is needed."""
        new = [text for text in dict.fromkeys(texts) if text not in self._rankings]
        everything = [np.ones(len(self._engine.catalog.apis), bool)] * len(new)
        ranked = self._engine.rank(
            [Request(text, app=self._app) for text in new], everything, _DEPTH
        )
        self._rankings.update(zip(new, ranked, strict=True))
        return [self._rankings[text] for text in texts]

    def candidates(self, phrase: Phrase) -> Candidates:
        """The features of the APIs that may meet one of the phrases."""
        engine, (ranking,) = self._engine, self.rank([phrase.text])
        scores = self.scores(ranking)
        related = engine.substitutes.sharing_a_word(phrase.text)
        if engine.has_history:  # its ranking also holds what such apps use for their other needs
            scores[~(related | engine.undescribed)] *= _UNRELATED
        pooled = self.pooled(scores)
        named, common, tagged = np.zeros((3, len(scores)), np.float32)
        encoder, vectors = engine.reader.encoder, engine.method.api_vectors
        vector = encoder.encode([phrase.text], "query")[0] if encoder else None
        cosines = np.full_like(scores, _USUAL_COSINE)
        if vector is not None and vectors is not None:
            cosines = vectors @ vector
        kinds = engine.reader.api_kinds
        first, later, none, parts = kinds.classify(phrase.text, vector)
        for name in phrase.names:
            (named if name.is_distinct else common)[name.apis] = 1
        tagged[engine.catalog.tagged(phrase.text)] = 1
        apis = np.flatnonzero(pooled + first + later + named + common + tagged >= _CANDIDATE)
        columns = [
            np.sqrt(scores),
            scores / scores.max(initial=1e-6),
            np.sqrt(pooled),
            pooled / pooled.max(initial=1e-6),
            cosines,
            cosines - cosines.max(),
            np.sqrt(first),
            np.sqrt(later),
            kinds.known,
            first.max(),
            none * kinds.known,
            tagged,
            related,
            np.sqrt(scores.max()),
            named,
            common,
            named.any() * (1 - named),
            phrase.probability,
            np.log(1.02 - phrase.probability),
            phrase.role == "app",
            phrase.role == "text",
            min(phrase.others, 2),
            min(len(content_words(phrase.text)), 10) / 10,
            ranking.confident,
            engine.method.calibrated,
            vector is not None and vectors is not None,
        ]
        features = np.empty((len(apis), len(FEATURES)), np.float32)
        for place, column in enumerate(columns):
            features[:, place] = column[apis] if isinstance(column, np.ndarray) else column
        return Candidates(phrase, ranking, scores, apis, features, parts)

    def scores(self, ranking: Ranking) -> Floats:
        """From 0 to 1. Where a method's scores are no probabilities, only their order counts."""
        scores = np.zeros(len(self._engine.catalog.apis), np.float32)
        if self._engine.method.calibrated:
            scores[ranking.apis] = ranking.scores.clip(0, 1)
        else:
            places = np.arange(1, len(ranking.apis) + 1)
            scores[ranking.apis] = 0.5 / places**1.5 * (ranking.scores != 0)
        return scores

    def pooled(self, scores: Floats) -> Floats:
        """Noisy-or over substitutes: three payment APIs at 0.3 each are a sure need for one."""
        missed = 1 - scores
        for api in largest(scores, _POOLED).tolist():
            if scores[api] >= _CANDIDATE:
                missed *= 1 - scores[api] * self.substitutes(api)
        return 1 - missed
