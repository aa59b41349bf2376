"""A task as the spans that may each ask for a call, and the handles that it gives outright."""

import re
from collections.abc import Container
from itertools import pairwise
from typing import Literal, NamedTuple

from apirec.operations.wording import full_noun, is_verb, terms

MAX_SPANS = 40

_BOUNDARY = re.compile(
    r"""(?P<end>[.?!;](?:\s+|$)|[\n\u3002\uff1b\uff1f\uff01]+)
    |(?:,\s++|\uff0c|\s(?=(?:and|then)\s))
    (?:(?:and|then|also|finally|next|please|after\ that),?\s+)*
    (?=(?P<first>\w+)(?:\s++(?P<second>\w+))?)""",
    re.X | re.I,
)
_PHRASE_START = re.compile(
    r"\s(?=(?:of|for|to|in|into|on|from|with|using|by|about|as|at|that|which|who|including)\s)"
)
_ARTICLES = {"a", "an", "the", "it", "them", "my", "our", "all", "me", "its", "their"}
_ADDRESS = re.compile(r"(?<!\S)\S*[/@]\S*")
# Something with a digit that is no ordinary number, date, amount or version.
_CODE = re.compile(r"[a-z]{2,5}_\w*[\dA-Z]\w*|(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])(?:\w{6,}|[\w-]{16,})")
_TOKEN = re.compile(r"\w[\w-]*")
_VALUE = re.compile(
    r""""[^"\n]{1,300}"|\u201c[^\u201d\n]{1,300}\u201d|(?<!\w)'[^'\n]{1,300}'(?!\w)
    |(?<!\S)(?:(?P<url>https?://\S+)|\S+@\S+
        |[\w~./\\-]+\.(?P<file>[a-z][a-z\d]{1,3})(?<!\.com|\.org|\.net)\b
        |[\w~.-]*/\S+|[$#\u20ac\u00a3]?\d\S*|(?P<coded>[\w-]*\d[\w-]*))
    |(?<=[\w,]\s)(?P<name>[A-Z][a-z]+(?:'s)?)\b""",
    re.X | re.A,
)
_NAME = re.compile(r"""(?<![\w/.~-])(?:[A-Z][a-z]+\b|["'\u201c][A-Za-z])""")
_ABSTRACT = re.compile(r"(?i)\b(?:specific|specified|given|particular|existing|by (?:its )?id)\b")
_FILE = re.compile(
    r"(?P<into>\b(?:to|in|into|as|at|under|named|called|titled)\s+)?"
    r"(?<!\S)[\"'`]?[\w~./\\-]{1,300}\.(?P<suffix>md|txt|json|csv|html|pdf|docx|xlsx|pptx)\b"
)
_FILE_KINDS = {"md": "text file", "txt": "text file", "pdf": "PDF", "docx": "Word document"}
_FILE_KINDS |= {"xlsx": "Excel workbook", "pptx": "PowerPoint presentation"}
_LABELS = {"id", "ids", "number", "no", "with", "key", "sid", "is"}


class Clause(NamedTuple):
    start: int
    end: int
    kind: Literal["task", "clause", "item", "phrase", "file"]
    """The whole task; a part with a verb of its own; one item of a list within such a part; the
    words from one preposition to the next; or what a file's name implies."""

    @property
    def is_fragment(self) -> bool:
        return self.kind in ("item", "phrase")


def clauses(text: str) -> list[Clause]:
    """The whole task first, then any smaller spans of it."""
    cuts = [(0, 0, True)]
    for found in _BOUNDARY.finditer(text):
        first, second = (found[name] or "" for name in ("first", "second"))
        has_verb = is_verb(first.lower()) or (second in _ARTICLES and first.islower())
        cuts.append((found.start(), found.end(), bool(found["end"] or has_verb)))
    cuts.append((len(text), len(text), True))

    def spans(between: list[tuple[int, int, bool]]) -> list[tuple[int, int]]:
        pairs = ((before[1], after[0]) for before, after in pairwise(between))
        return [(start, end) for start, end in pairs if terms(text[start:end])]

    major = spans([cut for cut in cuts if cut[2]])
    parts = [Clause(*span, "clause") for span in major if major[1:]]
    parts += [Clause(*span, "item") for span in spans(cuts) if span not in major]
    larger = {*major, *spans(cuts)}
    cuts += [(*found.span(), False) for found in _PHRASE_START.finditer(text)]
    parts += [Clause(*span, "phrase") for span in spans(sorted(cuts)) if span not in larger]
    return [Clause(0, len(text), "task"), *parts[:MAX_SPANS]]


def file_steps(text: str) -> list[str]:
    """What the files in a task imply: "to notes.md" must be written, and "notes.md" read."""
    steps = (
        ("Write to a " if found["into"] else "Read a ")
        + _FILE_KINDS.get(found["suffix"], f"{found['suffix']} file")
        for found in _FILE.finditer(text)
    )
    return list(dict.fromkeys(steps))


class Given(NamedTuple):
    """The ids that a task states."""

    nouns: frozenset[str]
    """The terms that come just before one, as in "issue 42" or "the order with id 7"."""
    has_code: bool
    """Whether anything in it can only be an id, such as `cus_Nf3` or 8812345."""
    is_abstract: bool
    """Whether it speaks of "a given order" or the like, whose id the caller will have."""
    is_personal: bool
    """Whether it speaks of the user's own things."""


def given(text: str) -> Given:
    tokens = _TOKEN.findall(_ADDRESS.sub(" ", text))
    nouns: set[str] = set()
    has_code = False
    for at, token in enumerate(tokens):
        is_code = bool(_CODE.fullmatch(token)) or (token.isdigit() and len(token) >= 5)
        is_labelled = at > 0 and tokens[at - 1].lower() == "id"
        if is_code or is_labelled or re.fullmatch(r"[A-Z]*-?\d+", token):
            before = [each for each in tokens[max(0, at - 3) : at] if each.lower() not in _LABELS]
            nouns.update(map(full_noun, terms(" ".join(before[-1:]))[-1:]))
            has_code |= is_code or is_labelled
    is_personal = not {"my", "My", "mine", "I"}.isdisjoint(tokens)
    return Given(frozenset(nouns), has_code, bool(_ABSTRACT.search(text)), is_personal)


def without_values(text: str, known: Container[str]) -> str:
    """The text with spaces in place of its quotations, names, numbers and addresses.

    They say what to make a call with, and only distract from which call to make.

    Args:
        text: A task.
        known: The terms of the catalog. A name made of these stays.
    """

    def replace(found: re.Match[str]) -> str:
        if (found["name"] or found["coded"]) and all(term in known for term in terms(found[0])):
            return found[0]
        kind = "URL" if found["url"] else found["file"] or ""
        if found["file"] and len(found[0]) > 10:
            kind += " file"
        end = found[0][len(found[0].rstrip(".,;?!")) :]
        return kind.ljust(len(found[0]) - len(end)) + end

    rest = _VALUE.sub(replace, text)
    return rest if terms(rest) else text


def has_names(text: str, plain: str) -> bool:
    """Whether `without_values` took out a name or a quotation, which may be looked up."""
    return any(plain[found.start()] == " " for found in _NAME.finditer(text))
