"""Why a method ranked an API, by position. `apirec.reasons` puts it into words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apirec.arrays import Indices, row
from apirec.catalog import Catalog
from apirec.text.words import search_stems, search_words, stem


@dataclass(frozen=True)
class Named:
    """The text names the API with this phrase."""

    phrase: str


@dataclass(frozen=True)
class SharedWords:
    """Words of the text that the API's own text has too."""

    words: tuple[str, ...]


@dataclass(frozen=True)
class Operation:
    """The API's operation that matches the text."""

    index: int


@dataclass(frozen=True)
class CloseMeaning:
    """The encoder's cosine between the text and the API's own text."""

    similarity: float


@dataclass(frozen=True)
class SimilarApps:
    """Apps with a text like the query's that use the API, nearest first."""

    apps: tuple[int, ...]


@dataclass(frozen=True)
class UsedWith:
    """`apps` are all the apps that use both the API and `known`, which is in use."""

    known: int
    apps: Indices


@dataclass(frozen=True)
class Popular:
    """Apps in the catalog use the API."""


@dataclass(frozen=True)
class Remark:
    """A reason in the method's own words."""

    text: str


type Evidence = (
    Named | SharedWords | Operation | CloseMeaning | SimilarApps | UsedWith | Popular | Remark
)


def shared_words(text: str, other: str, limit: int = 5) -> list[Evidence]:
    """The words of `text` whose stems are in `other`, if there are any."""
    theirs = set(search_stems(other))
    mine = search_words(text)
    shared = {root: word for word, root in zip(mine, stem(mine), strict=True) if root in theirs}
    return [SharedWords(tuple(shared.values())[:limit])] if shared else []


def used_with(catalog: Catalog, uses: Sequence[int], api: int, limit: int = 2) -> list[Evidence]:
    """The APIs in use whose apps most often use `api` too: the paths of length three."""
    return CoUse(catalog, uses).evidence(api, limit)


class CoUse:
    """`used_with` for many APIs, beside the same APIs in use."""

    def __init__(self, catalog: Catalog, uses: Sequence[int]) -> None:
        self._users = catalog.users
        self._known = []
        for known in uses:
            apps, is_user = row(self._users, known), np.zeros(len(catalog.apps), bool)
            is_user[apps] = True
            self._known.append((known, is_user, len(apps) + 2))

    def evidence(self, api: int, limit: int = 2) -> list[Evidence]:
        theirs, found = row(self._users, api), []
        for place, (known, is_user, usage) in enumerate(self._known):
            if len(both := theirs.compress(is_user.take(theirs))):
                found.append((-len(both) / usage, place, known, both))
        return [UsedWith(known, both) for _, _, known, both in sorted(found)[:limit]]
