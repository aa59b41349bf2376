"""Splitting an English description into phrases that may each state a need."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from apirec.text.words import content_words, same_text_key, words

MAX_PHRASES = 96

Role = Literal["subject", "item", "prose"]

_MARK = (
    r"^[ \t]*(?:[-*+\u2013]|\d{1,2}[.)])[ \t]|(?<!\S)(?:\(?\d{1,2}\)|[1-9]\.(?=\ ))"
    r"|[\u2022\u25aa\u25cf]|\s[-*]\s"
)
_WITH = r"(?<!\b(?:in|up|it)\ )(?<!\bpay\ )(?<!\b(?:chat|sync|them)\ )with(?!\ (?:it|them|ai)\b)"
_NEED = r"(?<!\bno\ )(?<!not\ )(?<!n['\u2019]t\ )needs?"
_UNWANTED = re.compile(
    r"^(?:no|not(?! only| just))\s.*|\s*\b(?:without\s(?!\w+ing\s)|no need\b).*"
    r"|^.*(?:\bnot|n['\u2019]t) (?:need|want)\b.*",
    re.IGNORECASE,
)
# These reach past a break: a list under "Out of scope", and "no login, payments or SMS".
_UNWANTED_LIST = re.compile(
    r"""(?:^[#*\ ]{0,8}|(?<=\.\ ))
        (?:won['\u2019]t\ have|out\ of\ scope|non-goals|not\ (?:needed|required))\*{0,2}
        (?::?\*{0,2}\ *(?:\r?\n)?(?:\r?\n\ *(?:[-*+\u2022]|\d\d?[.)])\ [^\r\n]*)+|:[^.\n]*)
    |(?:\bno|\bwithout|(?:\bnot|n['\u2019]t)\ (?:need|want))
        (?:(?:\ [\w-]+){1,2},){1,8}(?:\ [\w-]+){0,2}\ n?or(?:\ [\w-]+){1,2}(?=[.,;]|\ *$)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_BREAK = re.compile(
    rf"""(?P<item>{_MARK}|[;\uff0c\u3001]|,(?!\d{{3}})|:(?!\S)|\s[+&/|]\s
        |(?<![\w-])(?:and|{_WITH}|w/|plus|then|also|as\ well\ as|including|featuring|that|which
            |where|{_NEED})(?![\w-]))
    |(?P<aside>[()\u2014]|\s\u2013\s
        |(?<![\w-])(?:when|whenever|if|because|so|but|while|since|who|e\.g\.?|i\.e\.?
            |without(?=\ \w+ing\s))(?![\w-]))
    |(?P<sentence>[.!?]+(?!\S)|[\n\u3002])""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LEAD_IN = re.compile(
    r"(?:(?:i|we|it|they|to|can|should|must|will|would|like|wants?|has|have|be|able|please|an?|the"
    r"|['\u2019](?:d|ll))\b[ \t]*)+(?<![^ ])",
    re.IGNORECASE,
)
_OPENS_A_LIST = re.compile(r"(?s)with|w/|including|featuring|that|which|where|needs?|:|.*\n.*")
# In "send and receive faxes", the first verb has no object of its own and is no need.
_HALF_A_PAIR = re.compile(
    r"(?:^ *|\b(?:to|can|users|we|i) )(?:add|browse|buy|create|download|drag|edit|import|manage"
    r"|read|receive|send|upload|view|write) $",
    re.IGNORECASE,
)
_AN_APP = re.compile(r"\b(?:app|application|site|website|platform|service|tool)$", re.IGNORECASE)
_FILLER = frozenset(
    """able already api apis app application build building create etc feature features following
    hello hi include includes integrate integrates make now one platform please requirements service
    site something stack stuff support supports thank thanks thing things tool use user users using
    website""".split()  # noqa: SIM905
)
_NOT_A_REQUEST = frozenset(["am", "are", "is", "m", "no", "not", "t", "was", "were"])
_SHORT = 3
_LONGEST = 8  # content words; a longer run has no punctuation to go by, and is cut evenly


class Phrase(NamedTuple):
    """A subject says what the app is, an item is asked for, and prose may be anything."""

    text: str
    role: Role

    @property
    def short(self) -> bool:
        """Too short to state two needs."""
        return len(content_words(self.text)) <= _SHORT

    @property
    def keywords(self) -> list[str]:
        return [word for word in content_words(self.text) if word not in _FILLER]


def split_phrases(text: str) -> list[Phrase]:
    """At most `MAX_PHRASES` phrases. In a longer text, neighbours are read together."""
    distinct: dict[str, Phrase] = {}
    for phrase in _phrases(text):
        distinct.setdefault(same_text_key(phrase.text), phrase)
    phrases = list(distinct.values())
    size = -(-len(phrases) // MAX_PHRASES)
    if size <= 1:
        return phrases
    groups = (phrases[start : start + size] for start in range(0, len(phrases), size))
    return [Phrase(", ".join(phrase.text for phrase in group), "prose") for group in groups]


def _phrases(text: str) -> Iterator[Phrase]:
    pieces = list(_pieces(_UNWANTED_LIST.sub(",", text)))
    for place, (before, piece) in enumerate(pieces):
        after = pieces[place + 1][0] if place + 1 < len(pieces) else []
        piece = _UNWANTED.sub("", piece)
        role: Role = "prose"
        if (
            place == 0
            and not before
            and after
            and (any(map(_opens_a_list, after)) or _AN_APP.search(piece))
        ):
            role = "subject"
        elif _is_item(piece, before, after):
            role = "item"
        if lead_in := _LEAD_IN.match(piece):
            piece = piece[lead_in.end() :]
        parts = _cut_evenly(piece)
        for part in parts:
            if not _FILLER.issuperset(content_words(part)):
                yield Phrase(part, role if len(parts) == 1 else "prose")


def _pieces(text: str) -> Iterator[tuple[list[re.Match[str]], str]]:
    """Each run of words, with the breaks that lead up to it."""
    start = 0
    breaks: list[re.Match[str]] = []
    for found in [*_BREAK.finditer(text), None]:
        piece = text[start : found.start() if found else None]
        if found and found[0].lower() == "and" and _HALF_A_PAIR.search(piece[-40:]):
            continue
        if words(piece):
            yield breaks, " ".join(piece.split()).strip("#*_`\"' ")
            breaks = []
        if found:
            breaks.append(found)
            start = found.end()


def _opens_a_list(found: re.Match[str]) -> bool:
    return bool(_OPENS_A_LIST.fullmatch(found[0].lower()))


def _is_item(piece: str, before: list[re.Match[str]], after: list[re.Match[str]]) -> bool:
    if not _NOT_A_REQUEST.isdisjoint(words(piece)):
        return False
    if before and before[-1].lastgroup != "sentence":
        return before[-1].lastgroup == "item"
    return bool(after) and after[0].lastgroup == "item" and not _opens_a_list(after[0])


def _cut_evenly(piece: str) -> list[str]:
    parts = piece.split()
    count = -(-len(content_words(piece)) // _LONGEST)
    size = -(-len(parts) // max(count, 1)) or 1
    return [" ".join(parts[start : start + size]) for start in range(0, len(parts), size)]
