"""The examples nearest to each query text."""

from dataclasses import dataclass

import numpy as np

from apirec.arrays import Floats, Indices
from apirec.methods.hybrid.examples import Examples, Probes, similarity
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.picks import Picks, take, top

_VOTERS = 128
_RIDGE_EXAMPLES = 48
_RIDGE_PENALTY = 1.0


@dataclass(frozen=True)
class Neighbours:
    """Queries by examples, three ways; and each query's nearest examples, nearest first."""

    by_words: Floats
    by_meaning: Floats
    similarity: Floats
    """Zero for an example that the query must not see."""
    nearest: Indices

    @classmethod
    def find(
        cls, examples: Examples, history: History, probes: Probes, own_apps: Picks
    ) -> Neighbours:
        by_words, by_meaning = examples.by_words(probes), examples.by_meaning(probes)
        combined = similarity(by_words, by_meaning)
        combined[:, history.absent] = 0
        combined[own_apps.owner, examples.first_app + own_apps.index] = 0
        return cls(by_words, by_meaning, combined, top(combined, _VOTERS))

    def ridge(self, examples: Examples) -> Picks:
        """The weights of a kernel ridge regression over the nearest few.

        Unlike a vote, it discounts neighbours that repeat each other, so each part of a text
        with several needs gets its say.
        """
        nearest = self.nearest[:, :_RIDGE_EXAMPLES]
        target = take(self.similarity, nearest)
        visible = target > 0
        kernel = examples.among(nearest) * (visible[:, :, None] & visible[:, None, :])
        kernel += _RIDGE_PENALTY * np.eye(nearest.shape[1], dtype=np.float32)
        return Picks.table(nearest, np.linalg.solve(kernel, target[..., None])[..., 0])
