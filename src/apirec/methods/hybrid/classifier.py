"""A small network that predicts an app's APIs from its terms, its meaning and its other APIs.

Neighbours compare whole texts. This learns which parts of a text matter, and errs differently.
"""

import numpy as np

from apirec.arrays import Arrays, Floats, Indices, Mask, Sparse, pack_sparse, unpack_sparse
from apirec.methods.hybrid.examples import Examples, Probes
from apirec.methods.hybrid.lessons import Classes, Lessons, most_frequent
from apirec.methods.hybrid.picks import Picks
from apirec.methods.hybrid.vectors import SCALE

_HIDDEN = 128
_BATCH = 256
_EPOCHS = 6
_STEPS = (60, 2000)
_RATE = 0.1
_MAX_TERMS = 20_000
_TERM_DROPOUT = 0.4
_HIDDEN_DROPOUT = 0.5


class Classifier:
    """One hidden layer, then a softmax over single APIs and whole stacks."""

    def __init__(self, arrays: Arrays, examples: Examples) -> None:
        self._weights = {key.removeprefix("classifier."): value for key, value in arrays.items()}
        self._holders = unpack_sparse("holders", self._weights)
        apis, terms = self._weights["apis"], self._weights["terms"]
        # The last input row is zero, and stands for every term and API that it has not learned.
        self._term_rows = np.full(len(examples.terms.idf), -1)
        self._term_rows[terms] = np.arange(len(terms))
        self._api_rows = np.full(examples.api_count, -1)
        self._api_rows[apis] = len(terms) + np.arange(len(apis))

    def predict(self, probes: Probes | None, known: Picks) -> Floats:
        """For each query, a distribution over the APIs that it does not yet use."""
        weights = self._weights
        scaled = known.weighted(known.sizes[known.owner].astype(np.float32) ** -0.5)
        hidden = self._embed(scaled, self._api_rows)
        if probes:
            hidden += self._embed(probes.terms, self._term_rows)
            hidden += _row_by_row(probes.vectors / np.float32(SCALE), weights["meaning"])
        logits = _row_by_row(np.maximum(hidden, 0), weights["outputs"]) + weights["bias"]
        classes = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-1e9))
        odds = np.ascontiguousarray((self._holders @ classes.T).T)
        odds[known.owner, known.index] = 0
        shares: Floats = odds / (odds.sum(axis=1, keepdims=True) + 1e-20)
        return shares

    def _embed(self, picks: Picks, rows: Indices) -> Floats:
        hidden = np.zeros((picks.owners, len(self._weights["outputs"])), np.float32)
        owners = np.flatnonzero(picks.sizes)
        parts = self._weights["inputs"][rows[picks.index]] * picks.weight[:, None]
        hidden[owners] = np.add.reduceat(parts, picks.owner.searchsorted(owners))
        return hidden

    @staticmethod
    def fit(examples: Examples, lessons: Lessons, weights: Floats, seed: int) -> Arrays:
        """Learn from the lessons, each drawn in proportion to its example's weight."""
        classes = Classes.find(examples, weights)
        labels = examples.labels[:, classes.apis]
        chances = (weights * (np.diff(labels.indptr) > 0)).astype(float)
        frequency = examples.rows.sign().T @ (chances > 0).astype(np.float32)
        terms = most_frequent(frequency, at_least=2, at_most=_MAX_TERMS)
        chances = chances[lessons.source]

        rng = np.random.default_rng(seed)
        trainer = _Trainer(lessons, terms, labels, classes, rng)
        if taught := np.count_nonzero(chances):
            steps = int(np.clip(_EPOCHS * taught / _BATCH, *_STEPS))
            batches = rng.choice(len(chances), (steps, _BATCH), p=chances / chances.sum())
            for step, batch in enumerate(batches):
                trainer.step(batch, _RATE * min(1, 2 * (1 - step / steps)))
        holders = pack_sparse("holders", classes.members.T.tocsr())
        learned = {"apis": classes.apis, "terms": terms, **holders, **trainer.weights}
        return {f"classifier.{name}": array for name, array in learned.items()}


