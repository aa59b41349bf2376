"""Ranking APIs for a description, for the APIs in use, or for both."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import batched, chain, islice

import numpy as np

from apirec.arrays import largest
from apirec.constraints import Check
from apirec.engine import Engine, Resolved
from apirec.errors import ApirecError
from apirec.methods import DEFAULT_METHOD
from apirec.methods.base import Ranking
from apirec.methods.evidence import Evidence
from apirec.query import Answer, Query
from apirec.substitutes import CLEAR_SUBSTITUTE

_BATCH_SIZE = 256  # each query holds a mask over all APIs
_QUERIES_PER_TASK = 16  # few enough that the encoder starts no threads of its own

_DEPTH = 16
_ASKED_FOR = 0.5  # the least score of an API that the text wants replaced
_MENTIONED = 0.3  # with this share of the best score, the text states that API's job itself


def recommend(engine: Engine, query: Query, k: int) -> Answer:
    """The best k APIs for one query."""
    resolved = engine.resolve(query)
    return _answer(engine, resolved, _rank(engine, [resolved], k)[0])


def recommend_all(
    engine: Engine, queries: Iterable[Query | ApirecError], k: int
) -> Iterator[Answer | ApirecError]:
    """One answer for each query, in order. A bad query gets its error in its place."""

    def answer(some: Sequence[Query | ApirecError]) -> list[Answer | ApirecError]:
        batch = [_try_resolve(engine, query) for query in some]
        ranked = iter(_rank(engine, [item for item in batch if isinstance(item, Resolved)], k))
        return [
            _answer(engine, item, next(ranked)) if isinstance(item, Resolved) else item
            for item in batch
        ]

    # The encoder frees the interpreter, so one thread ranks while another encodes.
    threads = (os.process_cpu_count() or 1) if engine.method.encoder else 1
    batches = batched(queries, _QUERIES_PER_TASK, strict=False)
    first = list(islice(batches, 2))
    if len(first) == 1:  # the server sends many such, and has threads of its own
        yield from answer(first[0])
        return
    from threadpoolctl import threadpool_limits

    # BLAS threads spin while they wait, which makes these threads several times slower.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        for answers in pool.map(answer, chain(first, batches), buffersize=2 * threads):
            yield from answers


def rankings(engine: Engine, queries: Iterable[Query], k: int) -> Iterator[Ranking]:
    """The rankings behind `recommend_all`, by position and without the cost of reasons."""
    remaining = iter(queries)
    while batch := [engine.resolve(query) for query in islice(remaining, _BATCH_SIZE)]:
        yield from _rank(engine, batch, k)


def _try_resolve(engine: Engine, query: Query | ApirecError) -> Resolved | ApirecError:
    try:
        return engine.resolve(query) if isinstance(query, Query) else query
    except ApirecError as error:
        return error


def _rank(engine: Engine, batch: Sequence[Resolved], k: int) -> list[Ranking]:
    if k < 1:
        raise ApirecError(f"k must be 1 or more, not {k}.")

    def is_plain(item: Resolved) -> bool:
        return engine.can_rank(item.request) and not (item.reading.ruled_out or _binding(item))

    plain = [item for item in batch if is_plain(item)]
    ranked = iter(
        engine.rank([each.request for each in plain], [each.allowed for each in plain], k)
    )
    return [next(ranked) if is_plain(item) else _rank_within(engine, item, k) for item in batch]


def _binding(resolved: Resolved) -> list[Check]:
    """The constraints that can filter a list: one for a single need cannot."""
    return [check for check in resolved.checks if check.where and check.need is None]


def _rank_within(engine: Engine, resolved: Resolved, k: int) -> Ranking:
    """Among the APIs known to pass the constraints, or if none fits, those not known to fail."""
    passing, possible = resolved.allowed.copy(), resolved.allowed.copy()
    for check in _binding(resolved):
        passing &= check.passes
        possible &= ~check.fails
    ranking = _rank_substitutes(engine, replace(resolved, allowed=passing), k)
    if (ranking.confident and len(ranking.apis)) or (passing == possible).all():
        return ranking
    return _rank_substitutes(engine, replace(resolved, allowed=possible), k)


def _rank_substitutes(engine: Engine, resolved: Resolved, k: int) -> Ranking:
    """A ranking in which a ruled-out API passes its score on to its substitutes.

    Merely hiding Google Maps from "store locator" would leave only poor guesses: the text fits
    the other maps through it.
    """
    reading, allowed = resolved.reading, resolved.allowed
    rest = everything = Ranking(np.empty(0, int), np.empty(0), lambda api: [], confident=False)
    if engine.can_rank(resolved.request):
        lifted = allowed.copy()
        lifted[list(reading.ruled_out)] = True
        masks = [allowed, lifted][: 1 + bool(reading.ruled_out)]
        ranked = engine.rank([resolved.request] * len(masks), masks, max(k, _DEPTH))
        rest, everything = ranked[0], ranked[-1]
    places = zip(everything.apis[:_DEPTH].tolist(), everything.scores.tolist(), strict=False)
    passed = {api: score for api, score in places if api in reading.ruled_out and score > 0}
    best = max(float(everything.scores.max(initial=0)), _ASKED_FOR)
    passed |= {api: best for api in reading.replaced if passed.get(api, 0) < _MENTIONED * best}

    scores = np.full(len(allowed), -np.inf)
    scores[rest.apis] = rest.scores
    source = np.full(len(allowed), -1)
    for api, score in passed.items():
        alike = engine.substitutes.of(api)
        gains = allowed & (alike >= CLEAR_SUBSTITUTE) & (score * alike > scores)
        scores[gains], source[gains] = score * alike[gains], api

    def explain(api: int) -> list[Evidence]:
        shared = engine.substitutes.explain(source[api], api) if source[api] >= 0 else []
        return shared + (rest.explain(api) if api in rest.apis else [])

    apis = largest(scores, k)
    apis = apis[np.isfinite(scores[apis])]
    substituted = (source[apis] >= 0).any() and (everything.confident or bool(reading.replaced))
    return Ranking(apis, scores[apis], explain, rest.confident or bool(substituted))


def _answer(engine: Engine, resolved: Resolved, ranking: Ranking) -> Answer:
    message = resolved.reading.problem
    if not (message or (len(ranking.apis) and ranking.confident)):
        message = _why_not_confident(engine, resolved) + engine.filters.unknown_value(
            resolved.where
        )
    return Answer(
        results=engine.results(ranking, resolved.request.uses),
        confident=not message,
        message=message,
        ruled_out=engine.references(resolved.reading.ruled_out),
        in_use=engine.in_use(resolved),
        constraints=[
            check.report(check.need is None and bool(check.passes[ranking.apis].all()))
            for check in resolved.checks
        ],
    )


def _why_not_confident(engine: Engine, resolved: Resolved) -> str:
    request = resolved.request
    if not resolved.allowed.any():
        return "No API is left after the filters and exclusions."
    if not (request.text or request.uses or resolved.reading.replaced):
        return "The text asks for nothing. Say what the app should do."
    if not request.text and not request.uses:
        return f"{engine.substitutes.none_for(resolved.reading.replaced, bool(resolved.where))}."
    if request.text and not engine.method.reads_text:
        return f"The method {engine.method_name} does not read the text; {DEFAULT_METHOD} does."
    subject = "the text" if request.text else "the APIs in use"
    return (
        f"Nothing in the catalog{resolved.within} clearly fits {subject}; these are only guesses."
    )
