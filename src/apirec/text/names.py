"""Finding API names in text, whatever their case and spacing."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apirec.text.words import STOP_WORDS, WORD, fold, stem, words

_MAX_NAME_WORDS = 6
_OPENING = 4  # most words can be passed over on their first few letters
_NOT_IN_A_KEY = re.compile(r"[^\w+#]|_")
_API_SUFFIX = re.compile(r"[\s_.-]\(?(?:(?:rest|web|http)[\s_-])?apis?\)?\s*$", re.IGNORECASE)
_PLAIN_WORDS = STOP_WORDS | {"ai", "api", "apis", "app", "com", "data", "service", "web"}


class Mention(NamedTuple):
    start: int
    end: int
    apis: list[int]


def name_key(name: str) -> str:
    return _NOT_IN_A_KEY.sub("", fold(name))


def without_api_suffix(name: str) -> str:
    """The name without a last word such as "API": "Stripe API" becomes "Stripe"."""
    return _API_SUFFIX.sub("", name)


class NameIndex:
    """The APIs that go by each name. "Stripe API" goes by "Stripe" too, unless another API does."""

    def __init__(self, names_per_api: Iterable[Sequence[str]]) -> None:
        self._exact: dict[str, list[int]] = {}
        shortened: dict[str, list[int]] = {}
        for api, names in enumerate(names_per_api):
            for key in {name_key(name) for name in names} - {""}:
                self._exact.setdefault(key, []).append(api)
            for key in {name_key(s) for n in names if (s := without_api_suffix(n)) != n} - {""}:
                shortened.setdefault(key, []).append(api)
        self._apis = shortened | self._exact
        self._openings = {key[:length] for key in self._apis for length in range(1, _OPENING + 1)}

    def lookup(self, name: str) -> list[int]:
        """The APIs with this very name, ignoring case and spacing."""
        return self._exact.get(name_key(name), [])

    def find(self, name: str) -> list[int]:
        """Like `lookup`, but a last word "API" may be added or left out."""
        found = self._apis.get(name_key(name))
        return found or self._apis.get(name_key(without_api_suffix(name)), [])

    def mentions(self, text: str) -> list[Mention]:
        """The runs of words that spell a name, in order. "Twilio Verify" does not name Twilio."""
        spans = list(WORD.finditer(text))
        folded = WORD.findall(text.lower()) if text.isascii() else [fold(s[0]) for s in spans]
        found: list[Mention] = []
        for first, key in enumerate(folded):
            if key[:_OPENING] not in self._openings:
                continue
            longest = None
            for last in range(first, min(first + _MAX_NAME_WORDS, len(spans))):
                if last > first:
                    key += folded[last]
                if key in self._apis and key not in _PLAIN_WORDS:
                    longest = Mention(spans[first].start(), spans[last].end(), self._apis[key])
            if longest and (not found or longest.end > found[-1].end):
                found.append(longest)
        return found


def mask_names(text: str, names: Iterable[str]) -> str:
    """The text without the distinctive words of these names, as if its writer knew none."""
    hidden: set[str] = set()
    for name in names:
        parts = words(name)
        hidden.update(stem([part for part in [*parts, "".join(parts)] if part not in _PLAIN_WORDS]))
    masked = WORD.sub(lambda word: "" if stem([fold(word[0])])[0] in hidden else word[0], text)
    return " ".join(masked.split())
