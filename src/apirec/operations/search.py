"""The operations of a model, ranked for a task by their own text and by logged use."""

from dataclasses import dataclass

from apirec.arrays import Arrays, Mask
from apirec.catalog import Catalog
from apirec.operations import history, indexing
from apirec.operations.history import History
from apirec.operations.index import VERSION, OperationIndex
from apirec.operations.matching import match
from apirec.operations.scoring import Scores, fitted_weights, score
from apirec.operations.selection import LIKELY, Selection, select
from apirec.operations.spans import Task, read
from apirec.text.encoder import Encoder


def fit(catalog: Catalog, encoder: Encoder | None, seed: int) -> Arrays:
    """The arrays of an `OperationSearch`."""
    arrays = indexing.fit(catalog, encoder)
    return arrays | history.fit(OperationIndex(catalog, arrays), encoder, seed)


def is_current(arrays: Arrays) -> bool:
    """Whether today's code reads these arrays."""
    return bool(arrays.get("version") == VERSION) and history.is_current(arrays)


@dataclass(frozen=True)
class Found:
    selection: Selection
    task: Task
    scores: Scores
    named: list[int]
    """The operations whose name the text is."""
    logged: set[int]
    """Those that similar logged tasks called."""

    def chance(self, call: int) -> float:
        """That the task needs this call, allowing for the doubt that any call fits."""
        doubt = 1 if self.selection.confident else self.scores.fits[0]
        return doubt * self.scores.total.get(call, 0)


class OperationSearch:
    """Threads may share it."""

    def __init__(self, catalog: Catalog, arrays: Arrays, encoder: Encoder | None) -> None:
        self.index = OperationIndex(catalog, arrays)
        self.history = History(self.index, encoder) if f"{history.PREFIX}called" in arrays else None
        self.weights = fitted_weights(encoder is not None)
        self._encoder = encoder

    def find(self, text: str, allowed: Mask, k: int) -> Found:
        """The best k of the operations that `allowed` marks, of which there must be one."""
        task = read(self.index, self._encoder, text)
        scores = score(self.index, match(self.index, task, allowed), allowed, self.weights)
        logged: list[int] = []
        if self.history:
            chances, trust = self.history.chances(text, allowed)
            scores.total = {
                call: (1 - trust) * scores.total.get(call, 0) + trust * chances.get(call, 0)
                for call in scores.total | chances
            }
            if trust >= LIKELY:
                best = sorted(scores.total, key=scores.total.__getitem__, reverse=True)
                logged = [c for c in best if scores.total[c] >= LIKELY * scores.total[best[0]]]
        named = self.index.named(text, allowed)
        named.sort(key=lambda call: -scores.total.get(call, 0))
        scores.total |= dict.fromkeys(named, 1.0)
        chosen = select(
            self.index, task, scores, allowed, self.weights, k, named[:1] or logged, named
        )
        return Found(
            chosen,
            task,
            scores,
            named,
            set(logged) & set(self.history.usage if self.history else ()),
        )
