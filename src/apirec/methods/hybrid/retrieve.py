"""Stage 1: the few signals that are cheap for every API, and the score that picks candidates."""

import math
from dataclasses import dataclass

import numpy as np

from apirec.arrays import Floats, Indices, largest
from apirec.methods.base import Request
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.index import EncodedText, Index
from apirec.methods.hybrid.rows import Rows

CONTENT = (
    *("purpose", "purpose_z", "description_z", "rest_z", "passage"),
    *("bm25", "coverage", "pairs", "name_coverage", "named"),
)
"""How a text matches an API's own passages: by meaning, and by words."""

_PRIOR_APIS = 100
_NEIGHBOURS = 128
_VOTE_SHARPNESS = 8
_ABSTENTIONS = 3  # votes for no API, so that a few far apps mean little


@dataclass(frozen=True)
class TextMatch:
    """A text against the APIs' passages."""

    text: EncodedText
    cosines: Floats
    """With every document."""
    signals: Floats
    """`CONTENT` by APIs."""
    score: Floats
    """The weighted sum of the signals."""
    best: int
    log_total: float
    """What makes the score a log-probability: the logarithm of the softmax's denominator."""


@dataclass(frozen=True)
class AppMatch:
    """A text against the history."""

    by_words: Floats
    """The TF-IDF cosine with every app."""
    neighbours: Indices
    """The nearest apps, nearest first."""
    similarity: Floats
    votes: Floats
    cues: Rows
    best_cue: Floats
    classifier: Floats
    novelty: float
    """How much closer the text is to its best API's own passages than to any app."""


@dataclass(frozen=True)
class UsesMatch:
    """The APIs in use against the history."""

    apis: Indices
    co_use: Rows
    mean_co_use: Floats
    name_likeness: Floats


@dataclass(frozen=True)
class Retrieval:
    history: History
    content: TextMatch | None
    apps: AppMatch | None
    uses: UsesMatch | None
    score: Floats
    """For each API, a sum of rough probabilities: any one source can make it a candidate."""


def retrieve(
    index: Index, history: History, weights: Floats, request: Request, text: EncodedText | None
) -> Retrieval:
    content = apps = uses = None
    score = history.share.astype(float)
    in_use = np.array(request.uses, np.intp)
    if text:
        content = _match_text(index, text, weights, in_use)
        # The root keeps the order of weak matches from vanishing beside the other terms.
        score += np.exp((content.score - content.log_total) / 2)
    if content and history.size:
        apps = _match_apps(index, history, content, in_use, request.app)
        score += apps.votes + apps.best_cue + np.sqrt(apps.classifier)
    if request.uses:
        uses = _match_uses(index, history, in_use)
        score += 2 * uses.mean_co_use + uses.name_likeness / np.sqrt(history.size + 1)
    return Retrieval(history, content, apps, uses, score)


def similarity(by_words: Floats, by_meaning: Floats) -> Floats:
    """The kernel between two texts, from their TF-IDF cosine and their encoder cosine."""
    return by_words + 0.5 * np.exp(2 * (by_meaning - 1))


def _match_text(index: Index, text: EncodedText, weights: Floats, in_use: Indices) -> TextMatch:
    cosines = index.scan.cosines(text.vector)
    passages, starts = cosines[: index.first_app], index.passage_starts[:-1]
    signals = np.zeros((len(CONTENT), len(starts)), np.float32)
    purpose, purpose_z, description_z, rest_z, passage = signals[:5]
    bm25, coverage, pairs, name_coverage, named = signals[5:]

    parts = passages * index.purpose_weights
    np.add.reduceat(parts, starts, out=purpose)
    np.maximum.reduceat(passages, starts, out=passage)
    parts[starts] = 0
    # The purpose without the best operation: all that is left if that one is a stray.
    rest_z[:] = _standardised(purpose - np.maximum.reduceat(parts, starts), index.spread)
    purpose_z[:] = _standardised(purpose, index.spread)
    description_z[:] = _standardised(passages[starts], index.spread)

    postings, idf = Rows.of(index.bm25, text.stems), index.bm25_idf[text.stems]
    bm25[:] = postings.sum() / 10
    # The share of the text's words that the API has. A word that no API has is the rarest.
    shares = idf / (idf.sum() + (len(text.words) - len(idf)) * math.log(2 * len(starts) + 2))
    coverage[:] = np.bincount(postings.columns, shares.repeat(postings.lengths), len(starts))
    pairs[:] = Rows.of(index.pair_postings, text.pairs).sum() / max(len(text.words) - 1, 1)
    name_coverage[:] = Rows.of(index.name_postings, text.stems).sum()
    name_coverage *= name_coverage * name_coverage
    for api, name in text.names.items():
        named[api] = name.distinctive
        name_coverage[api] *= name.distinctive

    score = weights @ signals
    score[in_use] = score.min()  # the others compete for what is left to add
    best = int(score.argmax())
    log_total = float(score[best] + np.log(np.exp(score - score[best]).sum()))
    return TextMatch(text, cosines, signals, score, best, log_total)


def _standardised(cosines: Floats, spread: float) -> Floats:
    """A tenth of the z-score, which means the same for every encoder.

    In a small catalog the good matches would set the variance, so it leans on that of chance.
    """
    centred: Floats = cosines - cosines.sum() / len(cosines)
    variance = (centred @ centred + _PRIOR_APIS * spread**2) / (len(centred) + _PRIOR_APIS)
    centred /= 10 * math.sqrt(variance) + 0.1
    return centred


def _match_apps(
    index: Index, history: History, content: TextMatch, in_use: Indices, own: int | None
) -> AppMatch:
    text = content.text
    by_words = Rows.of(index.app_postings, text.terms).sum(text.weights)
    alike = similarity(by_words, content.cosines[index.first_app :])
    alike[history.unsearched] = 0
    if own is not None:
        alike[own] = 0
    nearest = largest(alike, _NEIGHBOURS)
    nearest = nearest[alike[nearest] > 0]
    votes = np.exp(_VOTE_SHARPNESS * alike[nearest]) * history.app_weights[nearest]
    votes = Rows.of(index.catalog.links, nearest).sum(votes / (votes.sum() + _ABSTENTIONS))
    cues = Rows.of(history.cues, text.terms)
    predicted = history.classifier.predict(text)
    predicted[in_use] = 0
    predicted /= predicted.sum() or 1
    if index.encoder:
        own_passages = content.signals[CONTENT.index("passage"), content.best]
        novelty = own_passages - content.cosines[index.first_app + nearest].max(initial=0)
    else:
        start, end = index.passage_starts[content.best : content.best + 2]
        novelty = index.word_cosines(text, start, end).max() - by_words[nearest].max(initial=0)
    return AppMatch(
        by_words,
        nearest,
        alike[nearest],
        votes,
        cues,
        cues.max(),
        predicted,
        float(novelty),
    )


def _match_uses(index: Index, history: History, apis: Indices) -> UsesMatch:
    co_use, names = Rows.of(history.co_use, apis), Rows.of(index.name_stems, apis)
    likeness = Rows.of(index.name_postings, names.columns).sum(names.values)
    return UsesMatch(apis, co_use, co_use.sum() / len(apis), np.sqrt(likeness))
