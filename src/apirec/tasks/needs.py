"""The needs of a request, each with the APIs that meet it, whatever is allowed or in use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from apirec.arrays import Floats, Mask, largest
from apirec.engine import Engine, Resolved
from apirec.methods.base import Ranking
from apirec.methods.evidence import Evidence, Named, Remark
from apirec.reading import Phrase
from apirec.substitutes import CLEAR_SUBSTITUTE
from apirec.tasks.scorer import Candidates, Scorer

# The least probability for a pick. A phrase that was read may have been misread.
_GIVEN, _READ = 0.45, 0.6
_BY_WORDS = 0.35  # without vectors, even a plain match seldom reaches those
_SHARE_OF_BEST = 0.45  # of the highest probability, from which an API meets the need too
_SERVES = 0.25

# With real apps, by an API's probability for the whole text. Chosen on held-out apps.
_USUAL = 0.35  # from this, it is an implied need
_TOGETHER = 0.1  # an API used by this share of its apps is no substitute, however alike
_SUPPORTED, _LEAST_ODDS = 0.3, 0.2  # below the first, its odds for a need fall towards the second
_OWN_WEIGHT = 0.1  # of its score for the need alone, in the order among rivals
_MAX_USUAL = 8


@dataclass(frozen=True)
class Wanted:
    """A need, before anything is chosen for it."""

    text: str
    probabilities: Floats
    """That each API meets it."""
    meets: Mask
    serves: Mask
    """Those and the APIs that will do if already in use, though it is not their main job."""
    scores: Floats
    """The method's order among the APIs that meet it equally."""
    explain: Callable[[int], list[Evidence]]
    named: int | None = None
    """The API that it asks for by name."""
    implied: bool = False
    optional: bool = False
    """Whether any earlier pick that meets it will do."""


class History(NamedTuple):
    """What real apps with such a text use. Examples say too little about that."""

    ranking: Ranking
    scores: Floats
    pooled: Floats


def find_needs(engine: Engine, resolved: Resolved) -> list[Wanted]:
    """The needs that the text states, in its order, then those that it implies."""
    reading, request = resolved.reading, resolved.request
    found = _of_text(engine, resolved, Scorer(engine, request.app)) if request.text else []
    titles = {api: engine.catalog.apis[api].title for api in reading.replaced}
    return found + [_instead_of(engine, api, f"instead of {name}") for api, name in titles.items()]


def _of_text(engine: Engine, resolved: Resolved, scorer: Scorer) -> list[Wanted]:
    reading, history = resolved.reading, None
    scorer.rank([phrase.text for phrase in reading.phrases])
    if engine.has_history and not resolved.given:
        (whole,) = scorer.rank([resolved.request.text])
        history = History(whole, scores := scorer.scores(whole), scorer.pooled(scores))

    enough = _BY_WORDS if not engine.reader.encoder else _GIVEN if resolved.given else _READ
    found, tags = [], []
    for phrase in reading.phrases:
        candidates = scorer.candidates(phrase)
        for need in _stated(engine, scorer, candidates, history, enough):
            if need.meets.any():
                tags += candidates.parts
            if need.meets.any() or phrase.is_sure:
                found.append(need)
    if resolved.given:
        return found
    if not (reading.replaced or any(phrase.is_sure for phrase in reading.needs)):
        tags += engine.reader.usual(reading)
    for tag in dict.fromkeys(tags):
        candidates = scorer.candidates(Phrase(tag.replace("-", " ")))
        for need in _stated(engine, scorer, candidates, None, _GIVEN):
            if need.meets.any() and not any(_same(need, other) for other in found):
                found.append(replace(need, implied=True))
    return [*found, *(_usual(engine, resolved, history) if history else ())]


def _same(need: Wanted, other: Wanted) -> bool:
    return bool(other.meets.any() and need.meets[other.probabilities.argmax()])


