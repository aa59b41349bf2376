"""A plan whose text is read by a language model. Picks and reasons still come from the catalog."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from apirec.catalog import Catalog
from apirec.engine import Engine
from apirec.errors import ApirecError
from apirec.llm.needs import read_request
from apirec.query import MAX_NEEDS, Plan, Query

type Planner = Callable[[Engine, Query, int, Sequence[str]], Plan]


def plan(planner: Planner, engine: Engine, query: Query, k: int, needs: Sequence[str]) -> Plan:
    """The planner's plan, for the needs that the engine's language model reads, if it has one."""
    catalog = engine.catalog
    if engine.llm is None or needs or not engine.method.reads_text:
        return planner(engine, query, k, needs)
    app_text = catalog.apps[catalog.find_app(query.app)].text if query.app else ""
    if not (text := f"{app_text}\n{query.text}".strip()):
        return planner(engine, query, k, needs)
    # A mistake in the request is refused before anything is sent.
    given = [catalog.find_api(name) for name in query.uses]
    engine.filters.allowed(query)

    read = read_request(engine.llm, text)
    ruled_out = _named(catalog, read.ruled_out, text)
    uses = [api for api in (*given, *_named(catalog, read.uses, text)) if api not in ruled_out]
    found = {each.need: each for each in read.needs if each.need}
    limited = [f"{need}: {phrase}" for need, each in found.items() for phrase in each.constraints]
    constraints = dict.fromkeys([*read.constraints, *limited][:MAX_NEEDS])
    fields = {
        "uses": [catalog.apis[api].id for api in uses],
        "exclude": [*query.exclude, *(catalog.apis[api].id for api in ruled_out)],
        "constraints": [*query.constraints, *constraints],
    }
    query = query.model_copy(update=fields)
    if found:
        answer = planner(engine, query, k, list(found))
    else:  # given no needs, the planner would hand the text to the built-in reader
        message = "The language model found no need for an API in the text."
        in_use = engine.in_use(engine.resolve(query, needs=[text]))
        answer = Plan(results=[], needs=[], confident=False, message=message, in_use=in_use)
    answer.ruled_out = engine.references(ruled_out)
    for need in answer.needs:
        need.implied = need.text in found and found[need.text].implied
    return answer


def _named(catalog: Catalog, names: Iterable[str], text: str) -> list[int]:
    """The APIs with these names. A name must be in the text, since a model may invent one."""
    apis = set()
    for name in names:
        if re.search(rf"(?<![a-z]){re.escape(name)}(?![a-z])", text, re.IGNORECASE):
            with suppress(ApirecError):  # a framework, or a service that the catalog lacks
                apis.add(catalog.find_api(name))
    return sorted(apis)
