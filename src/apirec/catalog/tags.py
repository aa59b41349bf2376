"""Recognising a text that is only a tag, such as "payments"."""

from collections.abc import Sequence

from apirec.catalog.records import Api
from apirec.text.words import content_words

_MAX_LENGTH = 60


class TagIndex:
    """The APIs that have each tag."""

    def __init__(self, apis: Sequence[Api]) -> None:
        by_tag: dict[str, list[int]] = {}
        for position, api in enumerate(apis):
            for tag in api.tags:
                by_tag.setdefault(tag, []).append(position)
        self._apis: dict[str, set[int]] = {}
        for tag, positions in by_tag.items():
            if key := _key(tag):
                self._apis.setdefault(key, set()).update(positions)

    def lookup(self, text: str) -> list[int]:
        return sorted(self._apis.get(_key(text), ())) if len(text) <= _MAX_LENGTH else []


def _key(text: str) -> str:
    """Equal for "video-calls" and "a video call API". Stems would equate too much."""
    singular = (word.removesuffix("s") for word in content_words(text))
    return "".join(word for word in singular if word != "api")
