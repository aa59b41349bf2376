"""Noticing a text in a language that neither the encoder nor the catalog is in."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from apirec.catalog import Catalog
from apirec.text.encoder import MULTILINGUAL_ENCODER, Encoder
from apirec.text.words import STOP_WORDS, WORD, words

_LANGUAGES = dict(
    pair.split(":")
    for pair in """en:English ar:Arabic bg:Bulgarian bn:Bengali cs:Czech da:Danish de:German
    el:Greek es:Spanish fa:Persian fi:Finnish fr:French he:Hebrew hi:Hindi hu:Hungarian
    id:Indonesian it:Italian ja:Japanese ko:Korean nl:Dutch no:Norwegian pl:Polish pt:Portuguese
    ro:Romanian ru:Russian sv:Swedish th:Thai tr:Turkish uk:Ukrainian vi:Vietnamese zh:Chinese
    zxx:none""".split()  # noqa: SIM905
)
_FOREIGN_WORDS = ("aussi", "nicht", "\u0442\u0430\u043a\u0436\u0435")
_SAMPLE = 600  # characters
_MIN_WORDS = 3  # fewer in Latin letters are names and abbreviations as often as not
_UNKNOWN_SHARE = 0.4
_SURE = 0.5
_OPENING = 6


class Languages:
    """Says why a model cannot read a text, where its language is the cause."""

    def __init__(self, catalog: Catalog, encoder: Encoder | None) -> None:
        self._catalog, self._encoder = catalog, encoder

    def problem(self, text: str) -> str:
        """A message that names the language and the fix, or nothing."""
        text = text[:_SAMPLE]
        found = [word for word in WORD.findall(text.lower()) if not word.isdigit()]
        latin = all(word[0] < "\u0250" for word in found)
        # Identifying takes a second to load, so it is only asked about texts of unknown words.
        if (latin and len(found) < _MIN_WORDS) or self._multilingual:
            return ""
        for known in (self._in_english, self._in_catalog):
            found_unknown = _size([word for word in found if not known(word)])
            if found_unknown <= _UNKNOWN_SHARE * _size(found):
                return ""
        code, probability = _identifier().classify(text)
        if code in ("en", "zxx") or (latin and probability < _SURE):
            return ""
        return (
            f"The text seems to be in {_LANGUAGES[code]}, which this model does not read. Write it "
            f"in the catalog's language, or use --encoder {MULTILINGUAL_ENCODER} (for a model of "
            "your own, when you train it)."
        )

    def _in_english(self, word: str) -> bool:
        knows: Callable[[str], bool] = self._encoder.knows if self._encoder else self._in_catalog
        return word in STOP_WORDS or (word.isascii() and knows(word))

    def _in_catalog(self, word: str) -> bool:
        return any(part[:_OPENING] in self._openings for part in words(word))

    @cached_property
    def _openings(self) -> set[str]:
        """The first letters of the catalog's words, which match whatever their endings."""
        return {word[:_OPENING] for api in self._catalog.apis for word in words(api.text)}

    @cached_property
    def _multilingual(self) -> bool:
        return self._encoder is not None and all(map(self._encoder.knows, _FOREIGN_WORDS))


def _size(found: list[str]) -> int:
    return sum(map(len, found))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(_LANGUAGES))
    return identifier
