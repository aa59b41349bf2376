"""The APIs that an English text rules out: "without Google Maps", "instead of Twilio".

A cue counts only when a name is its direct object, so "without leaving Slack" rules nothing out.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from apirec.catalog import Catalog
from apirec.text.names import Mention, NameIndex, name_key
from apirec.text.words import STOP_WORDS, WORD, content_words, words


def _pattern(source: str) -> re.Pattern[str]:
    """Spaces stand for any spacing; line breaks and indents in the source stand for nothing."""
    source = re.sub(r"\n *", "", source).replace(" ", r"[^\S\n]{1,4}").replace("'", "['\u2019]")
    return re.compile(source, re.IGNORECASE)


_NOT = r"(?:not|never|cannot|no longer|(?:do|does|did|ca|wo|would|should|must)n'?t)"
# A `swap` asks for a substitute. A `weak` cue often governs something else: "no Gmail tab".
_BEFORE = _pattern(rf"""\b(?:
    (?P<swap>instead of|rather than|in (?:place|lieu) of|other than|cheaper than
        |(?:alternatives?|replacements?|substitutes?|competitors?) (?:to|for|of)
        |(?:mov|migrat|switch|get)(?:e|t?ing)? (?:away from|rid of)|stop using
        |(?:stay|keep|steer)(?:ing)? (?:away from|clear of)
        |(?:tired|sick) of|fed up with|ditch(?:ing)?)
    |(?P<weak_swap>replac(?:e|ing)|(?:mov|migrat|switch)(?:e|ing)? (?:from|off(?: of)?)|dropping
        |(?:we're|i'm|we are|i am) leaving)
    |(?P<strong>without|w/o|except(?: for)?|excluding|(?:anything|anyone) but
        |(?<=\w\x20)(?:besides|(?:apart|aside) from)
        |(?:not|isn't) (?:built|based) on|but not(?! only)|neither|non(?=-)
        |nothing (?:from|by)|(?:{_NOT}|refuse to)
        (?: (?:want|allowed|able|like|going)(?: to)?| let (?:us|me))?
        (?: (?:use|want|like|trust|afford|suggest|recommend|rely on|depend on))
    )
    |(?P<weak>not|never|no longer|no|avoid(?:ing)?|exclude|skip|hate|dislike)
    )(?:-|:? )
    (?:(?:using|use of|needing|relying on|depending on|paying for|having to use|via|through
        |the|any|an?|our|my|either|more) ){{0,3}}(?:'|["\u201c*`]){{0,2}}""")
_AFTER = _pattern(r"""(?:
    (?P<swap> (?:alternative|replacement|substitute)s?\b(?! to\b)
        | (?:(?:and|but) it )?(?:is|are|was|got|has become) (?:\w+ )?
        too (?:expensive|costly|pricey|slow)
        | (?:costs|charges) too much|,? but (?:cheaper|free|open.source|self.hosted)(?! \w)
        | (?:(?:is|has|was) )?(?:shut(?:ting)? down|discontinued|deprecated)\b
        |(?: is not| isn't) (?:available|supported) (?:in|here|where|for us)\b
        |(?: does not| doesn't) (?:work|operate) (?:in (?:my|our) (?:country|region)|here|for us)\b)
    |-free\b
    | (?:is|are)(?:(?: not|n't) (?:an option|allowed|permitted)
        | (?:banned|forbidden|ruled out|off the table|out of (?:\w+ )?budget
        |out(?= ?[.,;]|$))))""")
_UNDONE = _pattern(rf"""(?:
    (?:\b{_NOT}|\bwithout)(?: (?:want|need|plan|going|have|to|be|really))*
        (?: (?:live|work|do|function|run|go|manage|possible))?
    |\b(?:with or|whether or|why|if|when|who)) $""")
_AN_OPTION = _pattern(r"\b(?:can|could|may)(?: (?:also|easily|simply))? $")
_IT = _pattern(r"(?:it|them)\b")
_YET = _pattern(r" yet\b")  # "we don't use Twilio yet"
_JOINED = _pattern(r"(?:,? (?:or|nor|and|&) |, |/| / )(?:the )?")
_LAST_JOIN = _pattern(r"\b(?:or|nor|and)\b|[&/]")
_KIND_OF_THING = r"(?:(?:'s)? (?:apis?|sdks?|services?|products?|platform|stuff))?"
_CLOSING_WORDS = STOP_WORDS | {"please", "thanks", "since", "anymore", "though", "either", "due"}
_NEXT_WORD = _pattern(rf"{_KIND_OF_THING}(?:(?: |-|(?='s))(?P<word>'s|\w+))?")
_CLAUSE_END = re.compile(r" ?(?:[.;)!?\n]|$)")
_NAME_LENGTH = 80
_MAX_REPLACED = 8


class Exclusions(NamedTuple):
    """A text without the phrases that rule APIs out, so that their names attract nothing."""

    text: str
    ruled_out: tuple[int, ...] = ()
    replaced: tuple[int, ...] = ()
    """Those of them for which the text asks for a substitute."""


class _Phrase(NamedTuple):
    start: int
    end: int
    names: list[Mention]
    cue: str


class Negations:
    """Finds the phrases that rule out the APIs of one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def read(self, text: str) -> Exclusions:
        phrases = list(self._cue_first(text))
        for late in self._name_first(text):  # but "a Vonage alternative for Twilio" keeps Vonage
            if not any(other.start < late.end and late.start < other.end for other in phrases):
                phrases.append(late)
        phrases.sort()
        if not phrases:
            return Exclusions(text)
        wanted = self._named(_without(text, phrases))
        phrases = [
            phrase
            for phrase in phrases
            if not phrase.cue.startswith("weak") or phrase.names[0].apis[0] not in wanted
        ]
        rest = _without(text, phrases)
        ruled_out: dict[int, None] = {}
        replaced: dict[int, None] = {}
        nothing_else = not content_words(rest)
        for phrase in phrases:
            for name in phrase.names:
                api, *family = name.apis
                ruled_out |= dict.fromkeys([api, *(each for each in family if each not in wanted)])
                if phrase.cue.endswith("swap") or nothing_else:
                    replaced[api] = None
        return Exclusions(rest, tuple(ruled_out), tuple(replaced)[:_MAX_REPLACED])

    def _cue_first(self, text: str) -> Iterator[_Phrase]:
        end = 0
        for cue in _BEFORE.finditer(text):
            kind = str(cue.lastgroup)
            if cue.start() < end or _precedes(_UNDONE, text, cue.start()):
                continue
            if kind == "weak_swap" and _precedes(_AN_OPTION, text, cue.start()):
                continue
            # "Customers without a PayPal account" is about an account.
            must_close = kind.startswith("weak") or words(cue[0])[-1] in ("a", "an")
            names = self._list_at(text, cue.end(), must_close)
            if not names and kind == "swap" and (it := _IT.match(text, cue.end())):
                if name := self._last_name(text, max(end, cue.start() - _NAME_LENGTH), cue.start()):
                    end = it.end()
                    yield _Phrase(name.start, name.end, [name], "strong")
                    yield _Phrase(cue.start(), end, [name], "swap")
            elif names and not _YET.match(text, names[-1].end):
                end = names[-1].end
                # In "Gmail without Gmail filters" the cue governs the noun, as a weak one may.
                weak = kind == "strong" and not _closes(text, end)
                yield _Phrase(cue.start(), end, names, "weak" if weak else kind)

    def _name_first(self, text: str) -> Iterator[_Phrase]:
        for cue in _AFTER.finditer(text):
            name = self._last_name(text, max(cue.start() - _NAME_LENGTH, 0), cue.start())
            if name and name.end == cue.start() and not _precedes(_UNDONE, text, name.start):
                yield _Phrase(name.start, cue.end(), [name], cue.lastgroup or "strong")

    def _last_name(self, text: str, start: int, end: int) -> Mention | None:
        window = text[start:end]
        for found in reversed(self._catalog.names.mentions(window)):
            spelling = window[found.start : found.end]
            if apis := self._meant(spelling, self._brands.lookup(spelling)):
                return Mention(start + found.start, start + found.end, apis)
        return None

    def _list_at(self, text: str, start: int, must_close: bool) -> list[Mention]:
        """The names in "A", "A or B" and "A, B or C", but only A in "not A, B is fine"."""
        names: list[Mention] = []
        sure = 1
        while name := self._name_at(text, start, must_close or bool(names)):
            names.append(name)
            if len(names) > 1 and _LAST_JOIN.search(text, names[-2].end, start):
                sure = len(names)
            joined = _JOINED.match(text, name.end)
            if not joined or (len(names) == 1 and joined[0].lower().startswith(", and")):
                return names if _CLAUSE_END.match(text, name.end) else names[:sure]
            start = joined.end()
        return names[:sure]

    def _name_at(self, text: str, start: int, must_close: bool) -> Mention | None:
        window = text[start : start + _NAME_LENGTH]
        found = next(iter(self._brands.mentions(window)), None)
        if found is None or found.start > 0:
            return None
        spelling = window[: found.end]
        after = _NEXT_WORD.match(text, start + found.end)
        assert after is not None  # each part of the pattern is optional
        closed = _closes(text, start + found.end)
        plain = spelling.islower() and self._is_word(spelling)
        if not closed and (must_close or plain or not self._catalog.names.find(spelling)):
            return None
        apis = self._meant(spelling, found.apis)
        end = after.end() if after["word"] is None else after.start("word")
        return Mention(start, len(text[:end].rstrip()), apis) if apis else None

    def _meant(self, spelling: str, family: list[int]) -> list[int]:
        """The API of this name, then those whose names begin with it: Twilio, Twilio Verify."""
        apis, exact = self._catalog.apis, self._catalog.names.find(spelling)
        if self._is_word(spelling):  # "no signal" is no name; "no Signal" is that one API
            return [api for api in exact if not spelling.islower() or apis[api].title.islower()]
        if exact:
            key = name_key(spelling)
            family = [api for api in family if name_key(apis[api].title).startswith(key)]
        elif len(spelling) < 3 or (spelling.islower() and len(family) < 2):
            return []
        return list(dict.fromkeys([*exact, *family]))

    def _named(self, text: str) -> set[int]:
        return {api for mention in self._catalog.names.mentions(text) for api in mention.apis}

    def _is_word(self, spelling: str) -> bool:
        return spelling.lower() in self._ordinary_words

    @cached_property
    def _brands(self) -> NameIndex:
        """Names, and their first words: "Google" leads to every Google API."""

        def openings(name: str) -> list[str]:
            parts = words(name)
            return [name, *(" ".join(parts[:length]) for length in range(1, len(parts)))]

        return NameIndex(
            [opening for name in (api.title, *api.aliases) for opening in openings(name)]
            for api in self._catalog.apis
        )

    @cached_property
    def _ordinary_words(self) -> set[str]:
        """What the catalog writes in lower case, in texts that have capitals for names."""
        found = set(STOP_WORDS)
        for api in self._catalog.apis:
            if not api.description.islower():
                found.update(api.description.split(), *map(str.split, api.operations))
        return {word.strip(".,;:") for word in found if word.islower()}


def _closes(text: str, end: int) -> bool:
    """Whether no noun follows the name that ends here."""
    after = _NEXT_WORD.match(text, end)
    word = after["word"] if after else None
    return word is None or word.lower() in _CLOSING_WORDS


def _precedes(pattern: re.Pattern[str], text: str, position: int) -> bool:
    return bool(pattern.search(text, max(position - _NAME_LENGTH, 0), position))


def _without(text: str, phrases: list[_Phrase]) -> str:
    starts = [0, *(phrase.end for phrase in phrases)]
    ends = [*(phrase.start for phrase in phrases), len(text)]
    parts = (text[start:end].strip(" ,") for start, end in zip(starts, ends, strict=True))
    return ", ".join(part for part in parts if WORD.search(part))
