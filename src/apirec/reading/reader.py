"""From a request's text to a `Reading`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from apirec.catalog import Catalog
from apirec.reading.negation import Negations
from apirec.reading.phrases import Phrase, split_phrases
from apirec.text.words import words

_TAGS_IN_A_LIST = 3


@dataclass(frozen=True)
class Reading:
    """What a text asks for. No later step parses the text again."""

    text: str
    """What to rank by: the text without the phrases that rule APIs out."""
    ruled_out: tuple[int, ...]
    replaced: tuple[int, ...]
    """The ruled-out APIs for which the text asks for a substitute."""
    _catalog: Catalog = field(repr=False)
    needs: tuple[str, ...] = ()
    """The needs that were given outright."""

    @cached_property
    def phrases(self) -> list[Phrase]:
        """The parts of `text` that may each state a need. Only a plan pays for finding them."""
        if self.needs:
            return [Phrase(need, "item") for need in self.needs]
        return [part for phrase in split_phrases(self.text) for part in self._split_tags(phrase)]

    def _split_tags(self, phrase: Phrase) -> list[Phrase]:
        """A phrase for each word of "maps payments sms". Two tags may be one: "news search"."""
        parts = dict.fromkeys(words(phrase.text))
        if len(parts) >= _TAGS_IN_A_LIST and all(len(self._catalog.tagged(p)) for p in parts):
            return [Phrase(part, "item") for part in parts]
        return [phrase]


class Reader:
    """Reads texts with the names and tags of one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._negations = Negations(catalog)

    def given(self, needs: Sequence[str]) -> Reading:
        """The reading of needs that are given outright."""
        return Reading(", ".join(needs), (), (), self._catalog, tuple(needs))

    def read(self, text: str, app_text: str = "") -> Reading:
        """Read one request.

        Args:
            text: The user's own words.
            app_text: The text of the catalog's app that the request stands for. It rules nothing
                out: an app that calls itself "an alternative to Twilio" may well use Twilio.
        """
        rest, ruled_out, replaced = self._negations.read(text.strip())
        return Reading(
            ". ".join(filter(None, [rest, app_text])), ruled_out, replaced, self._catalog
        )
