"""What the reproductions share: results over several seeds, and verdicts on a paper's claims."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apirec.arrays import Floats
from apirec.evaluation.metrics import Difference, Scores
from apirec.evaluation.report import Html, Strong, table, warning


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Html]


@dataclass(frozen=True)
class Outcome:
    """One method on one split, trained once for each seed."""

    runs: Sequence[Scores]

    def per_query(self, metric: str, k: int) -> Floats:
        return np.asarray(np.mean([run.per_query(metric, k) for run in self.runs], axis=0))

    def mean(self, metric: str, k: int) -> float:
        return float(self.per_query(metric, k).mean())


class Claim(NamedTuple):
    statement: str
    verdict: str
    evidence: str


def verdict(gaps: Iterable[Difference]) -> str:
    """Judge a claim that every one of these gaps is above zero."""
    found = {gap.verdict for gap in gaps}
    if "better" in found:
        return "holds" if len(found) == 1 else "holds in part"
    return "does not hold" if "worse" in found else "not shown"


def claims_table(subject: str, claims: Iterable[Claim]) -> Html:
    rows = [(claim.statement, Strong(claim.verdict), claim.evidence) for claim in claims]
    return table([subject, "Verdict", "Evidence"], rows)


def finished(title: str, blocks: Sequence[Html], quick: bool) -> Report:
    if not quick:
        return Report(title, blocks)
    note = "A quick run: it checks the set-up with barely trained models. Cite none of it."
    return Report(f"{title} (quick run)", [warning(note), *blocks])
