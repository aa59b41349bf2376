"""Constraints in words, such as "no key" or "EU data residency", as filters on attributes."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from apirec.arrays import Mask
from apirec.filters import Filters
from apirec.query import Constraint
from apirec.text.words import STOP_WORDS, stem, words

_YES, _NO = {"yes", "true"}, {"no", "false"}
_MAX_VALUE_WORDS = 4
_NOT = r"(?:not|cannot|(?:do|does|is|are|ca|wo|would|should|must|could)n['\u2019]?t)"
_NEGATION = re.compile(rf"\b(?:no|non|never|without|{_NOT})\b", re.IGNORECASE)

# Other wordings of an attribute or a value. Each is replaced in turn, ignoring case.
_KEYS = r"(?:keys?|tokens?|auth\w*|sign.?ups?|signing up|regist\w+|accounts?|credentials|secrets?)"
_SYNONYMS = {
    "auth none": rf"(?:no|without|w/o|zero|{_NOT})(?:\W+\w+){{0,4}}?\W+{_KEYS}"
    r"|key.?(?:less|free)|unauthenticated",
    "free tier": r"(?<!\w-)free(?! trial)(?: tier)?|freemium"
    r"|(?:no|zero|without) (?:an? )?(?:cost|budget|paying|money|credit card)"
    rf"|{_NOT}(?: \w+){{0,2}} (?:pay|afford|cost|spend)"
    r"|gratis|gratuit\w*|kostenlos\w*",
    "open source": r"f?l?oss|opensource|osi|[al]?gpl|(?:mit|apache|bsd|permissive\w*).licen[cs]\w+",
    "self hosted": r"self.?host\w*|on.?prem\w*|air.?gapped|(?:runs?|running) locally"
    r"|(?:host|run)\w*(?: \w+)? (?:my|our)sel\w+"
    r"|own(?: \w+)? (?:servers?|hardware|infra\w*|machines?|vp[sc]|cluster|data.?cent\w+)"
    r"|(?:behind|inside) (?:\w+ )?(?:firewall|network)|in.house",
    "api key": r"api.?keys?",
    "oauth": r"oauth.?2",
    "EU": r"eu|europe\w*|eea|germany|france|netherlands|ireland|spain|italy|poland|frankfurt",
    "UK": r"united kingdom|britain|british",
    "US": r"usa|united states|the us|us(?=.(?:data|only|based|hosted|region))",
    "CA": r"canad\w+",
    "AU": r"australia\w*",
    "IN": r"indian?",
    "JP": r"japan",
    "SG": r"singapore",
    "BR": r"bra[sz]il\w*",
    "javascript": r"(?:node.?)?js|node|typescript",
    "GO": r"golang|go(?= (?:sdk|client|lib))|(?<=(?:for|\Win) )go",
    "dotnet": r"c#|(?:asp)?\.net",
    "dart": r"flutter",
    "ruby": r"rails",
    "python": r"django",
    "php": r"laravel",
}
_REWRITES = [
    (re.compile(rf"(?<!\w)(?:{source})(?!\w)", re.IGNORECASE), f" {meant} ")
    for meant, source in _SYNONYMS.items()
]


@dataclass(frozen=True)
class Check:
    """A constraint, and what the catalog says of each API. With no fact, both masks are empty."""

    text: str
    need: str | None
    """The need that it is limited to."""
    where: dict[str, list[str]]
    passes: Mask
    fails: Mask

    def report(self, applied: bool = True) -> Constraint:
        applied &= bool(self.where)
        where = self.where if applied else {}
        return Constraint(text=self.text, need=self.need, applied=applied, where=where)


class Constraints:
    """Matches phrases with the attributes of one catalog.

    A phrase names either a value ("gRPC" for `protocol: grpc`), or an attribute whose values are
    yes and no ("HIPAA compliant" for `hipaa: yes`). A negation asks for the other values.
    """

    def __init__(self, filters: Filters, size: int) -> None:
        self._filters, self._size = filters, size

    def check(self, text: str, need: str | None = None) -> Check:
        """Which APIs pass a phrase or `key=value`, and which are known to fail it."""
        where = self.where(text)
        passes, fails = np.full(self._size, bool(where)), np.zeros(self._size, bool)
        for key, values in where.items():
            having = self._filters.having(key, values)
            passes &= having
            fails |= self._filters.having(key, self._values[key]) & ~having
        return Check(text, need, where, passes, fails)

    def where(self, text: str) -> dict[str, list[str]]:
        """The filter that a phrase stands for. It is empty if the catalog has no such fact."""
        key, equals, value = (part.strip().casefold() for part in text.partition("="))
        if equals and key in self._values:
            return {key: [value]}
        text = _rewritten(text)
        negated = bool(_NEGATION.search(text))
        tokens, capitals = words(text), {each.lower() for each in re.findall(r"[A-Z]{2,}", text)}
        roots = stem(tokens)
        named: dict[str, dict[str, None]] = {}
        for start, token in enumerate(tokens):
            # "us", "in" and "go" are values only in capitals.
            plain = (len(token) <= 2 or token in STOP_WORDS) and token not in capitals
            for end in range(start + 1 + plain, min(start + _MAX_VALUE_WORDS, len(tokens)) + 1):
                for key, value in self._phrases.get(" ".join(roots[start:end]), ()):
                    named.setdefault(key, {})[value] = None
        where = {}
        for key, values in named.items():
            others = [value for value in self._values[key] if value not in values]
            where[key] = others if negated and "none" not in values else list(values)
        return {key: values for key, values in where.items() if values}

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        """The distinct values of each attribute."""
        return {
            key.casefold(): sorted(
                {part.casefold() for each in values for part in each.split(", ")}
            )
            for key, values in self._filters.choices.items()
            if key != "tag"
        }

    @cached_property
    def _phrases(self) -> dict[str, list[tuple[str, str]]]:
        """The attribute and value that each run of stems names."""
        phrases: dict[str, list[tuple[str, str]]] = {}
        for key, values in self._values.items():
            if set(values) <= _YES | _NO:
                found = [(key, value) for value in sorted(_YES & set(values)) or ["yes"]]
            else:
                found = [(f"{key} none" if value == "none" else value, value) for value in values]
                # The rewrites above spell "free" as "free tier", and "Europe" as "EU".
                found += [
                    (_rewritten(phrase), value) for phrase, value in found if phrase.isalpha()
                ]
            for phrase, value in found:
                phrases.setdefault(" ".join(stem(words(phrase))), []).append((key, value))
        return phrases


def _rewritten(text: str) -> str:
    for pattern, meant in _REWRITES:
        text = pattern.sub(meant, text)
    return text
