"""The inputs and outputs of an operation as flat fields, and which of them are handles.

A handle is a value that names a record and that a person would not know, such as an id. It has a
noun (what it is the id of) and a kind (id, key, URI...).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from apirec.catalog.operations import Operation, Schema
from apirec.operations import wording
from apirec.operations.wording import Action, name_terms

type Terms = tuple[str, ...]

ID = "id"

_KINDS = dict.fromkeys(name_terms("id pk sid gid uid uuid guid identifier"), ID)
_KINDS |= dict.fromkeys(name_terms("number index"), "number")
_KINDS |= {kind: kind for kind in name_terms("key uri arn sha slug code ts")}
# Objects that only wrap the record that a response is about.
_WRAPPERS = frozenset(name_terms("data results items entries values records list response body"))
_WRAPPERS |= frozenset(name_terms("edges nodes hits content objects payload ids info details"))
_GENERIC = _WRAPPERS | frozenset(name_terms("all given specific specified unique single new api"))
# These name a kind of record too, as in `item_id` or `/lists`.
_GENERIC -= frozenset(name_terms("item entry record list node object"))
_SAYS_ID = re.compile(r"\b(?:IDs?|[Ii]ds?|SID|[Ii]dentifier)\b")
_SAYS_NAME = re.compile(r"(?i)\b(?:name|username|handle|login|e-?mail)\b")
_ID_OF = re.compile(
    r"(?i)\b(?:ids?|identifiers?) (?:of|for) (?:(?:the|an?|this) )?(\w+)|(\w+)(?:'s)? ids?\b"
)
_NOT_LOOKED_UP = frozenset(name_terms("idempotency api access request client correlation page"))
_QUERIES = frozenset(name_terms("q query search keyword term text"))
_SEARCHES = frozenset({"search", "find", "lookup", "resolve", "match"})
_PERSONAL = re.compile(
    r"(?i)(?<![a-z])(?:me|my|your|(?:authenticated|current|signed.in|logged.in).user)(?![a-z])"
)
_AFTER_RESOURCE = re.compile(r"(?<![^/{}])([^/{}]+)/(?=(?:\{+|:)([\w.-]+))")
_MAX_DEPTH = 4
VAGUE = frozenset(name_terms("name type status value text date time url description content"))
VAGUE |= frozenset(name_terms("page limit offset count size sort order format cursor token"))


class Field(NamedTuple):
    path: str
    """Such as `movie_id`, `body.customer` or `results[].id`."""
    name: Terms
    nouns: Terms = ()
    """For a handle, what it names. An input's head noun is the last; an output's may be any."""
    kind: str = ""
    """Empty unless it is a handle."""
    is_main: bool = False
    """An input that is required, or an output that belongs to the response's own record."""
    description: str = ""
    choices: str = ""
    """The first few values that an input may take."""

    @property
    def head(self) -> str:
        """The one term that says most about it."""
        return (self.nouns or self.name or ("",))[-1]

    @property
    def as_handle(self) -> Field:
        """An input called after a kind of record, such as `channel`, may take that record's id."""
        is_open = not (self.kind or self.choices) and 0 < len(self.name) <= 2
        nouns = _nouns(self.name) if is_open and self.name[-1] not in VAGUE else ()
        return self._replace(nouns=nouns, kind=ID) if nouns else self

    @property
    def key(self) -> tuple[bool, Terms]:
        """Equal for two inputs that take the same thing."""
        return bool(self.kind), self.nouns[-1:] or self.name


@dataclass(frozen=True)
class Interface:
    """What linking needs to know of an operation."""

    id: str
    path: str
    action: Action
    subject: Terms
    """The nouns of the records that it is about, the head last."""
    is_search: bool
    says_list: bool
    is_personal: bool
    """Whether it is about the caller's own records."""
    inputs: tuple[Field, ...]
    output_schema: Schema

    @classmethod
    def of(cls, operation: Operation) -> Interface:
        path, action = wording.route(operation)[1], wording.action(operation)
        subject = _subject(operation, path)
        inputs = tuple(_inputs(operation, path, subject))
        said = set(wording.split(f"{operation.id} {operation.name} {operation.summary[:40]}"))
        asks = any(each.is_main and set(each.name) <= _QUERIES for each in inputs if each.name)
        is_search = bool(said & _SEARCHES) or asks
        is_search &= action in (Action.READ, Action.OTHER)
        is_personal = bool(_PERSONAL.search(f"{operation.id} {operation.summary}"))
        facts = action, subject, is_search, "list" in said, is_personal
        return cls(operation.id, path, *facts, inputs, operation.output_schema)

    @cached_property
    def outputs(self) -> tuple[Field, ...]:
        """Read on demand: most results of an answer feed no other."""
        return tuple(_outputs(self.output_schema, self.subject))

    @cached_property
    def is_list(self) -> bool:
        return self.says_list or any("[]" in each.path and each.is_main for each in self.outputs)


