"""Splitting text into words and stems."""

import re
import threading
import unicodedata
from itertools import pairwise

import Stemmer

# Indic and Thai vowel signs belong to their word, though Python does not count them as letters.
WORD = re.compile(r"(?:[^\W_]+|[\u0900-\u0963\u0970-\u0e4e]+)++")
_UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{2,}")
# "APIs" and "iPhone" have no hump.
_HUMP = re.compile(r"(?<=[a-z\d]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_CAMEL_CASE = re.compile(r"[a-z\d][A-Z]|[A-Z]{3}[a-z]")

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being both but by
    can could did do does doing during each for from had has have having he her here him his how i
    if in into is it its just let lets like ll m may me might more most much must my need needs no
    nor not of off on once only onto or other our out over own re s same she should so some such t
    than that the their them then there these they this those through to too under until up us ve
    very via want wants was we were what when where which while who whom why will with would you
    your""".split()  # noqa: SIM905
)
# The commonest ones of other languages, as `fold` spells them, less those that English uses.
_OTHER_STOP_WORDS = frozenset(
    """aber als auf aus bei bitte das dass dem den der des ein eine einem einen einer fur ich im ist
    mein meine mit nach nicht oder sich sie sind uber und uns vom von vor wie wir zu zum zur
    au aux avec ce ces cette dans de du elle en est et il je la le les leur mes mon ne nous ou par
    pas pour qui que sur un une vous
    al como con del desde el entre es esta este las lo los mi mis para pero por se sin sobre su sus
    una unos y ao aos da em meu minha na nas nao nos pela pelo um uma
    alla che dei della delle di gli nel nella non sono sul aan bij dat een het ik naar niet voor
    och att av det som ett og til dla jest nie od oraz po przez sie za ze bir bu icin ile
    а без бы в вы да для до его если же за и из или их к как ко ли мне мои мы на над не но о об от
    по под при про с со то у через что чтобы это я і з та що""".split()  # noqa: RUF001, SIM905
)

_per_thread = threading.local()  # a Stemmer must not be shared between threads


def fold(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))


def words(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so each pair of their characters counts as a word."""
    folded = fold(text)
    return WORD.findall(folded if folded.isascii() else _UNSPACED.sub(_in_pairs, folded))


def _in_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0])))} "


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def split_camel_case(text: str) -> str:
    """The text with identifiers written as words: "PDFWatermarker" is "PDF Watermarker"."""
    return _HUMP.sub(" ", text)


def search_words(text: str) -> list[str]:
    """The words to search by: no stop words, and the parts of those in camelCase at the end."""
    found = content_words(text)
    if dropped := _OTHER_STOP_WORDS.intersection(found):
        dropped -= _acronyms(text)
        found = [word for word in found if word not in dropped]
    if _CAMEL_CASE.search(text):
        for word in WORD.findall(text):
            if not word[1:].islower() and (parts := split_camel_case(word)) != word:
                found += content_words(parts)
    return found


def _acronyms(text: str) -> set[str]:
    """Words such as "NAS" and "MIT", which in lower case are stop words of some language."""
    return set() if text.isupper() else set(map(str.lower, re.findall(r"\b[A-Z]{2,}\b", text)))


def stem(tokens: list[str]) -> list[str]:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english")
    stemmed: list[str] = _per_thread.stemmer.stemWords(tokens)
    return stemmed


def stems(text: str) -> list[str]:
    return stem(content_words(text))


def search_stems(text: str) -> list[str]:
    return stem(search_words(text))


def same_text_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or punctuation."""
    return " ".join(words(text))
