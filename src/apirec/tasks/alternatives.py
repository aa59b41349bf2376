"""Ranking the APIs that can be used in place of one."""

from functools import partial

from apirec.engine import Engine
from apirec.methods.base import Ranking
from apirec.methods.evidence import Remark
from apirec.query import Answer
from apirec.requests import AlternativesRequest
from apirec.substitutes import CLEAR_SUBSTITUTE, SHARE_OF_BEST

_PLAUSIBLE = 0.03
_GUESSES = 3


def alternatives(engine: Engine, request: AlternativesRequest) -> Answer:
    """The best substitutes for `request.api`."""
    api, *barred = map(engine.catalog.find_api, [request.api, *request.exclude])
    uses = {engine.catalog.find_api(name) for name in request.uses}
    allowed = engine.filters.allowed(request)
    allowed[[api, *barred]] = False
    probabilities = engine.substitutes.of(api)
    apis, scores = engine.method.best(probabilities, allowed, request.k)
    least = max(_PLAUSIBLE, SHARE_OF_BEST * float(probabilities.max()))
    count = int((scores >= least).sum())
    message = ""
    if not count or scores[0] < CLEAR_SUBSTITUTE:
        lack = engine.substitutes.none_for([api], bool(request.where or request.exclude))
        guesses = "; these are only guesses" if len(apis) else ""
        message = f"{lack}{guesses}.{engine.filters.unknown_value(request.where)}"
    shown = slice(_GUESSES if message else count)
    ranking = Ranking(apis[shown], scores[shown], partial(engine.substitutes.explain, api))
    results = engine.results(ranking)
    in_use = (
        [] if message else [each for each in uses if allowed[each] and probabilities[each] >= least]
    )
    first = [
        engine.explainer.result(
            each, float(probabilities[each]), [Remark("already in use"), *ranking.explain(each)]
        )
        for each in sorted(in_use, key=lambda each: -probabilities[each])
    ]
    rest = [result for result in results if all(result.id != each.id for each in first)]
    return Answer(results=(first + rest)[: request.k], confident=not message, message=message)
