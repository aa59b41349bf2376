"""Stage 2: the features of the candidates.

None depends on which other APIs are candidates, so a filter never changes a score.
"""

from collections.abc import Collection

import numpy as np

from apirec.arrays import Floats, Indices
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.index import Index, Name
from apirec.methods.hybrid.retrieve import (
    CONTENT,
    AppMatch,
    Retrieval,
    TextMatch,
    UsesMatch,
    similarity,
)
from apirec.methods.hybrid.rows import Rows
from apirec.text.vectors import SCALE

GROUPS = {
    "ridge": ("ridge", "ridge_gap"),
    "votes": ("votes", "root_votes"),
    "direct": ("content", "content_gap", "purpose", "passage", "bm25", "coverage"),
    "names": ("name_coverage", "named", "name_trust", "name_habit", "most_named", "all_named"),
    "cues": ("best_cue", "all_cues"),
    "classifier": ("classifier", "log_classifier", "classifier_gap"),
    "co-use": ("best_co_use", "mean_co_use", "root_co_use"),
    "ease": ("ease",),
    "likeness": ("name_likeness", "description_likeness"),
    "popularity": ("usage", "share", "log_share"),
    "recency": ("trend",),
    "unused": ("unused", "unused_content", "unused_purpose"),
    "query": ("length", "nearest_app", "in_use", "in_use_usage"),
}
"""The features that the setting `without` switches off by each name."""

FEATURES = tuple(name for names in GROUPS.values() for name in names)
_COLUMN = {name: column for column, name in enumerate(FEATURES)}

_RIDGE_APPS = 48
_RIDGE_PENALTY = 1.0

Values = dict[str, Floats | float]


def features(
    index: Index, history: History, found: Retrieval, apis: Indices, without: Collection[str]
) -> Floats:
    """Candidates by `FEATURES`. Those of a part that the request lacks are zero."""
    share = history.share[apis]
    values: Values = {
        "usage": np.log1p(history.usage[apis]),
        "share": share,
        "log_share": np.log(share),
        "trend": np.log(history.recent_share[apis] / share),
    }
    if found.content and found.apps:
        values |= _of_content(history, found.content, apis)
        values |= _of_apps(index, found.content, found.apps, found.uses, apis)
    if found.uses:
        values |= _of_uses(index, history, found.uses, apis)
    matrix = np.zeros((len(FEATURES), len(apis)))
    for name, value in values.items():
        matrix[_COLUMN[name]] = value
    for group in without:
        matrix[[_COLUMN[name] for name in GROUPS.get(group, ())]] = 0
    return matrix.T


def name_trust(history: History, api: int, name: Name) -> float:
    """The chance that a text with this name is about the API."""
    return float((history.times_meant[api] + name.distinctive) / (history.times_spelt[api] + 1))


def _of_content(history: History, content: TextMatch, apis: Indices) -> Values:
    trust = {api: name_trust(history, api, name) for api, name in content.text.names.items()}
    score = content.score[apis]
    signals = dict(zip(CONTENT, content.signals[:, apis], strict=True))
    chances, unused = np.exp(score - content.log_total), 1 / (1 + history.usage[apis])
    return {
        **{name: signal for name, signal in signals.items() if name in _COLUMN},
        "content": chances,
        # For an API that no app uses, its own text is all there is to go by.
        "unused": unused,
        "unused_content": unused * chances,
        "unused_purpose": unused * signals["purpose"],
        "content_gap": content.score[content.best] - score,
        "name_trust": np.array([trust.get(api, 0) for api in apis.tolist()]),
        "name_habit": history.times_meant[apis] / (history.usage[apis] + 1),
        "most_named": max(trust.values(), default=0),
        "all_named": np.log1p(sum(trust.values())),
        "length": np.log1p(len(content.text.words)),
    }


def _of_apps(
    index: Index, content: TextMatch, apps: AppMatch, uses: UsesMatch | None, apis: Indices
) -> Values:
    ridge, votes, predicted = _ridge(index, apps), apps.votes[apis], apps.classifier[apis]
    if uses:
        ridge[uses.apis] = 0
    return {
        "ridge": ridge[apis],
        "ridge_gap": ridge.max() - ridge[apis],
        "votes": votes,
        "root_votes": np.sqrt(votes),
        "best_cue": apps.best_cue[apis],
        "all_cues": apps.cues.sum(content.text.weights)[apis],
        "classifier": predicted,
        "log_classifier": np.log(predicted + 1e-5),
        "classifier_gap": apps.classifier.max() - predicted,
        "nearest_app": float(apps.similarity.max(initial=0)),
    }


def _of_uses(index: Index, history: History, uses: UsesMatch, apis: Indices) -> Values:
    candidates, in_use = (
        index.vectors.take(index.passage_starts.take(some), axis=0).astype(np.float32)
        for some in (apis, uses.apis)
    )
    mean, count = uses.mean_co_use[apis], len(uses.apis)
    return {
        "best_co_use": uses.co_use.max()[apis],
        "mean_co_use": mean,
        "root_co_use": np.sqrt(mean),
        "ease": Rows.of(history.ease, uses.apis).sum()[apis],
        "description_likeness": (in_use @ candidates.T).max(axis=0) / SCALE**2,
        "name_likeness": uses.name_likeness[apis],
        "in_use": np.log1p(count),
        "in_use_usage": np.log1p(history.usage[uses.apis].sum() / count),
    }


def _ridge(index: Index, apps: AppMatch) -> Floats:
    """Kernel ridge regression from the nearest apps to their APIs.

    Unlike a vote, it discounts apps that repeat each other, so each need in a text counts.
    """
    nearest = apps.neighbours[:_RIDGE_APPS]
    documents = index.first_app + nearest
    vectors = index.vectors[documents] / np.float32(SCALE)
    terms = Rows.of(index.documents, documents)
    # A term that only one of them has adds nothing off the diagonal.
    shared = np.bincount(terms.columns) > 1
    columns, kept = np.flatnonzero(shared), shared[terms.columns]
    dense = np.zeros((len(nearest), len(columns)), np.float32)
    rows = np.arange(len(nearest)).repeat(terms.lengths)
    dense[rows[kept], columns.searchsorted(terms.columns[kept])] = terms.values[kept]
    by_words = dense @ dense.T
    np.fill_diagonal(by_words, 1 + _RIDGE_PENALTY)
    kernel = similarity(by_words, vectors @ vectors.T)
    weights = np.linalg.solve(kernel, apps.similarity[:_RIDGE_APPS])
    return Rows.of(index.catalog.links, nearest).sum(weights)
