"""Stage 4: the rules applied to a ranking, which are for a bare tag and for confidence."""

import numpy as np

from apirec.arrays import Arrays, Floats, Mask, row
from apirec.catalog import Catalog
from apirec.methods.base import Request
from apirec.methods.hybrid.index import Index
from apirec.methods.hybrid.retrieve import CONTENT, Retrieval
from apirec.methods.hybrid.rows import Rows

_OF_THE_BEST_API = ("purpose", "passage", "coverage", "named")
_ROWS = [CONTENT.index(name) for name in _OF_THE_BEST_API]

CONFIDENCE = (
    *_OF_THE_BEST_API,
    "app_meaning",
    "app_words",
    "closest",
    "chance",
    "known_words",
    "length",
    "log_apis",
    "log_apps",
    "bias",
)

_UNTAGGED = 0.15  # the most that another API keeps, and the least that the tag gives
_MOST_USED = 0.7  # what it gives its most used API
_NEAREST_APPS = 16


def tag_bonus(catalog: Catalog, request: Request) -> Floats | None:
    """If the text is only a tag, such as "payments", the score that this gives each API."""
    if request.app is not None or not len(tagged := catalog.tagged(request.text)):
        return None
    if catalog.names.lookup(request.text):
        return None
    bonus = np.zeros(len(catalog.apis))
    bonus[tagged] = _UNTAGGED + (_MOST_USED - _UNTAGGED) * catalog.usage_share(tagged)
    return bonus


def tagged_first(scores: Floats, bonus: Floats) -> Floats:
    return np.where(bonus > 0, 1 - (1 - scores) * (1 - bonus), _UNTAGGED * scores)


def confident(arrays: Arrays, index: Index, found: Retrieval, allowed: Mask) -> bool:
    """Whether anything allowed is tied to the request by more than popularity or chance."""
    if found.content is None:
        return bool(found.uses and allowed[found.uses.co_use.columns].any())
    words = found.content.text.words.values()
    if not words:
        return False
    # An encoder finds any two texts alike in a language that it cannot read.
    readable = index.encoder and any(map(index.encoder.knows, words))
    weights = arrays["weights.confidence" if readable else "weights.confidence_in_words"]
    return bool(confidence_inputs(index, found, allowed) @ weights > 0)


def confidence_inputs(index: Index, found: Retrieval, allowed: Mask) -> Floats:
    """`CONFIDENCE`: how well the best allowed API fits, and the nearest app that uses one."""
    content, apps = found.content, found.apps
    assert content is not None
    best = (
        content.best
        if allowed[content.best]
        else np.where(allowed, content.score, -np.inf).argmax()
    )
    signals = content.signals[_ROWS, best]
    meaning = words = 0.0
    if apps:
        nearest = apps.neighbours[:_NEAREST_APPS]
        links = Rows.of(index.catalog.links, nearest)
        nearest = nearest.repeat(links.lengths)[allowed[links.columns]]
        meaning = float(content.cosines[index.first_app + nearest].max(initial=0))
        words = float(apps.by_words[nearest].max(initial=0))
    count = len(content.text.words)
    closest = max(meaning, signals[1])
    stems = content.text.stems.tolist()
    if best != content.best:  # the words of APIs that are not allowed are no sign of a fit
        stems = [
            stem
            for stem in stems
            if len(row(index.app_postings, stem)) or allowed[row(index.bm25, stem)].any()
        ]
    known = len(stems) / max(count, 1)
    sizes = np.log1p([count, len(allowed), found.history.size])
    return np.array([*signals, meaning, words, closest, index.chance, known, *sizes, 1])
