"""The names of a catalog's APIs in a sentence, told apart from the same words in ordinary use."""

import re
from functools import cached_property
from typing import NamedTuple

from apirec.catalog import Catalog
from apirec.text.names import NameIndex, name_key
from apirec.text.words import STOP_WORDS, words

_ANOTHER_PRODUCT = re.compile(r" (?!Cloud\b)[A-Z][a-z]")  # a maker's product that the catalog lacks


class Name(NamedTuple):
    text: str
    start: int
    end: int
    apis: list[int]
    """The APIs of this very name. It is empty for a maker's name, such as "Google"."""
    family: list[int]
    """Those and the APIs whose names begin with it: Twilio, and Twilio Verify."""
    ordinary: bool
    """Whether it is also a common word, as "Signal" and "Daily" are."""

    @property
    def is_distinct(self) -> bool:
        """Whether it can only be a name. "twenty" and the X of "X-ray" may be none."""
        return not (self.ordinary or self.text.islower() or len(self.text) == 1)


class Names:
    """Finds the names of one catalog's APIs, and of their makers."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def find(self, text: str) -> list[Name]:
        """The names in a text, in order. A common word in lower case is none."""
        apis = self._catalog.apis
        found = []
        for start, end, family in self._openings.mentions(text):
            spelling = text[start:end]
            exact = self._catalog.names.find(spelling)
            ordinary = self.are_ordinary(spelling)
            if ordinary:
                exact = [a for a in exact if not spelling.islower() or apis[a].title.islower()]
                family = []
            elif exact:
                key = name_key(spelling)
                family = [api for api in family if name_key(apis[api].title).startswith(key)]
            elif (
                len(spelling) < 3
                or (spelling.islower() and len(family) < 2)
                or _ANOTHER_PRODUCT.match(text, end)
            ):
                continue
            if exact or family:
                family = list(dict.fromkeys(exact + family))
                found.append(Name(spelling, start, end, exact, family, ordinary))
        return found

    def are_ordinary(self, text: str) -> bool:
        """Whether the catalog writes each of these words in lower case somewhere."""
        return self._ordinary_words.issuperset(text.lower().split())

    @cached_property
    def _openings(self) -> NameIndex:
        def openings(name: str) -> list[str]:
            parts = words(name)
            return [name, *(" ".join(parts[:length]) for length in range(1, len(parts)))]

        return NameIndex(
            [opening for name in (api.title, *api.aliases) for opening in openings(name)]
            for api in self._catalog.apis
        )

    @cached_property
    def _ordinary_words(self) -> set[str]:
        found = set(STOP_WORDS)
        for api in self._catalog.apis:
            if not api.description.islower():  # or names are in lower case too
                found.update(api.description.split(), *map(str.split, api.operations))
        return {word.strip(".,;:") for word in found if word.islower()}
