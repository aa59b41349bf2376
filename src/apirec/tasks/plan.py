"""One API for each need in a description."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from apirec.arrays import Floats, largest
from apirec.engine import Engine, Resolved
from apirec.errors import ApirecError
from apirec.methods import DEFAULT_METHOD
from apirec.methods.evidence import used_with
from apirec.query import Need, Plan, Query, Result
from apirec.reasons import reference
from apirec.tasks.phrase_relevance import PhraseRelevance, find_relevances

# The relevance that earns a pick: a phrase's first, its next, and the next of a short phrase.
_ENOUGH = {"item": 0.25, "prose": 0.3, "subject": 0.4}
_ENOUGH_FOR_ANOTHER = 0.4
_ENOUGH_FOR_A_SHORT_PHRASE = 0.7

_RIVAL = 0.7  # an API with this share of a phrase's highest relevance meets the need too
_SAME_KIND = (
    0.15  # the probability of substitution that closes an API to a phrase that the pick meets
)
_SAME_FOR_SURE = 0.4  # and to every other phrase
_CO_USE_GAIN = 3.0  # the gain for an API that all apps of a chosen API use too
_KIND_SHARE = 0.05  # lets a substitute that was not ranked itself be picked
_MANY_PHRASES = 16  # a longer text is mostly not needs, so a phrase with no pick is passed over
_LABEL_LENGTH = 100


@dataclass
class _Choice:
    """A need, and the API that meets it."""

    api: int
    place: int
    """Of the phrase to which it is most relevant."""
    scores: Floats
    """Of every API for this need."""
    also: list[int] = field(default_factory=list)


def plan(engine: Engine, query: Query, k: int, needs: Sequence[str] = ()) -> Plan:
    """One API for each need in the query's text, with up to k alternatives to each."""
    if k < 0:
        raise ApirecError(f"k must be 0 or more, not {k}.")
    if not engine.method.reads_text:
        raise ApirecError(
            f"A plan reads a description, which the method {engine.method_name} cannot. "
            f"Train with the method {DEFAULT_METHOD}."
        )
    resolved = engine.resolve(query, needs)
    if not (resolved.request.text or resolved.reading.replaced):
        raise ApirecError("A plan needs a description of the app.")
    return _Planner(engine, resolved).plan(k)


