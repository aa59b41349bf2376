"""A network that corrects the shared weights for one catalog, as far as its apps bear that out.

One hidden layer. Boosted trees rank no better here, and would add a native library to every
install and its start-up time to every query.
"""

from typing import NamedTuple

import numpy as np

from apirec.arrays import Arrays, Floats

_HIDDEN = 32
_QUERIES_PER_STEP = 64
_EPOCHS = 10
_MIN_STEPS = 300
_RATE = 0.015
_PENALTY = 20.0  # on the squared weights, against the loss summed over all queries


class TrainingSet(NamedTuple):
    """Queries with their candidates. A logit is `prior + familiarity * correction`."""

    features: Floats
    """Queries by candidates by features."""
    used: Floats
    prior: Floats
    familiarity: Floats
    """One for each query."""


def correction(weights: Arrays, features: Floats) -> Floats:
    """What to add to each candidate's logit."""
    hidden = np.maximum(features @ weights["hidden"] + weights["hidden_bias"], 0)
    added: Floats = hidden @ weights["output"]
    return added


def fit(queries: TrainingSet, seed: int) -> Arrays:
    """Adam on the log loss. It overwrites the features."""
    rng, features = np.random.default_rng(seed), queries.features
    count, _, size = features.shape
    flat = features.reshape(-1, size)
    mean = flat.mean(axis=0, dtype=np.float64).astype(np.float32)
    flat -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", flat, flat) / len(flat))
    # A feature that never varied was never learned from, so it must not count at query time.
    scale = (spread > 1e-4) / (spread + 1e-2)
    flat *= scale

    weights = [
        (rng.standard_normal((size, _HIDDEN)) * 0.5 / np.sqrt(size)).astype(np.float32),
        np.zeros(_HIDDEN, np.float32),
        (rng.standard_normal(_HIDDEN) * 0.1 / np.sqrt(_HIDDEN)).astype(np.float32),
    ]
    moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]
    steps = max(_EPOCHS * count // _QUERIES_PER_STEP, _MIN_STEPS)
    for step in range(1, steps + 1):
        batch = rng.integers(count, size=_QUERIES_PER_STEP)
        gradients = _gradients(weights, TrainingSet(*(part[batch] for part in queries)))
        rate = _RATE * (1 - step / steps)
        for weight, gradient, (first, second) in zip(weights, gradients, moments, strict=True):
            gradient += _PENALTY / count * weight
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient**2 - second)
            weight -= rate * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)

    hidden = weights[0] * scale[:, None]  # so that `correction` takes features as they come
    return {"hidden": hidden, "hidden_bias": weights[1] - mean @ hidden, "output": weights[2]}


def _gradients(weights: list[Floats], batch: TrainingSet) -> list[Floats]:
    rows, familiarity = batch.features.reshape(batch.used.size, -1), batch.familiarity[:, None]
    hidden = np.maximum(rows @ weights[0] + weights[1], 0)
    logits = batch.prior + familiarity * (hidden @ weights[2]).reshape(batch.used.shape)
    error = (familiarity * (sigmoid(logits) - batch.used)).ravel() / _QUERIES_PER_STEP
    hidden_error = (hidden > 0) * error[:, None]
    return [
        rows.T @ hidden_error * weights[2],
        hidden_error.sum(axis=0) * weights[2],
        error @ hidden,
    ]


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(np.minimum(-logits, 60)))
    return chances
