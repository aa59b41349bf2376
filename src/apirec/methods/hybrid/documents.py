"""The texts that a request is compared with."""

import re

from apirec.catalog import Api, App, Catalog
from apirec.text.hosts import domain, host_and_path
from apirec.text.names import name_key

# These host other people's APIs and docs.
_NO_PROVIDER = {"example", "github", "gitlab", "bitbucket", "rapid", "swaggerhub", "readme"}

UNRELATED = """my aunt's seventieth birthday; a creaky floorboard in the hall; sharpen a kitchen
knife; why do cats purr; the smell of wet leaves; learn to juggle; a poem about autumn; darn a
woollen sock; he missed the last ferry; stretching after a long run; medieval siege engines; teach a
parrot to talk; the lid of the jam jar is stuck; origami cranes; a quarrel between neighbours; prune
an apple tree; what a lovely evening; restore an old violin; lighthouse keepers; fold a fitted
sheet; the rules of croquet; she painted the fence blue; sourdough that will not rise; collect
seashells with the children; a blister on my heel; polish brass door handles; how glaciers carve
valleys; throw a clay bowl; a lullaby for twins; moths in the wardrobe; build a sandcastle; Roman
aqueducts""".replace("\n", " ").split("; ")
"""Requests that no API meets. They show how close a text comes to a catalog by chance."""


def full_name(api: Api) -> str:
    """The API's name, after its provider's if its URL adds that: "corvane Orders API"."""
    host, _ = host_and_path(api.url)
    provider = re.sub("(?<=...)apis?$", "", domain(host).partition(".")[0] if host else "")
    if provider in _NO_PROVIDER or provider.isdigit() or name_key(provider) in name_key(api.title):
        return api.title
    return f"{provider} {api.title}"


def describes_one_api(app: App) -> bool:
    """An example of a single API says what that API is for, and nothing about usage."""
    return app.example and len(set(app.apis)) == 1


def examples_per_api(catalog: Catalog) -> list[list[int]]:
    examples: list[list[int]] = [[] for _ in catalog.apis]
    for position, app in enumerate(catalog.apps):
        if describes_one_api(app) and app.text:
            examples[catalog.api_index[app.apis[0]]].append(position)
    return examples
