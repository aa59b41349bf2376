"""From a request's text to a `Reading`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

from apirec.arrays import Floats, unpack_lines
from apirec.catalog import Catalog
from apirec.query import MAX_PHRASE_LENGTH
from apirec.reading import weights
from apirec.reading.kinds import ApiKinds, AppKinds
from apirec.reading.language import Languages
from apirec.reading.mentions import Name, Names
from apirec.reading.sentences import Block, Sentence, has_markup, split_sentences
from apirec.reading.tagger import ROLES, Role, Span, Tagger, Words, combined, find_spans, prepare
from apirec.text.encoder import Encoder
from apirec.text.words import WORD, content_words, same_text_key, stem, words

MAX_ENCODED = 500
"""A text of more distinct sentences is read from its words alone, which is far quicker."""

_SURE = 0.7
_MAX_REPLACED = 8
_MAX_VALUE_LENGTH = 30
_TAGS_IN_A_LIST = 3
_NOT_RANKED: tuple[Role, ...] = ("constraint", "use", "out", "swap", "unwanted")
_NOT_RANKED_TAGS = [ROLES.index(role) for role in _NOT_RANKED]
_SUSPECT = 0.3  # below this, the encoder added no such role in 375 development texts with a cue
_ADJOINS = re.compile(r"[ (-]*(?:(?:apis?|services?|providers?) *)?\(?", re.IGNORECASE)
_LOOSE_END = re.compile(r"^(?:an?|the) (?=\w)| (?:and|or|with|for)$", re.IGNORECASE)
_OWN_APP = re.compile(r"\b(?:we|i|our|my|already|currently|existing|needs?|want)\b", re.IGNORECASE)
_EDGES = " ,;:.!?-+&/"


class Phrase(NamedTuple):
    """The words that state one need."""

    text: str
    probability: float = 1.0
    """That they do state a need."""
    names: Sequence[Name] = ()
    role: Literal["need", "app", "text"] = "need"
    """It may also be the kind of app, or a whole text in which nothing was found."""
    others: int = 0
    """How many other phrases of the text are surely needs."""

    @property
    def is_sure(self) -> bool:
        """Whether it counts as a need even if nothing meets it."""
        return self.probability >= _SURE


class Condition(NamedTuple):
    """The words of a constraint, and of the need that it is limited to."""

    text: str
    need: str | None = None


@dataclass(frozen=True)
class Reading:
    """What a text asks for. No later step parses the text again."""

    text: str
    """What to rank by: the text without markup, and without all that it does not ask for."""
    needs: list[Phrase] = field(default_factory=list)
    app: Phrase | None = None
    """The words that say what kind of app it is."""
    conditions: list[Condition] = field(default_factory=list)
    in_use: tuple[int, ...] = ()
    ruled_out: tuple[int, ...] = ()
    replaced: tuple[int, ...] = ()
    """The ruled-out APIs for which the text asks for a substitute."""
    problem: str = ""
    """Why the text could not be read."""

    @property
    def phrases(self) -> list[Phrase]:
        """All that may call for an API: "weather app" says what the app is, and also does."""
        phrases = [*filter(None, [self.app]), *self.needs]
        sure = sum(phrase.is_sure for phrase in phrases)
        phrases = [phrase._replace(others=sure - phrase.is_sure) for phrase in phrases]
        return phrases or [Phrase(self.text[:MAX_PHRASE_LENGTH], probability=0, role="text")]


class Tagged(NamedTuple):
    sentence: Sentence
    names: list[Name]
    spans: list[Span]

    def text_of(self, span: Span) -> str:
        text = self.sentence.text[span.start : span.end].strip(_EDGES)
        return text + ")" * (text.count("(") > text.count(")"))

    def names_in(self, span: Span) -> list[Name]:
        return [name for name in self.names if span.start <= name.start < span.end]


class Reader:
    """Reads texts with the names of one catalog, and its model's encoder."""

    def __init__(self, catalog: Catalog, encoder: Encoder | None) -> None:
        self._catalog, self._encoder = catalog, encoder
        self.names = Names(catalog)
        self.app_kinds = AppKinds(catalog, encoder)
        self._languages = Languages(catalog, encoder)

    @cached_property
    def variant(self) -> str:
        """Which of the fitted weights go with the encoder."""
        return weights.variant(self._encoder)

    @property
    def encoder(self) -> Encoder | None:
        """The model's encoder, if weights were fitted for it."""
        return None if self.variant == "words" else self._encoder

    @cached_property
    def _tagger(self) -> Tagger:
        return Tagger(weights.load(f"tagger-{self.variant}"))

    @cached_property
    def _word_tagger(self) -> Tagger:
        return Tagger(weights.load("tagger-words"))

    @cached_property
    def api_kinds(self) -> ApiKinds:
        return ApiKinds(self._catalog, weights.load(f"kinds-{self.variant}"))

    def usual(self, reading: Reading) -> list[str]:
        """The tags that the kind of app in a text usually needs."""
        if reading.app is None:
            return []
        return self.app_kinds.usual(reading.app.text, weights.load("implied"))

    def given(self, needs: Sequence[str]) -> Reading:
        """The reading of needs that are given outright."""
        phrases = [Phrase(need, names=self.names.find(need)) for need in needs]
        return Reading(", ".join(needs), phrases)

    def read(self, text: str, app_text: str = "", needs: bool = True) -> Reading:
        """Read one request.

        Args:
            text: The user's own words.
            app_text: The text of the catalog's app that the request stands for. Only its needs
                count: an app that calls itself "an alternative to Twilio" may well use Twilio.
            needs: If they are not wanted, a text with no sign of anything else is not tagged.
        """
        reading = self._read(text.strip(), needs)
        if not app_text:
            return reading
        own = self._read(app_text, needs) if needs else Reading("")
        text = ". ".join(filter(None, [reading.text, app_text]))
        return replace(
            reading, text=text, needs=reading.needs + own.needs, app=reading.app or own.app
        )

    def _read(self, text: str, needs: bool) -> Reading:
        if not text:
            return Reading("")
        plain = not has_markup(text)
        if not needs and plain and not self._has_cue(text):
            return Reading(text, problem=self._languages.problem(text))
        sentences = split_sentences(text)
        prose = " ".join(sentence.text for sentence in sentences)
        if problem := self._languages.problem(prose):
            return Reading(prose, problem=problem)
        tagged = self.tag(sentences, needs)
        if not needs and plain and not _OWN_APP.search(text):
            # "A map of sales that uses Stripe" describes an app, so a ranking keeps its APIs.
            tagged = [
                each._replace(spans=[span for span in each.spans if span.role != "use"])
                for each in tagged
            ]
        reading = self._gather(tagged)
        untouched = all(span.role not in _NOT_RANKED for each in tagged for span in each.spans)
        return replace(reading, text=text) if plain and untouched else reading

    def tag(self, sentences: Sequence[Sentence], needs: bool = True) -> list[Tagged]:
        """The names and spans of each distinct sentence.

        If needs are not wanted, the encoder reads only the sentences whose words suggest a role
        that is not ranked.
        """
        distinct = list(dict.fromkeys(sentences))
        encoder = self.encoder if len(distinct) <= MAX_ENCODED else None
        names = cache(self.names.find)

        @cache
        def prepared(text: str, block: Block, by: Encoder | None) -> Words:
            return prepare(Sentence(text, block), names(text), len(sentences) == 1, by)

        def tags_of(some: list[Sentence], by: Encoder | None) -> dict[Sentence, Floats]:
            inputs = [prepared(each.text, each.block, by) for each in some]
            leads = [prepared(each.lead, "heading", by) if each.lead else None for each in some]
            tagger = self._tagger if by else self._word_tagger
            return dict(zip(some, tagger.tag(inputs, leads), strict=True))

        both = encoder is not None and self.variant == "default"  # they make different mistakes
        tags = tags_of(distinct, None if both else encoder)
        if both and (some := [each for each in distinct if needs or _is_suspect(tags[each])]):
            tags |= {s: combined(own, tags[s]) for s, own in tags_of(some, encoder).items()}
        return [Tagged(each, names(each.text), find_spans(each, tags[each])) for each in distinct]

    def _gather(self, tagged: list[Tagged]) -> Reading:
        needs: dict[str, Phrase] = {}
        apps, limits = [], []
        names: dict[str, list[Name]] = {role: [] for role in ("need", "use", "out", "swap")}
        for each in tagged:
            for span in each.spans:
                if span.role in names:
                    names[span.role] += each.names_in(span)
                if span.role == "need":
                    for phrase in self._phrases(each, span):
                        needs.setdefault(same_text_key(phrase.text), phrase)
                elif span.role == "app":
                    apps.append(Phrase(_need_text(each, span), span.probability, role="app"))
                elif span.role == "constraint" and content_words(each.text_of(span)):
                    limits.append((each.text_of(span), _needs_beside(each, span)))
        conditions = [
            Condition(wording, need)
            for wording, beside in limits
            for need in (beside if 0 < len(beside) < len(needs) else [None])
        ]

        text = " ".join(filter(None, map(_what_is_asked, tagged)))
        kept = {*_named(names["need"]), *_named(names["use"])}
        ruled_out = {
            api: None
            for name in names["out"] + names["swap"]
            for api in name.family
            if api in name.apis or api not in kept
        }
        replaced = names["swap"] if content_words(text) else names["swap"] + names["out"]
        return Reading(
            text,
            list(needs.values()),
            apps[0] if apps else None,
            list(dict.fromkeys(conditions)),
            in_use=tuple(api for api in _named(names["use"]) if api not in ruled_out),
            ruled_out=tuple(ruled_out),
            replaced=tuple(dict.fromkeys(name.family[0] for name in replaced))[:_MAX_REPLACED],
        )

    def _phrases(self, tagged: Tagged, span: Span) -> Iterator[Phrase]:
        text = _need_text(tagged, span)
        parts = dict.fromkeys(words(text))
        # "maps payments sms" is a list. Two tags may be one need: "news search".
        if len(parts) >= _TAGS_IN_A_LIST and all(len(self._catalog.tagged(p)) for p in parts):
            yield from map(Phrase, parts)
        elif content_words(text):
            certain = span.probability > 0.5 and len(self._catalog.tagged(text))
            yield Phrase(text, 1 if certain else span.probability, tagged.names_in(span))

    def _has_cue(self, text: str) -> bool:
        roots = stem(words(text))
        if not self._cues.isdisjoint(roots):
            return True
        return not self._cues_beside_a_name.isdisjoint(roots) and bool(self.names.find(text))

    @cached_property
    def _cues_beside_a_name(self) -> set[str]:
        return set(unpack_lines(weights.load("cues")["beside"]))

    @cached_property
    def _cues(self) -> set[str]:
        """The stems that mark a constraint, or an API that is in use or ruled out."""
        values = {
            f"{key} {value}"
            for api in self._catalog.apis
            for key, value in api.attributes.items()
            if len(value) <= _MAX_VALUE_LENGTH
        }
        own = stem(content_words(" ".join(values)))
        return {*unpack_lines(weights.load("cues")["alone"]), *own}


