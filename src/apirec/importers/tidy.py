"""Turning whatever a file holds into plain, bounded text with no credentials in it."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import Any

from apirec.importers.entries import Entry, Link, says_retired
from apirec.importers.limits import MAX_DESCRIPTION, MAX_LINE
from apirec.text import secrets

_NAMES = {"id", "name", "aliases", "sources", "apis"}
_LINES = _NAMES | {"tags", "operations"}
_CONTROL = re.compile("\x1b\\[[\\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_MARKUP = re.compile(
    r"""```[\s\S]{0,5000}?``` | !\[[^\]\n]{0,300}\]\([^)\n]{0,1000}\) | @\[youtube\]\(\S{0,30}\)
    | ^[ \t]{0,8}(?:[#>]+|[-*+][ ]|[-=|: ]{3,}$)""",
    re.X | re.M,
)
_TAG = re.compile(r"</?([a-zA-Z][\w:-]{0,30})(?:\s[^<>]{0,500})?/?>")
_HTML = {"a", "b", "i", "p", "br", "hr", "em", "ul", "ol", "li", "div", "img", "span", "tr", "td"}
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n]{0,300})\]\([^)\n]{0,1000}\)")


def text(value: object) -> str:
    """A string, or nothing where the file has another type."""
    return value.strip() if isinstance(value, str) else ""


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list; a lone value counts as a list of one."""
    return value if isinstance(value, list) else [value] if value else []


def texts(value: object) -> list[str]:
    return [item for item in map(text, items(value)) if item]


def plain(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _CONTROL.sub("", value)).split())


def prose(value: object, length: int = 4 * MAX_DESCRIPTION) -> str:
    """Markdown or HTML as text. Its line breaks stay, since they show where a password ends."""
    whole = text(value)[: 20 * MAX_DESCRIPTION]
    closed = set(re.findall(r"</([\w:-]+)>", whole))

    def tag(found: re.Match[str]) -> str:
        # `<your-id>` is text, and `<password>` is the label of a secret.
        is_markup = found[1] in closed or found[1].lower() in _HTML
        return " " if is_markup and not secrets.is_secret_name(found[1]) else found[0]

    marked = _MARKUP.sub(" ", _TAG.sub(tag, whole)[:length])
    return html.unescape(_MARKDOWN_LINK.sub(r"\1", marked).replace("**", "")).strip()


def first_sentence(value: object) -> str:
    paragraph = prose(text(value).partition("\n\n")[0], 4 * MAX_LINE)
    return re.split(r"(?<=[^.]{4}[.!?])\s+(?=[A-Z])", paragraph, maxsplit=1)[0].rstrip(".")


def spell_out(identifier: str) -> str:
    """`listPets` and `list_pets` as "List pets"."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+", " ", identifier)
    phrase = " ".join(word if word.isupper() else word.lower() for word in spaced.split())
    return phrase[:1].upper() + phrase[1:]


def tidy_entry(entry: Entry) -> list[str]:
    """Every entry passes through here, so no reader has to remember credentials or limits.

    Returns the fields from which something was removed.
    """
    removed: dict[str, None] = {}

    def tidy(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            pairs = ((_clean(key, "name")[0], tidy(value[key], key)) for key in sorted(value))
            return {key: item for key, item in pairs if item not in ("", [], {}, None)}
        if isinstance(value, list):
            kept = [item for each in value if (item := tidy(each, field)) != ""]
            return list(dict.fromkeys(kept)) if field in _LINES else kept
        if not isinstance(value, str):
            return value
        value, changed = _clean(value, field)
        if changed:
            removed[field] = None
        return "" if value == secrets.REMOVED else value

    entry.fields = tidy(entry.fields, "")
    if entry.kind == "api" and says_retired(entry.name):
        entry.fields["deprecated"] = True
    for identity in ("id", "ref", "stem"):  # what is left of two ids might be equal
        value = tidy(getattr(entry, identity), "id")
        setattr(entry, identity, "" if secrets.REMOVED in value else value)
    for side in ("uses", "provides"):
        links = [(link, tidy(link.name, "apis")) for link in dict.fromkeys(getattr(entry, side))]
        tidied = (link if name == link.name else Link(name=name) for link, name in links if name)
        setattr(entry, side, tuple(tidied))
    return list(removed)


@lru_cache(2**14)
def _clean(value: str, field: str) -> tuple[str, bool]:
    """The value as it is stored, and whether it lost a credential."""
    length = MAX_LINE if field in _LINES else MAX_DESCRIPTION
    # Cut after scrubbing too, since half a token is not recognised as one.
    value = _CONTROL.sub("", value[: 2 * length + 1000]).strip()
    if field == "url":
        value = next((part for part in value.split() if re.search(r"//|\w\.\w", part)), "")
        scrubbed = secrets.scrub_known(secrets.scrub_url(value))
    elif field in _NAMES and re.fullmatch(r"[\w./:-]*", value) and "//" not in value:
        scrubbed = secrets.scrub_known(value)  # an id may well look random
    else:
        scrubbed = secrets.scrub(value)
    return plain(scrubbed)[:length].rstrip(), scrubbed != value or secrets.REMOVED in value
