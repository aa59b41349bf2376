"""A small network that predicts an app's APIs from its text.

Neighbours compare whole texts. This learns which parts of a text matter, and errs differently.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from apirec.arrays import Arrays, Floats, Indices, Mask, Sparse, largest, pack_sparse, unpack_sparse
from apirec.methods.hybrid.index import EncodedText, Index
from apirec.text.vectors import SCALE, Vectors

_MAX_APIS = 512
_MAX_STACKS = 1024
_MIN_STACK_APPS = 8
_MAX_TERMS = 20_000
_HIDDEN = 128
_BATCH = 256
_EPOCHS = 6
_STEPS = (60, 2000)
_RATE = 0.1
_TERM_DROPOUT = 0.4
_HIDDEN_DROPOUT = 0.5


@dataclass(frozen=True)
class Examples:
    """Texts to learn from: the apps' own, and augmented ones that are shortened or masked."""

    terms: Sparse
    vectors: Vectors
    apps: Indices


class Classifier:
    """One hidden layer, then a softmax over the most used APIs and the most used stacks.

    A stack is a set of APIs that many apps use as it is (a label powerset: Tsoumakas and Katakis,
    2007). Predicting it whole keeps its APIs together in the ranking.
    """

    def __init__(self, arrays: Arrays, index: Index) -> None:
        self._weights = {key.removeprefix("classifier."): value for key, value in arrays.items()}
        self._members = unpack_sparse("members", self._weights).T
        # The last input row is zero, and stands for every term that it has not learned.
        self._input_of = np.full(len(index.terms.idf), -1)
        self._input_of[self._weights["terms"]] = np.arange(len(self._weights["terms"]))

    def predict(self, text: EncodedText) -> Floats:
        """A distribution over the APIs."""
        weights = self._weights
        hidden = text.weights @ weights["inputs"][self._input_of[text.terms]]
        hidden += (text.vector / np.float32(SCALE)) @ weights["meaning"]
        logits = np.maximum(hidden, 0) @ weights["outputs"] + weights["bias"]
        odds = np.exp(logits - logits.max(initial=-1e9))
        shares: Floats = self._members @ (odds / odds.sum())
        return shares

    @staticmethod
    def fit(examples: Examples, links: Sparse, app_weights: Floats, seed: int) -> Arrays:
        """Adagrad on the cross-entropy, drawing each example in proportion to its app's weight."""
        members, targets = _classes(links, app_weights > 0)
        usable = (np.diff(targets.indptr) > 0)[examples.apps] & (np.diff(examples.terms.indptr) > 0)
        chances = (app_weights[examples.apps] * usable).astype(float)
        originals = examples.terms[: len(app_weights)][app_weights > 0]
        terms = _most_frequent(np.bincount(originals.indices).astype(float), _MAX_TERMS)
        inputs = examples.terms[:, terms]

        rng = np.random.default_rng(seed)
        weights = {
            "inputs": rng.standard_normal((len(terms) + 1, _HIDDEN), np.float32) * 0.01,
            "meaning": rng.standard_normal((examples.vectors.shape[1], _HIDDEN), np.float32) * 0.03,
            "outputs": rng.standard_normal((_HIDDEN, members.shape[0]), np.float32) * 0.04,
            "bias": np.zeros(members.shape[0], np.float32),
        }
        weights["inputs"][-1] = 0
        squares = {name: np.full_like(array, 0.3) for name, array in weights.items()}
        squares["inputs"] = np.full(len(terms), 0.01, np.float32)
        if count := np.count_nonzero(chances):
            steps = int(np.clip(_EPOCHS * count / _BATCH, *_STEPS))
            batches = rng.choice(len(chances), (steps, _BATCH), p=chances / chances.sum())
            for step, batch in enumerate(batches):
                vectors = examples.vectors[batch] / np.float32(SCALE)
                wanted = targets[examples.apps[batch]].toarray()
                rate = _RATE * min(1, 2 * (1 - step / steps))
                _step(weights, squares, inputs[batch], vectors, wanted, rate, rng)
        learned = {"terms": terms, **pack_sparse("members", members), **weights}
        return {f"classifier.{name}": array for name, array in learned.items()}


def _classes(links: Sparse, present: Mask) -> tuple[Sparse, Sparse]:
    """Classes by their APIs, and apps by their classes. The rows of both sum to 1."""
    apis = _most_frequent(links[present].sum(axis=0), _MAX_APIS).tolist()
    columns = links.indices.tolist()
    used = [tuple(columns[start:end]) for start, end in pairwise(links.indptr.tolist())]
    counts = Counter(used[app] for app in np.flatnonzero(present) if len(used[app]) > 1)
    stacks = [stack for stack, n in counts.most_common(_MAX_STACKS) if n >= _MIN_STACK_APPS]
    classes = {each: n for n, each in enumerate([(api,) for api in apis] + stacks)}
    labels = [
        [classes[stack]] if stack in classes else [classes[a,] for a in stack if (a,) in classes]
        for stack in used
    ]
    return _shares(list(map(list, classes)), links.shape[1]), _shares(labels, len(classes))


def _shares(rows: list[list[int]], width: int) -> Sparse:
    sizes = np.array([len(row) for row in rows], int)
    columns = np.array([column for row in rows for column in row], np.int32)
    values = 1 / sizes.repeat(sizes).astype(np.float32)
    return sparse.csr_array((values, columns, np.append(0, sizes.cumsum())), (len(rows), width))


def _most_frequent(counts: Floats, at_most: int) -> Indices:
    best = largest(counts, at_most)
    return np.sort(best[counts[best] > 1])


def _step(
    weights: Arrays,
    squares: Arrays,
    terms: Sparse,
    vectors: Floats,
    wanted: Floats,
    rate: float,
    rng: np.random.Generator,
) -> None:
    terms.data *= (rng.random(terms.nnz, np.float32) > _TERM_DROPOUT) / (1 - _TERM_DROPOUT)
    terms.eliminate_zeros()
    touched, columns = np.unique(terms.indices, return_inverse=True)
    terms = sparse.csr_array((terms.data, columns, terms.indptr), (len(wanted), len(touched)))

    hidden = terms @ weights["inputs"][touched] + vectors @ weights["meaning"]
    alive = (hidden > 0) & (rng.random(hidden.shape, np.float32) > _HIDDEN_DROPOUT)
    mask = alive * np.float32(1 / (1 - _HIDDEN_DROPOUT))
    hidden *= mask
    logits = hidden @ weights["outputs"] + weights["bias"]
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    error = odds / odds.sum(axis=1, keepdims=True) - wanted
    hidden_error = (error @ weights["outputs"].T) * mask

    gradient = terms.T @ hidden_error
    squares["inputs"][touched] += np.einsum("ij,ij->i", gradient, gradient) / _HIDDEN
    weights["inputs"][touched] -= gradient * (rate / np.sqrt(squares["inputs"][touched]))[:, None]
    for name, gradient in (
        ("meaning", vectors.T @ hidden_error),
        ("outputs", hidden.T @ error),
        ("bias", error.sum(axis=0)),
    ):
        squares[name] += gradient**2
        weights[name] -= rate * gradient / np.sqrt(squares[name])
