"""Ranking metrics as trec_eval defines them, with 95% intervals and paired comparisons."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from apirec.arrays import Floats, Indices, Mask

RARE_BELOW = 5
"""An API is rarely used if fewer training apps than this use it."""

_UPPER_TAIL = 0.975
_Z = float(special.ndtri(_UPPER_TAIL))

type Metric = Callable[[Mask, Indices], Floats]
"""One value per query, from its hits at each of k places and how many APIs it expects."""


def recall(hits: Mask, expected: Indices) -> Floats:
    return np.asarray(hits.sum(axis=1) / expected)


def precision(hits: Mask, expected: Indices) -> Floats:
    return np.asarray(hits.mean(axis=1))


def f1(hits: Mask, expected: Indices) -> Floats:
    return np.asarray(2 * hits.sum(axis=1) / (hits.shape[1] + expected))


def ndcg(hits: Mask, expected: Indices) -> Floats:
    """Normalised discounted cumulative gain. The ideal list holds every expected API."""
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return np.asarray(hits @ gains / gains.cumsum()[np.minimum(expected, len(gains)) - 1])


def average_precision(hits: Mask, expected: Indices) -> Floats:
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return np.asarray((precisions * hits).sum(axis=1) / expected)


METRICS: dict[str, Metric] = {
    "recall": recall,
    "precision": precision,
    "f1": f1,
    "ndcg": ndcg,
    "map": average_precision,
}


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


@dataclass(frozen=True)
class Difference(Estimate):
    """One method's mean less another's, on the same queries."""

    p: float

    @property
    def verdict(self) -> str:
        if self.p >= 2 * (1 - _UPPER_TAIL):
            return "unclear"
        return "better" if self.value > 0 else "worse"

    def __str__(self) -> str:
        return f"{self.value:+.3f} ({self.low:+.3f} to {self.high:+.3f})"


def estimate(values: Floats) -> Estimate:
    """The mean of values from 0 to 1, with Wilson's interval at the effective sample size.

    Unlike mean ± 2 errors, it stays within 0 to 1, and has width when all values are equal.
    """
    mean, size = float(values.mean()), float(len(values))
    if np.ptp(values) > 1e-12:
        size *= mean * (1 - mean) / float(values.var(ddof=1))
    pull = _Z**2 / size
    centre = (mean + pull / 2) / (1 + pull)
    half = (pull * mean * (1 - mean) + pull**2 / 4) ** 0.5 / (1 + pull)
    return Estimate(mean, min(max(centre - half, 0), mean), max(min(centre + half, 1), mean))


def paired(values: Floats, others: Floats) -> Difference:
    """Student's paired t-test of two methods' values on the same queries."""
    gaps = values - others
    mean, count = float(gaps.mean()), len(gaps)
    if np.ptp(gaps) <= 1e-12:  # no spread to test against, so count signs instead
        return Difference(mean, mean, mean, 0.5 ** (count - 1) if abs(mean) > 1e-12 else 1.0)
    error = float(gaps.std(ddof=1)) / count**0.5
    half = float(special.stdtrit(count - 1, _UPPER_TAIL)) * error
    p = 2 * float(special.stdtr(count - 1, -abs(mean) / error))
    return Difference(mean, max(mean - half, -1), min(mean + half, 1), p)


class Scores:
    """Rankings judged against the APIs that each query expects, all by position."""

    def __init__(
        self,
        ranked: Sequence[Indices],
        expected: Sequence[Collection[int]],
        usage: Indices,
        depth: int,
        unanswered: int = 0,
    ) -> None:
        """`usage` counts each API's training apps. Metrics can be read at any k up to `depth`."""
        self.unanswered = unanswered
        """Queries of a shape that the method cannot read. They score as empty lists."""
        self.ranked = np.full((len(ranked), depth), -1)
        self.hits = np.zeros(self.ranked.shape, bool)
        for query, (apis, wanted) in enumerate(zip(ranked, expected, strict=True)):
            top = apis[:depth]
            self.ranked[query, : len(top)] = top
            self.hits[query, : len(top)] = [api in wanted for api in top.tolist()]
        self.expected = np.array([len(wanted) for wanted in expected])
        self._rare = usage < RARE_BELOW
        self._expected_rare = np.array([self._rare[list(wanted)].sum() for wanted in expected])

    def per_query(self, metric: str, k: int) -> Floats:
        return METRICS[metric](self.hits[:, self._top(k)], self.expected)

    def mean(self, metric: str, k: int) -> float:
        return float(self.per_query(metric, k).mean())

    def rare_recall(self, k: int) -> Floats:
        """Recall of rarely used APIs alone, for each query that expects one."""
        hits = (self.hits & self._rare[self.ranked])[:, self._top(k)]
        asked = self._expected_rare > 0
        return recall(hits[asked], self._expected_rare[asked])

    def coverage(self, k: int) -> Estimate:
        """The share of the catalog that is in some top k, with a jackknife interval."""
        top = self.ranked[:, self._top(k)]
        lists = np.bincount(top[top >= 0], minlength=len(self._rare))
        only_here = ((lists[top] == 1) & (top >= 0)).sum(axis=1)
        share = float((lists > 0).mean())
        half = _Z * float((len(top) - 1) * only_here.var()) ** 0.5 / len(lists)
        return Estimate(share, max(share - half, 0), min(share + half, 1))

    def summary(self, k: int) -> dict[str, Estimate | None]:
        """Every metric at k. Rare recall is None if no query expects a rarely used API."""
        rare = self.rare_recall(k)
        return {
            **{metric: estimate(self.per_query(metric, k)) for metric in METRICS},
            "coverage": self.coverage(k),
            "rare_recall": estimate(rare) if len(rare) else None,
        }

    def _top(self, k: int) -> slice:
        if not 1 <= k <= self.hits.shape[1]:
            raise ValueError(f"k must be from 1 to the depth, {self.hits.shape[1]}, not {k}")
        return slice(k)
