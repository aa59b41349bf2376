"""How relevant each API is to each phrase of a description."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from apirec.arrays import Floats, Mask, largest
from apirec.engine import Engine, Resolved
from apirec.methods.base import Ranking, Request
from apirec.methods.evidence import Evidence, Named
from apirec.reading.phrases import Phrase

_DEPTH = 48
_UNRELATED = 0.4  # what is left of the score of an API that shares no word with the phrase
_EXACT_MATCH = 0.8  # a phrase that is a tag or a name is a need even if no one API stands out

_LONG_TEXT = 800  # characters
_MOSTLY = 0.8
_PASSAGE = 6  # phrases
_PASSAGE_WEIGHT = 0.7

_MIN_PROPAGATED = 0.04
_MAX_PROPAGATED = 12
_SURE_SUBSTITUTE = 0.6  # the probability at which an API gets all of another's score

# Where only a method's order counts: the first API's score, and how fast the others' fall.
_FIRST_PLACE = 0.6
_PHRASE_DECAY = 2
_TEXT_DECAY = 0.7

_PHRASE_FLOOR = 0.02
# By role: the phrase's weight in the mean, and the least probability for the whole text.
_ROLE_WEIGHTS = {"item": (0.6, 0.05), "prose": (0.4, 0.02), "subject": (0.4, 0.02)}

type SubstitutesOf = Callable[[int], Floats]


class PhraseRelevance:
    """Each API's relevance to one phrase, from 0 to 1.

    It is a weighted geometric mean of the API's probability for the phrase alone, which is often
    ambiguous, and for the whole text, which is dominated by other needs.
    """

    def __init__(
        self,
        phrase: Phrase,
        scores: Floats,
        whole: Floats,
        whole_kinds: Floats,
        substitutes: SubstitutesOf,
        explain: Callable[[int], list[Evidence]],
    ) -> None:
        self.phrase = phrase
        self.explain = cache(explain)
        self._scores, self._substitutes = scores, substitutes
        self._whole_kinds = whole_kinds
        self.own = self._combine(scores, whole)
        """The relevance of each API itself."""
        self._alone = _with_substitutes(scores, substitutes)
        self.kind = self._combine(self._alone, self._whole_kinds)
        """The relevance of each API or a substitute for it."""
        self.remaining = self.kind
        """What remains of `kind` after `remove`."""
        self._removed = np.zeros(len(scores), bool)

    def remove(self, apis: Mask) -> None:
        """Take away the relevance of these APIs, and what their substitutes got from it."""
        self._removed |= apis
        if self._scores.max(where=apis, initial=0) >= _MIN_PROPAGATED:
            kinds = _with_substitutes(self._scores * ~self._removed, self._substitutes)
            self.remaining = self._combine(kinds, self._whole_kinds)
        self.remaining = self.remaining * ~self._removed

    def share_alone(self, api: int) -> float:
        """The relevance of this kind of API as a share of the highest, for the phrase alone."""
        return float(self._alone[api] / max(self._alone.max(), 1e-9))

    def names(self, api: int) -> bool:
        """Whether the text names this API."""
        return any(isinstance(item, Named) for item in self.explain(api))

    def _combine(self, part: Floats, whole: Floats) -> Floats:
        share, floor = _ROLE_WEIGHTS[self.phrase.role]
        part, whole = np.maximum(part, _PHRASE_FLOOR * whole), whole + floor * (1 - whole)
        combined: Floats = part**share * whole ** (1 - share)
        return combined


def find_relevances(
    engine: Engine, resolved: Resolved, substitutes: SubstitutesOf
) -> list[PhraseRelevance]:
    """The relevances for each phrase, and for each API that the text wants replaced."""
    relevances = _of_phrases(engine, resolved, substitutes) if resolved.request.text else []
    for api in resolved.reading.replaced:
        phrase = Phrase(f"instead of {engine.catalog.apis[api].title}", "item")
        alike, reasons = substitutes(api), partial(engine.substitutes.explain, api)
        relevances.append(PhraseRelevance(phrase, alike, alike, alike, substitutes, reasons))
    return relevances


def _of_phrases(
    engine: Engine, resolved: Resolved, substitutes: SubstitutesOf
) -> list[PhraseRelevance]:
    text = resolved.request.text
    phrases = resolved.reading.phrases
    passages = _passages(text, phrases)
    asked = [text, *passages, *(phrase.text for phrase in phrases)]
    texts = list(dict.fromkeys(filter(None, asked)))
    # Every API is ranked: one that is in use or barred still shows what kind is needed.
    requests = [Request(each, app=resolved.request.app) for each in texts]
    rankings = engine.rank(requests, [np.ones_like(resolved.allowed)] * len(texts), _DEPTH)
    ranked, whole = dict(zip(texts, rankings, strict=True)), rankings[0]
    overall = _as_probabilities(engine, whole, _TEXT_DECAY)

    @cache
    def context(passage: str) -> tuple[Floats, Floats]:
        scores = overall
        if passage:
            nearby = _as_probabilities(engine, ranked[passage], _TEXT_DECAY)
            scores = np.maximum(scores, _PASSAGE_WEIGHT * nearby)
        return scores, _with_substitutes(scores, substitutes)

    def explain(part: Ranking, api: int) -> list[Evidence]:
        for ranking in (part, whole):
            if api in ranking.apis and (evidence := ranking.explain(api)):
                return evidence
        closest = max(part.apis[:3].tolist(), key=lambda other: substitutes(other)[api])
        return engine.substitutes.explain(closest, api) if closest != api else []

    relevances = []
    for phrase, passage in zip(phrases, passages, strict=True):
        part = ranked[phrase.text]
        scores, reasons = _phrase_scores(engine, phrase, part), partial(explain, part)
        relevances.append(PhraseRelevance(phrase, scores, *context(passage), substitutes, reasons))
    return relevances


def _passages(text: str, phrases: list[Phrase]) -> list[str]:
    """For each phrase, those around it, where the whole is too long or varied to judge it by."""
    count = -(-len(phrases) // _PASSAGE)
    asked = sum(phrase.role == "item" for phrase in phrases)
    if count <= 1 or (len(text) <= _LONG_TEXT and asked < _MOSTLY * len(phrases)):
        return [""] * len(phrases)
    groups = np.array_split(np.array([phrase.text for phrase in phrases], object), count)
    return [", ".join(group) for group in groups for _ in group]


def _phrase_scores(engine: Engine, phrase: Phrase, ranking: Ranking) -> Floats:
    # Only a phrase must fit by itself: a whole text may be mostly about what nothing meets.
    scores = _as_probabilities(engine, ranking, _PHRASE_DECAY) * ranking.confident
    # A ranking also holds what apps with this need use for their other needs.
    related = engine.substitutes.sharing_a_word(phrase.text)
    for mention in engine.catalog.names.mentions(phrase.text):
        related[mention.apis] = True
    if scores.max(where=related, initial=0) >= _UNRELATED * scores.max():
        scores[~related] *= _UNRELATED
    exact = engine.catalog.tagged(phrase.text)
    if len(exact):  # "payments" says no more than the kind, so the usual choice should lead
        scores[exact] *= np.sqrt(engine.catalog.usage_share(exact))
    else:
        exact = np.array(engine.catalog.names.lookup(" ".join(phrase.keywords)), np.intp)
    if 0 < (best := scores[exact].max(initial=0)) < _EXACT_MATCH:
        scores[exact] *= _EXACT_MATCH / best
    return scores


def _as_probabilities(engine: Engine, ranking: Ranking, decay: float) -> Floats:
    scores = np.zeros(len(engine.catalog.apis), np.float32)
    if engine.method.calibrated:
        scores[ranking.apis] = ranking.scores.clip(0, 1)
    else:
        places = np.arange(1, len(ranking.apis) + 1)
        scores[ranking.apis] = _FIRST_PLACE / places**decay * (ranking.scores != 0)
    return scores


def _with_substitutes(scores: Floats, substitutes: SubstitutesOf) -> Floats:
    """Three payment APIs at 0.3 each are a sure need for payments."""
    missed = 1 - scores
    for api in largest(scores, _MAX_PROPAGATED).tolist():
        if scores[api] >= _MIN_PROPAGATED:
            missed *= 1 - scores[api] * np.minimum(substitutes(api) / _SURE_SUBSTITUTE, 1)
    return 1 - missed