class _Planner:
    """Greedy: picks the most relevant API first, and bars its substitutes from later picks."""

    def __init__(self, engine: Engine, resolved: Resolved) -> None:
        self._engine, self._resolved = engine, resolved
        self._substitutes = cache(engine.substitutes.of)
        self._relevances = find_relevances(engine, resolved, self._substitutes)
        self._in_use = list(resolved.request.uses)
        self._choices: list[_Choice] = []
        self._usable = resolved.allowed.copy()
        self._usable[self._in_use] = True
        self._answered: set[int] = set()
        self._co_use = np.zeros(len(self._usable), np.float32)
        for api in self._in_use:
            self._add_co_use(api)

    def plan(self, k: int) -> Plan:
        places = range(len(self._relevances))
        subjects = [place for place in places if self._relevances[place].phrase.role == "subject"]
        # "Online shop with checkout": the subject only gets what no other phrase asks for.
        for group in ([place for place in places if place not in subjects], subjects):
            while (place := self._most_relevant(group)) is not None:
                self._choose(place)
        needs = self._needs(k)
        picks = sorted((need.pick for need in needs if need.pick), key=lambda pick: -pick.score)
        message = ""
        if not self._choices:
            where = self._resolved.where
            within = " that passes the filters" if where else ""
            message = f"Nothing in the catalog{within} clearly meets a need in the text."
            message += self._engine.filters.unknown_value(where)
        return Plan(
            results=picks,
            confident=not message,
            message=message,
            ruled_out=self._engine.references(self._resolved.reading.ruled_out),
            in_use=self._engine.in_use(self._resolved),
            constraints=[check.report() for check in self._resolved.checks],
            needs=needs,
        )

    def _asked(self, place: int) -> bool:
        """Whether the phrase is a need in its own right, which the plan must account for."""
        return (
            self._relevances[place].phrase.role == "item" and len(self._relevances) <= _MANY_PHRASES
        )

    def _most_relevant(self, places: list[int]) -> int | None:
        remaining = {}
        for place in places:
            relevance = self._relevances[place]
            enough = _ENOUGH[relevance.phrase.role]
            if place in self._answered:
                served = relevance.phrase.short and any(c.place == place for c in self._choices)
                enough = _ENOUGH_FOR_A_SHORT_PHRASE if served else _ENOUGH_FOR_ANOTHER
            if (top := relevance.remaining.max(where=self._usable, initial=0)) >= enough:
                remaining[place] = top
        return max(remaining, key=remaining.__getitem__, default=None)

    def _choose(self, place: int) -> None:
        relevance = self._relevances[place]
        remaining = relevance.remaining * self._usable
        rivals = remaining >= _RIVAL * remaining.max()
        scores = (relevance.own + _KIND_SHARE * relevance.kind) * (1 + _CO_USE_GAIN * self._co_use)
        api = int((relevance.own * rivals).argmax())
        if not (rivals[api] and relevance.names(api)):
            in_use = [api for api in self._in_use if rivals[api]]
            api = max(in_use, key=remaining.__getitem__, default=int((scores * rivals).argmax()))
        self._choices.append(
            _Choice(api, place, np.minimum(scores / scores[api], 1) * remaining[api])
        )
        self._add_co_use(api)
        for other in range(len(self._relevances)):
            self._close(other, self._choices[-1])

    def _close(self, place: int, choice: _Choice) -> None:
        """Bar the chosen API's substitutes from a phrase, unless it asks for them by name."""
        relevance, alike = self._relevances[place], self._substitutes(choice.api)
        meets = relevance.kind[choice.api] >= max(_RIVAL * relevance.kind.max(), _ENOUGH["item"])
        if self._asked(place):  # or the text's main API would meet whatever stands near it
            meets &= relevance.share_alone(choice.api) >= _RIVAL
        closed = alike >= (_SAME_KIND if meets or place == choice.place else _SAME_FOR_SURE)
        for api in largest(relevance.own * closed, 3).tolist():
            if closed[api] and relevance.own[api] >= _ENOUGH["item"] and relevance.names(api):
                closed[api] = False
        closed[choice.api] = True
        relevance.remove(closed)
        if place == choice.place or meets:
            if place not in self._answered and place != choice.place:
                choice.also.append(place)
            self._answered.add(place)

    def _add_co_use(self, api: int) -> None:
        """Note, for every API, the largest share of a chosen API's apps that use it too."""
        catalog = self._engine.catalog
        together = catalog.co_use[[api]].toarray()[0]
        np.maximum(self._co_use, together / (catalog.usage[api] + 2), out=self._co_use)

    def _needs(self, k: int) -> list[Need]:
        stack = [*self._in_use, *(choice.api for choice in self._choices)]
        shared = Counter(choice.place for choice in self._choices)
        needs = [(c.place, self._need(c, stack, shared, k)) for c in self._choices]
        for place, relevance in enumerate(self._relevances):
            if place not in self._answered and (self._asked(place) or not self._choices):
                needs.append((place, Need(text=_label(relevance), status="unmet")))
        return [need for _, need in sorted(needs, key=lambda pair: pair[0])]

    def _need(self, choice: _Choice, stack: list[int], shared: Counter[int], k: int) -> Need:
        record, relevance = self._engine.catalog.apis[choice.api], self._relevances[choice.place]
        places = [choice.place, *(p for p in choice.also if p not in shared and self._asked(p))]
        text = "; ".join(_label(self._relevances[place]) for place in sorted(places))
        if shared[choice.place] > 1 and record.tags:
            text += f" ({record.tags[0]})"
        if choice.api in self._in_use:
            return Need(text=text, status="met", met_by=reference(record))

        beside = [api for api in dict.fromkeys(stack) if api != choice.api]

        def result(api: int) -> Result:
            evidence = relevance.explain(api) + used_with(
                self._engine.catalog, beside, api, limit=1
            )
            return self._engine.explainer.result(api, float(choice.scores[api]), evidence, beside)

        fitting = self._substitutes(choice.api) >= _SAME_KIND / 2
        if relevance.phrase.short:  # whatever fits it as well does the same job, unless tags differ
            akin = self._engine.filters.having("tag", record.tags) if record.tags else True
            fitting |= akin & (relevance.own >= _RIVAL * relevance.own[choice.api])
        fitting &= self._resolved.allowed
        fitting &= relevance.kind >= _RIVAL / 2 * relevance.kind[choice.api]
        fitting[stack] = False
        others = np.flatnonzero(fitting)
        others = others[np.argsort(-choice.scores[others], kind="stable")[:k]]
        alternatives = [result(api) for api in others.tolist()]
        return Need(text=text, status="picked", pick=result(choice.api), alternatives=alternatives)


def _label(relevance: PhraseRelevance) -> str:
    text = relevance.phrase.text
    return text if len(text) <= _LABEL_LENGTH else f"{text[:_LABEL_LENGTH].rstrip()}..."
