"""The calls that a task needs: ranked, linked, and as tool definitions."""

from collections.abc import Sequence

import numpy as np

from apirec.arrays import Mask
from apirec.engine import Engine
from apirec.errors import ApirecError
from apirec.operations import wording
from apirec.operations.chaining import Call, feeds
from apirec.operations.clauses import Given
from apirec.operations.definitions import definition
from apirec.operations.search import Found
from apirec.query import Link, OperationResult, OperationsAnswer
from apirec.reasons import shorten
from apirec.requests import OperationsRequest


def operations(engine: Engine, request: OperationsRequest) -> OperationsAnswer:
    """The best k operations for a task, with the look-ups that they need among them."""
    if not request.text.strip():
        raise ApirecError('Describe the task, such as "send an SMS".')
    allowed = _allowed(engine, request)
    if not allowed.any():
        return OperationsAnswer(results=[], confident=False, message=_why_none(engine, request))
    index = engine.operations.index
    found = engine.operations.find(request.text.strip(), allowed, request.k)
    chosen = found.selection
    results = {call: result(engine, call, found) for call in chosen.ranked}
    for call, each in results.items():
        if call in chosen.steps:
            sources = chosen.steps[: chosen.steps.index(call)]
        else:  # any look-up among the results would do
            needs = found.scores.lookups.get(call, ())
            sources = [s for s in results if any(s in need.sources for need in needs)]
        results[call] = linked(engine, each, call, sources, found.task.given)
    _explain_lookups(list(results.values()), [results[call] for call in chosen.steps])
    spans = (found.task.clauses[span] for span in chosen.unmet)
    return OperationsAnswer(
        results=list(results.values()),
        confident=chosen.confident,
        message="" if chosen.confident else _NOTHING_FITS,
        steps=[chosen.ranked.index(call) for call in chosen.steps],
        unmet=[found.task.text[start:end].strip() for start, end, _ in spans],
        tools=[
            definition(index.record(call), each.name, request.format)
            for call, each in results.items()
            if request.format
        ],
    )


_NOTHING_FITS = "No operation clearly fits the task; these are only guesses."


def result(engine: Engine, call: int, found: Found) -> OperationResult:
    """An operation with its reasons, and as yet no links."""
    index = engine.operations.index
    record, api = index.record(call), index.api(call)
    return OperationResult(
        id=record.id,
        name=index.tool_name(call, record),
        score=round(found.chance(call), 4),
        reasons=_reasons(engine, call, f"{record.id} {record.summary}", found),
        description=record.description,
        url=api.url,
        attributes=api.attributes,
        deprecated=record.deprecated or api.deprecated,
        api=api.id,
        api_name=api.title,
        summary=record.summary,
        input_schema=record.input_schema,
        output_schema=record.output_schema,
    )


def linked(
    engine: Engine, target: OperationResult, call: int, sources: Sequence[int], stated: Given
) -> OperationResult:
    """The result, with what these other operations give to its inputs, and what is missing."""
    index = engine.operations.index
    this = Call(target.api, index.interface(call), index.suppliers(call))
    others = [Call(index.api(each).id, index.interface(each)) for each in sources]
    found, missing = feeds(this, others, stated)
    links = []
    for name, place, output in found:
        api, source, _ = others[place]
        text = f"`{name}` from {f'`{output}`' if output else 'the result'} of `{source.id}`"
        text += "" if api == this.api else f" in {index.api(sources[place]).title}"
        links.append(Link(input=name, output=output, api=api, operation=source.id, text=text))
    return target.model_copy(update={"links": links, "missing": missing})


def _allowed(engine: Engine, request: OperationsRequest) -> Mask:
    catalog, index = engine.catalog, engine.operations.index
    if request.api:  # an API that is asked for by name may be deprecated
        scope = request.model_copy(update={"include_deprecated": True, "include_resources": True})
        apis = np.zeros(len(catalog.apis), bool)
        apis[[catalog.find_api(name) for name in request.api]] = True
        apis &= engine.filters.allowed(scope)
    else:
        apis = engine.filters.allowed(request)
    apis[[catalog.find_api(name) for name in request.exclude]] = False
    return index.allowed(apis, request.include_deprecated)


def _why_none(engine: Engine, request: OperationsRequest) -> str:
    catalog, sizes = engine.catalog, np.diff(engine.operations.index.starts)
    asked = [catalog.find_api(name) for name in request.api]
    if sizes[asked or slice(None)].any():
        unknown = engine.filters.unknown_value(request.where)
        return f"No operation is left after the filters and exclusions.{unknown}"
    names = " or ".join(catalog.apis[api].title for api in asked) or "any API"
    return f"The catalog lists no operations of {names}. Import a spec or a list of tools."


def _reasons(engine: Engine, call: int, title: str, found: Found) -> list[str]:
    if call in found.named:
        return ["its name is the text"]
    reasons, task = [], found.task
    if call in found.logged and (history := engine.operations.history):
        reasons.append(f"called for similar tasks; {history.usage[call]:,} logged in all")
    span = task.clauses[found.selection.spans.get(call, 0)]
    said = task.text[span.start : span.end].strip()
    if span.kind != "task":
        reasons.append(f'for "{shorten(said, 100)}"')
    own = set(wording.name_terms(title))
    shared = [
        word
        for word in dict.fromkeys(wording.split(said)[:200])
        if own.intersection(wording.name_terms(word))
    ]
    if shared:
        reasons.append(f"matching words: {', '.join(shared[:6])}")
    return reasons


def _explain_lookups(results: list[OperationResult], steps: list[OperationResult]) -> None:
    for source in results:
        users = [*steps, *results] if not source.reasons else steps
        fed = (
            f"gives `{each.input}` to `{user.id}`"
            for user in users
            for each in user.links
            if (each.api, each.operation) == (source.api, source.id)
        )
        source.reasons[:0] = filter(None, [next(fed, "")])
        source.reasons.extend([] if source.reasons else ["close in meaning"])