def _stated(
    engine: Engine, scorer: Scorer, candidates: Candidates, history: History | None, enough: float
) -> Iterator[Wanted]:
    """One need for a phrase, or one for each API that it names."""
    phrase, ranking = candidates.phrase, candidates.ranking
    probabilities = candidates.probabilities()
    scores = candidates.scores
    if engine.has_history and ranking.confident:  # its apps say all there is about a bare name
        probabilities = np.maximum(probabilities, scores * engine.undescribed)
    if history:
        support = probabilities * np.minimum(_LEAST_ODDS + history.pooled / _SUPPORTED, 1)
        probabilities = support / (support + 1 - probabilities)
        scores = history.scores + _OWN_WEIGHT * scores

    def explain(api: int) -> list[Evidence]:
        if api in ranking.apis and (evidence := ranking.explain(api)):
            return evidence
        if tags := engine.catalog.apis[api].tags:
            return [Remark(f"tagged {', '.join(tags)}")]
        closest = max(ranking.apis[:3].tolist(), key=lambda other: scorer.substitutes(other)[api])
        return engine.substitutes.explain(closest, api) if closest != api else []

    named = {}
    for name in phrase.names:
        if name.apis:
            api = max(name.apis, key=probabilities.__getitem__)
            if probabilities[api] >= enough or (phrase.is_sure and name.is_distinct):
                named[api] = name.text
    for api, spelling in named.items():
        need = _instead_of(engine, api, phrase.text if len(named) == 1 else spelling)
        yield _with_named(need, api, spelling, explain, float(probabilities[api]))
    if not named:
        best = probabilities.max()
        meets = (probabilities >= _SHARE_OF_BEST * best) & (best >= enough)
        serves = meets | (probabilities >= _SERVES) & (best >= enough)
        yield Wanted(phrase.text, probabilities, meets, serves, scores, explain)


def _with_named(
    need: Wanted, api: int, spelling: str, explain: Callable[[int], list[Evidence]], chance: float
) -> Wanted:
    """The need for one API by name. Its substitutes serve where it is not allowed."""
    need.probabilities[api], need.meets[api] = max(chance, 0.5), True

    def reasons(other: int) -> list[Evidence]:
        if other != api:
            return need.explain(other)
        return [Named(spelling), *(each for each in explain(api) if not isinstance(each, Named))]

    return replace(need, explain=reasons, named=api, optional=False)


def _usual(engine: Engine, resolved: Resolved, history: History) -> Iterator[Wanted]:
    """The APIs that such apps mostly use. Each is a need, unless a substitute is picked."""
    scores = history.scores * engine.used_by_real_apps
    for api in largest(scores, _MAX_USUAL).tolist():
        if scores[api] >= _USUAL and (resolved.allowed[api] or api in resolved.request.uses):
            record = engine.catalog.apis[api]
            need = _instead_of(engine, api, (*record.tags, record.title)[0])
            apart = engine.co_use_shares(api) < _TOGETHER
            need.meets[:] &= apart
            need.serves[:] &= apart
            need.probabilities[:] *= scores[api] / 2
            need.probabilities[api], need.meets[api], need.serves[api] = scores[api], True, True
            reasons = partial(_either, api, history.ranking.explain, need.explain)
            yield replace(need, explain=reasons, implied=True)


def _either(
    api: int,
    own: Callable[[int], list[Evidence]],
    rest: Callable[[int], list[Evidence]],
    other: int,
) -> list[Evidence]:
    return own(other) if other == api else rest(other)


def _instead_of(engine: Engine, api: int, text: str) -> Wanted:
    alike = engine.substitutes.of(api)
    meets = alike >= max(CLEAR_SUBSTITUTE, _SHARE_OF_BEST * float(alike.max()))
    serves, explain = engine.substitutes.clear(api), partial(engine.substitutes.explain, api)
    return Wanted(text, alike, meets, serves, alike, explain, optional=True)
