"""From matches to the chance that a task needs each operation.

Each span shares its weight among its candidates by a softmax. Each likely call then passes its
chance on to the look-ups that can supply the handles it lacks, twice. All weights are fitted by
`benchmarks/fit_operations.py`.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from apirec.arrays import Floats, Indices, Mask
from apirec.operations.index import NEED_FEATURES, OperationIndex
from apirec.operations.links import SOURCE_FEATURES
from apirec.operations.matching import Matches
from apirec.operations.spans import Task

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

type Weights = Mapping[str, Mapping[str, float]]
"""For each fitted part, the weight of each feature by its name."""
type Features = dict[str, Any]

_OF_THE_BEST = (
    "title_cosine",
    "description_cosine",
    "object_cosine",
    "task_cosine",
    "title_covered",
    "span_covered",
    "description_words",
    "synonyms_covered",
    "field_words",
    "subject_covered",
    "same_action",
    "deletes_unasked",
    "not_deleting",
    "writes_unasked",
    "reads_unasked",
    "writes_for_question",
)
FIT_FEATURES = ("bias", *_OF_THE_BEST, "unknown_words")
_CALLS_FOLLOWED = 8
_NEGLIGIBLE = 0.02


@cache
def fitted_weights(has_encoder: bool) -> Weights:
    saved: dict[str, Weights] = json.loads(WEIGHTS_FILE.read_bytes())
    return saved["encoder" if has_encoder else "words"]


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
    """`stated`, or that another call needs it."""
    lookups: dict[int, list[Lookup]] = field(default_factory=dict)


def score(index: OperationIndex, matches: Matches, allowed: Mask, weights: Weights) -> Scores:
    shares = span_shares(matches, weights)
    features = span_features(matches, shares)
    span_weights = expit(weighted(features, weights["span"]))
    chances = 1 - np.prod(1 - span_weights[:, None] * shares, axis=0)
    scores = Scores(
        dict(zip(matches.candidates.tolist(), chances.tolist(), strict=True)),
        matches.candidates[shares.argmax(axis=1)].tolist(),
        span_weights.tolist(),
        expit(weighted(features, weights["fit"])).tolist(),
    )
    scores.total, passing = dict(scores.stated), scores.stated
    for _ in range(2):
        passed: dict[int, float] = {}
        for call in sorted(passing, key=passing.__getitem__, reverse=True)[:_CALLS_FOLLOWED]:
            if passing[call] < _NEGLIGIBLE:
                break
            needs = lookups(index, matches.task, scores, call, allowed, weights)
            for chance, sources, parts in needs:
                for source, part in zip(sources.tolist(), parts.tolist(), strict=True):
                    passed[source] = passed.get(source, 0) + passing[call] * chance * part
        for source, gain in passed.items():
            scores.total[source] = 1 - (1 - scores.total.get(source, 0)) * (1 - min(gain, 1))
        passing = passed
    return scores


def lookups(
    index: OperationIndex, task: Task, scores: Scores, call: int, allowed: Mask, weights: Weights
) -> list[Lookup]:
    """The needs of a call, worked out once."""
    if call not in scores.lookups:
        scores.lookups[call] = [
            Lookup(
                float(expit(weighted(of_need, weights["need"]))),
                sources,
                softmax(weighted(of_sources, weights["source"])),
            )
            for sources, of_sources, of_need in need_features(index, task, scores, call, allowed)
        ]
    return scores.lookups[call]


def span_shares(matches: Matches, weights: Weights) -> Floats:
    """Spans by candidates: the chance that each is the call, if the span asks for one."""
    common, added = np.array(
        [[weights[part][name] for name in matches.names] for part in ("match", "fragment")],
        np.float32,
    )
    is_fragment = np.array([[span.is_fragment] for span in matches.task.clauses])
    return softmax(np.vecmat(common + is_fragment * added, matches.features))


def span_features(matches: Matches, shares: Floats) -> Features:
    """For each span: how well its best candidate fits, and what kind of span it is."""
    task, count = matches.task, len(shares)
    best = matches.features[np.arange(count), :, shares.argmax(axis=1)]
    kinds = np.array([span.kind for span in task.clauses])
    has_clauses = bool((kinds == "clause").any())
    of_apis = shares @ (matches.apis[:, None] == np.arange(matches.apis.max() + 1))
    # Each span against those before it. A task that has clauses is no span of its own.
    earlier = np.tri(count, k=-1) * (np.arange(count) >= has_clauses)
    return {
        "bias": np.ones(count),
        **{name: best[:, matches.names.index(name)] for name in _OF_THE_BEST},
        "unknown_words": task.unknown,
        "has_parts": (kinds == "task") & has_clauses,
        **{f"is_{kind}": kinds == kind for kind in ("clause", "item", "phrase", "file")},
        "has_verb": list(map(bool, task.verbs)),
        "sharpness": shares.max(axis=1),
        "same_call": (shares @ shares.T * earlier).max(axis=1),
        "same_api": (of_apis @ of_apis.T * earlier).max(axis=1) * (kinds != "clause"),
    }


def need_features(
    index: OperationIndex, task: Task, scores: Scores, call: int, allowed: Mask
) -> Iterator[tuple[Indices, Features, Features]]:
    """For each need of a call: its sources, their features, and its own."""
    arrays, starts = index.arrays, index.needs.indptr
    for need in range(*arrays["need_starts"][call : call + 2]):
        rows = np.arange(starts[need], starts[need + 1])
        if not len(rows := rows[allowed[index.needs.indices[rows]]]):
            continue
        sources, noun = index.needs.indices[rows], int(arrays["need_nouns"][need])
        of: Features = dict(zip(SOURCE_FEATURES, arrays["source_features"][rows].T, strict=True))
        of |= {
            "task_cosine": index.cosines("descriptions", task.span_vectors[:1], sources)[0],
            "stated": np.sqrt([scores.stated.get(source, 0) for source in sources.tolist()]),
            "search_with_names": of["searches"] * task.has_names,
            "both_personal": of["is_personal"] * task.given.is_personal,
        }
        of_need = dict(zip(NEED_FEATURES, arrays["need_features"][need].tolist(), strict=True)) | {
            "bias": 1,
            "noun_given": index.vocabulary.terms[noun] in task.given.nouns,
            "code_given": task.given.has_code,
            "noun_mentioned": noun in task.terms.ids,
            "clauses": math.log(max(sum(span.kind == "clause" for span in task.clauses), 1)),
            "has_names": task.has_names,
            "is_abstract": task.given.is_abstract,
            "source_stated": of["stated"].max(),
            "has_own_record": of["own_record"].any(),
        }
        yield sources, of, of_need


def weighted(features: Features, weights: Mapping[str, float]) -> Any:
    """The weighted sum of the features that `weights` names."""
    return list(weights.values()) @ np.array([features[name] for name in weights], np.float32)


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
