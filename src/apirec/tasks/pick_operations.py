"""The operation of each pick in a plan, and where one's output fits another's input."""

import numpy as np

from apirec.engine import Engine
from apirec.operations.clauses import given
from apirec.query import Plan
from apirec.tasks.operations import linked, result


def add_operations(engine: Engine, plan: Plan) -> Plan:
    """The same plan, with `operation` set for each need whose API lists any."""
    catalog, chosen = engine.catalog, []
    for need in plan.needs:
        if not (api := need.pick or need.met_by):
            continue
        position = catalog.api_index[api.id]
        if not (catalog.apis[position].operations or api.id in catalog.operations):
            continue
        search = engine.operations
        allowed = search.index.allowed(np.arange(len(catalog.apis)) == position, False)
        if not allowed.any():
            continue
        found = search.find(need.text, allowed, 1)
        call = found.selection.ranked[0]
        chosen.append((need, call, result(engine, call, found)))
    for need, call, operation in chosen:
        others = [each for _, each, _ in chosen if each != call]
        need.operation = linked(engine, operation, call, others, given(""))
    return plan
