"""Looking one API up: how to start with it, who uses it, and what replaces it."""

import numpy as np

from apirec.arrays import Mask, row
from apirec.catalog import Api
from apirec.catalog.integration import ECOSYSTEMS, Integration
from apirec.details import MAX_APPS, ApiDetails, AppReference
from apirec.engine import Engine
from apirec.query import Plan, Reference, Sdk, Start
from apirec.reasons import reference
from apirec.requests import AlternativesRequest
from apirec.tasks.alternatives import alternatives

_SUBSTITUTES = 3


def show(engine: Engine, examples: Mask, name: str) -> ApiDetails:
    """The details of the API with this name. `examples` says which apps are examples."""
    catalog = engine.catalog
    index = catalog.find_api(name)
    api, users = catalog.apis[index], row(catalog.users, index)
    listed = users[np.argsort(examples[users], kind="stable")[:MAX_APPS]].tolist()
    apps = [catalog.apps[app] for app in listed]
    return ApiDetails.model_validate(
        {
            **dict(api),
            "name": api.title,
            "start": how_to_start(api),
            "usage": np.count_nonzero(~examples[users]),
            "used_by": [AppReference(id=a.id, name=a.title, example=a.example) for a in apps],
            "substitutes": replacements(engine, api) if api.deprecated else [],
        }
    )


def add_starts(engine: Engine, plan: Plan) -> Plan:
    """Say how to start with each of a plan's picks."""
    for need in plan.needs:
        if need.pick:
            need.start = how_to_start(engine.catalog.apis[engine.catalog.api_index[need.pick.id]])
    return plan


def how_to_start(api: Api) -> Start:
    """The documentation, official SDKs and variables that the catalog records for an API."""
    facts = Integration.of(api)
    sdks = []
    for ecosystem, _, package in (sdk.partition(":") for sdk in facts.sdks):
        language, command = ECOSYSTEMS[ecosystem]
        install = command and f"{command} {package}"
        sdks.append(Sdk(language=language, ecosystem=ecosystem, package=package, install=install))
    variables = [name for name in facts.variables if not name.endswith("*")]
    return Start(docs=facts.docs, sdks=sdks, variables=variables)


def replacements(engine: Engine, api: Api) -> list[Reference]:
    """The successor that the catalog names, then the clear substitutes."""
    catalog = engine.catalog
    successor = catalog.api_index.get(api.attributes.get("successor", ""))
    answer = alternatives(engine, AlternativesRequest(api=api.id, k=_SUBSTITUTES))
    found = [] if successor is None else [reference(catalog.apis[successor])]
    found += [Reference(id=r.id, name=r.name) for r in answer.results if answer.confident]
    return list(dict.fromkeys(found))[:_SUBSTITUTES]