def _subject(operation: Operation, path: str) -> Terms:
    """The last part of its path that has a noun, or the nouns of its name."""
    if path:
        parts = [wording.resource_words(part) for part in path.partition("#")[0].split("/")]
    else:
        name = wording.split(operation.name or operation.id)
        parts = [name[: next((at for at, w in enumerate(name) if w in ("by", "for")), None)]]
    if parts[-1] in (["me"], ["self"], ["whoami"]):
        return name_terms("user")
    subject: Terms = ()
    for part in reversed(parts):
        # "Orders" is a noun, though "order" may be a verb.
        kept = [word for word in part if wording.action_of_verb(word) != Action.READ]
        is_action = kept and wording.is_verb(kept[0]) and (kept[1:] or any(parts[:-1]))
        subject = _nouns(name_terms(" ".join(kept[1:] if is_action else kept))) + subject
        if subject and not _SEARCHES.intersection(part):  # `/recipes/complexSearch` finds recipes
            break
    return subject


@lru_cache(2**14)
def _nouns(name: Terms) -> Terms:
    nouns = (term for term in name if term not in _GENERIC and term not in _KINDS)
    return tuple(map(wording.full_noun, nouns))


@lru_cache(2**14)
def _holder_nouns(name: Terms) -> Terms:
    return _nouns(tuple(term for term in name if term not in _WRAPPERS))


def _inputs(operation: Operation, path: str, subject: Terms) -> Iterator[Field]:
    owners = {
        name: _nouns(name_terms(" ".join(wording.resource_words(before))))
        for before, name in reversed(_AFTER_RESOURCE.findall(path))
    }
    for where, name, schema, parent, is_required in _leaves(operation.input_schema, inputs=True):
        about, words = _text(schema, "description"), name_terms(name)
        field = Field(
            where, words, is_main=is_required, description=about, choices=_choices(schema)
        )
        if not words or "enum" in schema or "default" in schema or schema.get("type") == "boolean":
            choices = field.choices or "true false" * (schema.get("type") == "boolean")
            yield field._replace(is_main=is_required and "default" not in schema, choices=choices)
            continue
        owner = owners.get(name, ())
        kind, nouns = _KINDS.get(words[-1], ""), _nouns(words)
        if kind and not nouns:
            said = _ID_OF.search(about)
            stated = _nouns(name_terms(said[1] or said[2])) if said else ()
            # In `/favourites/{id}`, "the id of the series" is right where the path is not.
            nouns = owner if len("".join(owner)) > 1 else _holder_nouns(parent.name)
            nouns = stated if owner and said and said[1] and stated else nouns
            nouns = nouns or stated or subject
        elif not kind and "name" not in words and not _SAYS_NAME.search(about):
            kind = ID if _SAYS_ID.search(about, 0, 60) or owner[-1:] == words[-1:] else ""
        is_handle = kind and not _NOT_LOOKED_UP.issuperset(nouns)
        yield field._replace(nouns=nouns, kind=kind) if is_handle else field


def _outputs(schema: Schema, subject: Terms) -> Iterator[Field]:
    for where, name, own, parent, is_main in _leaves(schema, inputs=False, subject=subject):
        words = name_terms(name)
        if own.get("type") == "boolean":  # `is_channel` is no channel
            words = ()
        nouns, kind = _nouns(words), _KINDS.get(words[-1], "") if words else ""
        if kind and nouns:
            is_main = is_main and nouns[-1] in subject
        elif kind:
            nouns = _holder_nouns((*parent.title, *parent.name)) + (subject if is_main else ())
        yield Field(where, words, nouns if kind else (), kind, is_main)


class _Parent(NamedTuple):
    name: Terms = ()
    title: Terms = ()


def _leaves(
    root: Schema, inputs: bool, subject: Terms = ()
) -> Iterator[tuple[str, str, Schema, _Parent, bool]]:
    """Each field with no fields of its own: path, name, schema, holder, and `Field.is_main`."""
    level: list[tuple[str, Terms, Schema, bool]] = [("", (), root, True)]
    seen = set()
    for depth in range(_MAX_DEPTH):
        below = []
        for prefix, holder_name, holder, is_main in level:
            for marks, each in _objects(holder):
                parent = _Parent(holder_name, name_terms(_text(each, "title")[:60]))
                required = each.get("required") if isinstance(each.get("required"), list) else ()
                has_own_id = ID in each["properties"]
                for name, schema in each["properties"].items():
                    where = f"{prefix}{marks}.{name}".removeprefix(".")
                    if where in seen or not isinstance(schema, dict):
                        continue
                    seen.add(where)
                    stays_main = is_main and (not inputs or name in (required or ()))
                    kinds = list(_objects(schema))
                    if not kinds or "anyOf" in schema:  # perhaps an id, or else the whole record
                        yield where, name, schema, parent, stays_main
                    if kinds and (not inputs or stays_main or depth == 0):
                        words = name_terms(name)
                        # Within a record, another record is only mentioned.
                        wraps = set(words) <= _WRAPPERS.union(subject) or not has_own_id
                        inner = words if _holder_nouns(words) else holder_name
                        below.append((where, inner, schema, stays_main and (inputs or wraps)))
        level = below


def _objects(schema: Any, marks: str = "") -> Iterator[tuple[str, Schema]]:
    """The objects that a value may be or hold, each after a `[]` for every array on the way."""
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict):
            yield marks, schema
        if "items" in schema:
            yield from _objects(schema["items"], f"{marks}[]")
        if isinstance(choices := schema.get("anyOf"), list):
            for choice in choices:
                yield from _objects(choice, marks)


def _choices(schema: Schema) -> str:
    values = schema.get("enum")
    return " ".join(map(str, values[:12])) if isinstance(values, list) else ""


def _text(schema: Schema, key: str) -> str:
    return said if isinstance(said := schema.get(key), str) else ""