def _is_suspect(tags: Floats) -> bool:
    return bool(tags[:, _NOT_RANKED_TAGS].sum(axis=1).max(initial=0) >= _SUSPECT)


def _named(names: Sequence[Name]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(api for name in names for api in name.apis))


def _need_text(tagged: Tagged, span: Span) -> str:
    return _LOOSE_END.sub("", tagged.text_of(span))


def _needs_beside(tagged: Tagged, constraint: Span) -> list[str]:
    """The need that a constraint adjoins, and what that comes "with"; or its item's only need."""
    needs, text = [span for span in tagged.spans if span.role == "need"], tagged.sentence.text
    found = needs if len(needs) == 1 and tagged.sentence.block == "item" else []
    for need in needs:
        start, end = min(need.end, constraint.end), max(need.start, constraint.start)
        if _ADJOINS.fullmatch(text, start, end):
            found = [need]
        elif found and text[found[-1].start : need.start].lower().endswith(" with "):
            found.append(need)
    return [_need_text(tagged, need) for need in found]


def _what_is_asked(tagged: Tagged) -> str:
    """The sentence without the spans that must not attract an API."""
    text = tagged.sentence.text
    cut = [span for span in tagged.spans if span.role in _NOT_RANKED]
    starts, ends = [0, *(span.end for span in cut)], [*(span.start for span in cut), len(text)]
    parts = (text[start:end].strip(" ,()") for start, end in zip(starts, ends, strict=True))
    kept = ", ".join(part for part in parts if WORD.search(part)) if cut else text
    return f"{kept}." if tagged.sentence.block != "paragraph" and kept[-1:].isalnum() else kept