class _Trainer:
    """Adagrad on the cross-entropy. Each step touches only the input rows in its batch."""

    def __init__(
        self,
        lessons: Lessons,
        terms: Indices,
        labels: Sparse,
        classes: Classes,
        rng: np.random.Generator,
    ) -> None:
        self._lessons, self._labels, self._stack_of = lessons, labels, classes.stack_of
        self._terms, self._rng = lessons.rows[:, terms], rng
        self._has_text = np.diff(self._terms.indptr) > 0

        def random(rows: int, columns: int, spread: float) -> Floats:
            return rng.standard_normal((rows, columns), np.float32) * np.float32(spread)

        class_count = classes.members.shape[0]
        inputs = [(len(terms), 0.01), (len(classes.apis), 0.1), (1, 0)]
        self.weights = {
            "inputs": np.vstack([random(rows, _HIDDEN, spread) for rows, spread in inputs]),
            "meaning": random(lessons.vectors.shape[1], _HIDDEN, 0.03),
            "outputs": random(_HIDDEN, class_count, 0.04),
            "bias": np.zeros(class_count, np.float32),
        }
        self._squares = {name: np.full_like(array, 0.3) for name, array in self.weights.items()}
        self._squares["inputs"] = np.full(len(self.weights["inputs"]), 0.01, np.float32)

    def step(self, batch: Indices, rate: float) -> None:
        weights, squares = self.weights, self._squares
        sources = self._lessons.source[batch]
        labels, stacks = Picks.each(sources).follow(self._labels), self._stack_of[sources]
        shown, with_text = self._disguise(labels, self._has_text[batch])
        known, wanted = labels.only(shown), labels.only(~shown & (stacks < 0)[labels.owner])
        rows, inputs = self._inputs(batch, known, with_text)
        vectors = self._lessons.vectors[batch] * (with_text / np.float32(SCALE))[:, None]

        hidden = inputs @ weights["inputs"][rows] + vectors @ weights["meaning"]
        alive = (hidden > 0) & (self._rng.random(hidden.shape, np.float32) > _HIDDEN_DROPOUT)
        gate = alive * np.float32(1 / (1 - _HIDDEN_DROPOUT))
        hidden *= gate
        logits = hidden @ weights["outputs"] + weights["bias"]
        logits[known.owner, known.index] = -np.inf
        error = np.exp(logits - logits.max(axis=1, keepdims=True))
        error /= error.sum(axis=1, keepdims=True)
        error[wanted.owner, wanted.index] -= 1 / wanted.sizes[wanted.owner]
        error[stacks >= 0, stacks[stacks >= 0]] -= 1
        hidden_error = (error @ weights["outputs"].T) * gate

        gradient = inputs.T @ hidden_error
        squares["inputs"][rows] += np.einsum("ij,ij->i", gradient, gradient) / _HIDDEN
        weights["inputs"][rows] -= gradient * (rate / np.sqrt(squares["inputs"][rows]))[:, None]
        for name, gradient in (
            ("meaning", vectors.T @ hidden_error),
            ("outputs", hidden.T @ error),
            ("bias", error.sum(axis=0)),
        ):
            squares[name] += gradient**2
            weights[name] -= rate * gradient / np.sqrt(squares[name])

    def _disguise(self, labels: Picks, has_text: Mask) -> tuple[Mask, Mask]:
        """Give examples every query shape: which labels are shown, and who keeps their text."""
        sizes, random = labels.sizes, self._rng.random
        completing = (sizes > 1) & ((random(len(sizes)) < 0.25) | ~has_text)
        shown = completing[labels.owner] & (random(len(labels.owner)) < 0.7)
        shown[sizes.cumsum() - 1 - self._rng.integers(sizes)] = False  # one is always left to find
        return shown, ~completing | (random(len(sizes)) < 0.5)

    def _inputs(self, batch: Indices, known: Picks, with_text: Mask) -> tuple[Indices, Sparse]:
        """The input rows that the batch touches, and the batch as a matrix over them."""
        terms = Picks.each(batch).follow(self._terms)
        survives = self._rng.random(len(terms.owner)) > _TERM_DROPOUT
        terms = terms.only(survives & with_text[terms.owner])
        owner = np.concatenate([terms.owner, known.owner])
        index = np.concatenate([terms.index, self._terms.shape[1] + known.index])
        weight = np.concatenate(
            [terms.weight / (1 - _TERM_DROPOUT), known.sizes[known.owner] ** -0.5]
        )
        rows, columns = np.unique(index, return_inverse=True)
        order = owner.argsort(kind="stable")
        inputs = Picks(owner[order], columns[order], weight[order], len(batch))
        return rows, inputs.matrix(len(rows))


def _row_by_row(rows: Floats, matrix: Floats) -> Floats:
    # A product of the whole batch would round differently from one of a single query.
    product: Floats = (rows[:, None] @ matrix)[:, 0]
    return product
