"""Ranking the APIs that can be used in place of one."""

from functools import partial

from apirec.engine import Engine
from apirec.methods.base import Ranking
from apirec.query import Answer
from apirec.requests import AlternativesRequest
from apirec.substitutes import CLEAR_SUBSTITUTE

_PLAUSIBLE = 0.03
_SHARE_OF_BEST = 0.15  # a list filled up to k would pass mere neighbours off as substitutes
_GUESSES = 3


def alternatives(engine: Engine, request: AlternativesRequest) -> Answer:
    """The best substitutes for `request.api`."""
    api, *barred = map(engine.catalog.find_api, [request.api, *request.exclude])
    allowed = engine.filters.allowed(request)
    allowed[[api, *barred]] = False
    probabilities = engine.substitutes.of(api)
    apis, scores = engine.method.best(probabilities, allowed, request.k)
    count = int((scores >= max(_PLAUSIBLE, _SHARE_OF_BEST * float(probabilities.max()))).sum())
    message = ""
    if not count or scores[0] < CLEAR_SUBSTITUTE:
        lack = engine.substitutes.none_for([api], bool(request.where or request.exclude))
        guesses = "; these are only guesses" if len(apis) else ""
        message = f"{lack}{guesses}.{engine.filters.unknown_value(request.where)}"
    shown = slice(_GUESSES if message else count)
    ranking = Ranking(apis[shown], scores[shown], partial(engine.substitutes.explain, api))
    return Answer(results=engine.results(ranking), confident=not message, message=message)
