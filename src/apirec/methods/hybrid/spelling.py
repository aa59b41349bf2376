"""Spelling correction: "curency" matches no term, and the encoder reads it as noise."""

import re
from collections import Counter
from collections.abc import Container
from functools import cached_property

from apirec.arrays import Arrays, pack_lines, unpack_lines
from apirec.catalog import Catalog
from apirec.text.encoder import Encoder
from apirec.text.words import split_camel_case, stem

# A shorter word is one slip from too many others, and a capital suggests a name.
_LONG_WORD = re.compile(r"\b[a-z]{6,24}\b")
_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z]+[A-Z][A-Za-z]{2,60}\b")


class Speller:
    def __init__(
        self, arrays: Arrays, known_stems: Container[str], encoder: Encoder | None
    ) -> None:
        self._packed = arrays["spellings"]
        self._known_stems = known_stems
        self._encoder = encoder

    @staticmethod
    def fit(catalog: Catalog) -> Arrays:
        texts = [text for api in catalog.apis for text in (api.text, *api.operations)]
        texts += [app.text for app in catalog.apps]
        counts = Counter(word for text in texts for word in _LONG_WORD.findall(text.lower()))
        return {"spellings": pack_lines([word for word, n in counts.most_common() if n > 2])}

    def mend(self, text: str) -> str:
        """The text with each unknown word split at its humps, or else one slip from it mended."""
        text = _CAMEL_CASE.sub(lambda word: self._split_word(word[0]), text)
        return _LONG_WORD.sub(lambda word: self._mend_word(word[0]), text)

    def _split_word(self, word: str) -> str:
        return word if stem([word.lower()])[0] in self._known_stems else split_camel_case(word)

    def _mend_word(self, word: str) -> str:
        # With no encoder, nothing tells a slip from a word that the catalog lacks.
        if not self._encoder or stem([word])[0] in self._known_stems or self._encoder.knows(word):
            return word
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        choices = self._by_initial.get(word[0], [])
        closest = process.extractOne(word, choices, scorer=OSA.distance, score_cutoff=1)
        return closest[0] if closest else word

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        """The catalog's words, most frequent first. People rarely slip on the first letter."""
        words: dict[str, list[str]] = {}
        for word in unpack_lines(self._packed):
            words.setdefault(word[0], []).append(word)
        return words
