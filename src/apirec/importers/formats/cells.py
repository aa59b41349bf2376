"""What one cell of a table says: a text, a list, or yes or no."""

import re

from apirec.text.words import fold

type Cell = str | list[str]

TICKS = {"x", "\u2713", "\u2714", "\u2714\ufe0f", "\u2705", "\u2611"}
_YES = {"true", "yes", "y", "1", "ja", "oui", "si", "sim", "wahr", "vrai", *TICKS}
_NO = {"false", "no", "n", "0", "nein", "non", "nao", "nee", "falsch", "faux", "\u2717", "\u274c"}
_BLANKS = {"n/a", "nan", "null", "-", "\u2013", "\u2014", "#n/a", "#ref!", "#value!", "#div/0!"}
_NO_ITEMS = {"none", "tbd", "tbc", "unknown", "?"}
# Around the items of a list: bullets, numbering, and the link that Notion adds to a relation.
_DECORATION = re.compile(r"^(?:[-*\u2022]|\d\d?[.)])\s+| \(https?://\S*\)$")


def joined(cell: Cell) -> str:
    text = ", ".join(cell) if isinstance(cell, list) else cell
    return "" if text.lower() in _BLANKS else text


def yes_or_no(text: str) -> bool | None:
    """What a cell such as "x" or "Yes (since May)" starts by saying."""
    first = re.split(r"[\s,;:.(]", fold(text[:20]), maxsplit=1)[0]
    return True if first in _YES else False if first in _NO else None


def is_mark(text: str) -> bool:
    """Whether the text says no more than yes or no."""
    return fold(text) in {*_YES, *_NO, "none", "required", "optional"}


def listed(cell: Cell, of_sentences: bool = False) -> list[str]:
    if isinstance(cell, list):
        return cell
    if cell.startswith("[") and cell.endswith("]"):
        quoted = re.findall(r"""(?:^\[|,)\s*(?:"([^"]*)"|'([^']*)')""", cell)
        parts = [a or b for a, b in quoted] or cell[1:-1].split(",")
    elif ";#" in cell:  # SharePoint puts each item's number beside it
        parts = [part for part in cell.split(";#") if not part.isdigit()]
    elif of_sentences:
        parts = re.split(r"[\n|;]" if re.search(r"[\n|;]", cell) else ",", cell)
    else:
        # A comma belongs to a name in "Acme, Inc." and "Maps (web, mobile)".
        parts = re.split(r"[\n|;\uff0c\u3001]|,(?! ?(?:Inc|LLC|Ltd)\b|[^()]{0,60}\))", cell)
    parts = [_DECORATION.sub("", part.strip()) for part in parts]
    return [part for part in parts if joined(part) and part.lower() not in _NO_ITEMS]
