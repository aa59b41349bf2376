"""Choosing a task's calls from the scores: one for each clause, each after its look-ups."""

from collections.abc import Sequence
from dataclasses import dataclass

from apirec.arrays import Mask
from apirec.operations.index import OperationIndex
from apirec.operations.scoring import Scores, Weights, lookups
from apirec.operations.spans import Task

LIKELY = 0.5
_UNLIKELY = 0.2
_ASKS = 0.35  # a clause of less weight only tells of the task
_MAX_HOPS = 2


@dataclass(frozen=True)
class Selection:
    """Operations by position."""

    ranked: list[int]
    """At most k: the calls that the task asks for, their look-ups, then the next likeliest."""
    steps: list[int]
    """Those of `ranked` that do the task, in the order to call them."""
    spans: dict[int, int]
    """The span that asks for each step, unless it is a look-up."""
    unmet: list[int]
    """The clauses that ask for something that no operation does."""
    confident: bool


def select(
    index: OperationIndex,
    task: Task,
    scores: Scores,
    allowed: Mask,
    weights: Weights,
    k: int,
    certain: Sequence[int] = (),
    first: Sequence[int] = (),
) -> Selection:
    """The best k, led by `first`. `certain` calls replace those that the clauses ask for."""
    clauses = [at for at, span in enumerate(task.clauses) if span.kind == "clause"] or [0]
    spans = dict.fromkeys(certain, 0)
    # Where the task as a whole is in reach, a clause gets the benefit of the doubt.
    bar = _UNLIKELY if max(scores.fits[span] for span in (0, *clauses)) >= LIKELY else LIKELY
    for span in () if certain else clauses:
        if scores.fits[span] >= bar and (span == 0 or scores.weights[span] >= _ASKS):
            spans.setdefault(scores.best[span], span)
    if not spans and scores.fits[0] >= LIKELY:
        spans[scores.best[0]] = 0
    steps: list[int] = []

    def add(call: int, waiting: tuple[int, ...]) -> None:
        if call in steps or call in waiting:
            return
        needs = lookups(index, task, scores, call, allowed, weights)
        for chance, sources, shares in needs if len(waiting) < _MAX_HOPS else ():
            if chance >= LIKELY and not set(steps).intersection(sources.tolist()):
                add(int(sources[shares.argmax()]), (*waiting, call))
        steps.append(call)

    for call in spans:
        add(call, ())
    total = scores.total
    by_chance = sorted(total, key=total.__getitem__, reverse=True)
    asked = certain or sorted(spans, key=lambda call: -total[call])
    ranked = list(dict.fromkeys([*first, *asked, *steps, *by_chance[:k]]))[:k]
    unmet = [span for span in clauses if scores.fits[span] < bar and scores.weights[span] >= _ASKS]
    return Selection(
        ranked,
        [call for call in steps if call in ranked],
        spans,
        unmet * (bool(spans) and not certain),
        bool(spans),
    )
