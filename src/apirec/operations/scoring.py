"""From matches to the chance that a task needs each operation.

Each span shares its weight among its candidates by a softmax. Each likely call then passes its
chance on to the look-ups that can supply the handles it lacks, twice. All weights are fitted by
`benchmarks/fit_operations.py`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from apirec.arrays import Floats, Indices, Mask
from apirec.operations.index import OperationIndex
from apirec.operations.links import SOURCE_FEATURES
from apirec.operations.matching import MATCH_FEATURES, Matches

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_OF_THE_BEST = (
    "title_cosine",
    "description_cosine",
    "object_cosine",
    "task_cosine",
    "description_words",
    "field_words",
    "subject_covered",
    "same_action",
    "deletes_unasked",
    "not_deleting",
    "writes_unasked",
    "reads_unasked",
)
_FIT = ("bias", *_OF_THE_BEST, "unknown_words")
FEATURES = {
    "match": MATCH_FEATURES,
    "span": (*_FIT, "has_parts", "is_item", "is_clause", "has_verb", "sharpness"),
    "fit": _FIT,
    "need": (
        "bias",
        "required",
        "noun_given",
        "code_given",
        "share_of_api",
        "noun_mentioned",
        "clauses",
        "has_values",
        "is_abstract",
        "best_source",
    ),
    "source": (*SOURCE_FEATURES, "task_cosine", "own_chance", "search_with_values"),
}
"""The features of each fitted part, in the order of its weights."""

type Weights = dict[str, Floats]

_BEST_COLUMNS = [MATCH_FEATURES.index(name) for name in _OF_THE_BEST]
_SEARCHES = SOURCE_FEATURES.index("searches")
_CALLS_FOLLOWED = 8
_NEGLIGIBLE = 0.02


@cache
def fitted_weights(has_encoder: bool) -> Weights:
    saved = json.loads(WEIGHTS_FILE.read_bytes())["encoder" if has_encoder else "words"]
    return {
        part: np.array([saved[part][name] for name in names], np.float32)
        for part, names in FEATURES.items()
    }


class Lookup(NamedTuple):
    """One need of a call."""

    chance: float
    """That the task leaves it to another call."""
    sources: Indices
    shares: Floats
    """How likely each source is to be that call."""


@dataclass
class Scores:
    """The chances of operations, by position."""

    stated: dict[int, float]
    """That the task's own words ask for it."""
    best: list[int]
    """For each span, its likeliest operation."""
    weights: list[float]
    """For each span, the chance that it asks for a call of its own."""
    fits: list[float]
    """For each span, the chance that the catalog has a call for it."""
    total: dict[int, float] = field(default_factory=dict)
    """`stated`, and that another call needs it."""
    lookups: dict[int, list[Lookup]] = field(default_factory=dict)


def score(index: OperationIndex, matches: Matches, allowed: Mask, weights: Weights) -> Scores:
    shares = softmax(matches.features @ weights["match"])
    features = span_features(matches, shares)
    span_weights = expit(features @ weights["span"])
    chances = np.minimum(span_weights @ shares, 1)
    scores = Scores(
        dict(zip(matches.candidates.tolist(), chances.tolist(), strict=True)),
        matches.candidates[shares.argmax(axis=1)].tolist(),
        span_weights.tolist(),
        expit(features[:, : len(_FIT)] @ weights["fit"]).tolist(),
    )
    scores.total, passing = dict(scores.stated), scores.stated
    for _ in range(2):
        passed: dict[int, float] = {}
        for call in sorted(passing, key=passing.__getitem__, reverse=True)[:_CALLS_FOLLOWED]:
            if passing[call] < _NEGLIGIBLE:
                break
            for chance, sources, parts in lookups(index, matches, scores, call, allowed, weights):
                for source, part in zip(sources.tolist(), parts.tolist(), strict=True):
                    passed[source] = passed.get(source, 0) + passing[call] * chance * part
        for source, gain in passed.items():
            scores.total[source] = 1 - (1 - scores.total.get(source, 0)) * (1 - min(gain, 1))
        passing = passed
    return scores


def lookups(
    index: OperationIndex,
    matches: Matches,
    scores: Scores,
    call: int,
    allowed: Mask,
    weights: Weights,
) -> list[Lookup]:
    """The needs of a call, worked out once."""
    if call not in scores.lookups:
        found = []
        for sources, of_sources, of_need in need_features(index, matches, scores, call, allowed):
            logits = of_sources @ weights["source"]
            chance = expit(np.array([*of_need, logits.max()]) @ weights["need"])
            found.append(Lookup(float(chance), sources, softmax(logits)))
        scores.lookups[call] = found
    return scores.lookups[call]


def span_features(matches: Matches, shares: Floats) -> Floats:
    """For each span: how well its best candidate fits, and what kind of span it is."""
    spans = matches.clauses
    best = matches.features[np.arange(len(spans)), shares.argmax(axis=1)]
    has_clauses = any(span.kind == "clause" for span in spans)
    kinds = [
        (unknown, kind == "task" and has_clauses, kind == "item", kind == "clause", bool(verb))
        for (_, _, kind), verb, unknown in zip(spans, matches.verbs, matches.unknown, strict=True)
    ]
    columns: list[Any] = [np.ones(len(spans)), best[:, _BEST_COLUMNS], kinds, shares.max(axis=1)]
    return np.column_stack(columns)


def need_features(
    index: OperationIndex, matches: Matches, scores: Scores, call: int, allowed: Mask
) -> Iterator[tuple[Indices, Floats, tuple[float, ...]]]:
    """For each need of a call: its sources, their features, and its own less `best_source`."""
    arrays, starts = index.arrays, index.needs.indptr
    count = sum(span.kind == "clause" for span in matches.clauses)
    for need in range(*arrays["need_starts"][call : call + 2]):
        rows = np.arange(starts[need], starts[need + 1])
        if not len(rows := rows[allowed[index.needs.indices[rows]]]):
            continue
        sources, noun = index.needs.indices[rows], int(arrays["need_nouns"][need])
        features = np.empty((len(rows), len(FEATURES["source"])), np.float32)
        features[:, :-3] = arrays["source_features"][rows]
        features[:, -3] = index.cosines("descriptions", matches.vector, sources)[0]
        features[:, -2] = [scores.stated.get(source, 0) for source in sources.tolist()]
        features[:, -1] = features[:, _SEARCHES] * matches.has_values
        of_need = (
            1,
            arrays["need_required"][need],
            index.vocabulary.terms[noun] in matches.given.nouns,
            matches.given.has_code,
            arrays["need_shares"][need],
            noun in matches.terms,
            np.log(max(count, 1)),
            matches.has_values,
            matches.given.is_abstract,
        )
        yield sources, features, of_need


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
