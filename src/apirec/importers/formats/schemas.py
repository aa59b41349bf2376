"""A spec's schemas as plain JSON Schema: no `$ref`, no example, and no secret in a default.

A schema is written out level by level, as deep as its limit allows. What lies below keeps its
type and description, so a schema that is cut accepts all that the whole one does.
"""

import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from apirec.catalog.operations import Schema
from apirec.importers.documents import Broken
from apirec.importers.formats.specs import Node, Spec
from apirec.importers.source import Source
from apirec.importers.tidy import items, mapping, plain, prose, text, texts
from apirec.text import secrets

LOCATION = "x-in"
"""In an argument's schema: whether it goes in the `path`, `query`, `header` or `cookie`."""

MAX_DEPTH = 8
MAX_INPUT_PARTS = 500
MAX_OUTPUT_PARTS = 250
MAX_TOP_LEVEL_PARTS = 5000
"""The first level is written out even past the two limits above, up to this."""
MAX_SPEC_SCHEMA_PARTS = 5_000_000
MAX_ENUM = 300
MAX_WRAPPERS = 10
"""Arrays, unions and `allOf`s directly within one another."""
MAX_INPUT_TEXT = 1000
MAX_OUTPUT_TEXT = 100

_TYPES = {each: each for each in ("string", "number", "integer", "boolean", "array", "object")}
_TYPES |= {"null": "null", "str": "string", "file": "string", "float": "number", "int": "integer"}
_TYPES |= {"bool": "boolean", "list": "array", "dict": "object"}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_HARMLESS = re.compile(r"(?:[^\W\d]|[ ./*,-]){0,24}")
_MAY_BE_SECRET = re.compile(r"auth(?!or)|header|session|connection|signature", re.I)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?(?:[eE][+-]?[0-9]{1,2})?")
_NOT_A_VALUE: Any = object()


class Scrubber:
    """Makes the texts of one file plain, each once, and reports those that held a credential."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._done: dict[tuple[str, int], str] = {}

    def clean(self, value: object, length: int) -> str:
        """Markdown or HTML as one line of at most this length."""
        key = text(value)[: 4 * length], length
        if key not in self._done:
            # Cut after scrubbing too, since half a token is not recognised as one.
            whole = prose(key[0], length + 200)
            if (scrubbed := secrets.scrub(whole)) != whole:
                self.source.note("a description in its operations", "scrubbed")
            self._done[key] = plain(scrubbed)[:length].rstrip()
        return self._done[key]


class Resolved(NamedTuple):
    schema: Schema
    size: int
    is_whole: bool


class Schemas:
    """Resolves the input schemas of one spec, or its output schemas. Results share their parts."""

    def __init__(self, spec: Spec, scrubber: Scrubber, inputs: bool) -> None:
        self._spec, self._scrubber, self._inputs = spec, scrubber, inputs
        self._limit = MAX_INPUT_PARTS if inputs else MAX_OUTPUT_PARTS
        self._parts_left = MAX_SPEC_SCHEMA_PARTS
        self._targets: dict[tuple[str, Path], Node] = {}
        # Keyed by identity, so each also holds its key's object, which keeps the id unique.
        self._flat: dict[int, tuple[object, _Flat]] = {}
        self._expanded: dict[tuple[int, int, bool], Resolved] = {}
        self.cut = 0
        """How many schemas were too deep or too large to write out whole."""

    def resolve(self, value: object, file: Path, name: str = "") -> Schema:
        """The schema at `value`, whose `$ref`s start from `file`, of the argument `name`."""
        flat, secret = self._flatten(value, file, 0), _names_a_secret(name)
        best = self._expand(flat, 0, secret, 0)
        for depth in range(1, MAX_DEPTH + 1):
            if best.is_whole:
                break
            deeper = self._expand(flat, depth, secret, 0)
            limit = MAX_TOP_LEVEL_PARTS if depth == 1 else self._limit
            if deeper.size > min(limit, self._parts_left):
                break
            best = deeper
        self._parts_left -= best.size
        self.cut += not best.is_whole
        return best.schema

    def _flatten(self, value: object, file: Path, wrappers: int) -> _Flat:
        """One level of a schema, with its `$ref` and `allOf` merged in."""
        if known := self._flat.get(id(value)):
            return known[1]
        fields, flat = mapping(value), _Flat()
        self._flat[id(value)] = value, flat  # before its parts, which may lead back to it
        if wrappers < MAX_WRAPPERS:
            if reference := text(fields.get("$ref")):
                flat.add(self._flatten(*self._target(reference, file), wrappers + 1))
                if not self._inputs:  # it tells what an `id` is the id of
                    flat.fields.setdefault("title", reference.rpartition("/")[2])
            for part in items(fields.get("allOf")):
                flat.add(self._flatten(part, file, wrappers + 1))
        flat.fields |= fields
        flat.required += texts(fields.get("required"))
        for name, each in mapping(fields.get("properties")).items():
            flat.properties[name] = each, file
            flat.required += [name] * (mapping(each).get("required") is True)  # as in draft 3
        for key in ("items", "additionalProperties"):
            if isinstance(fields.get(key), dict):
                flat.inner[key] = fields[key], file
        if choices := items(fields.get("anyOf") or fields.get("oneOf")):
            flat.choices = [(choice, file) for choice in choices]
        return flat

    def _target(self, reference: str, file: Path) -> Node:
        if (reference, file) not in self._targets:
            try:
                target = self._spec.resolve({"$ref": reference}, file)
            except Broken as error:  # the API is still worth having
                self._scrubber.source.note(f"left out a schema that {error}")
                target = Node({}, file)
            self._targets[reference, file] = target
        return self._targets[reference, file]

    def _expand(self, flat: _Flat, depth: int, secret: bool, wrappers: int) -> Resolved:
        key = (id(flat), depth, secret)
        if key in self._expanded:
            return self._expanded[key]
        secret = secret or flat.fields.get("format") == "password"
        schema, size, is_whole = self._keywords(flat, secret), 1, True
        self._expanded[key] = Resolved(dict(schema), 1, False)  # what a cycle comes back to
        is_deep = wrappers >= MAX_WRAPPERS or depth == 0

        def part(child: _Flat, levels: int, is_secret: bool) -> Schema:
            nonlocal size, is_whole
            done = self._expand(child, depth - levels, is_secret, 0 if levels else wrappers + 1)
            size, is_whole = size + done.size, is_whole and done.is_whole
            return done.schema

        if wrappers < MAX_WRAPPERS:
            for name, inner in flat.inner.items():
                schema[name] = part(self._flatten(*inner, 0), 0, secret)
            if flat.choices:
                # Not `oneOf`: choices that are cut may no longer exclude each other.
                choices = [part(self._flatten(*each, 0), 0, secret) for each in flat.choices]
                if size <= MAX_TOP_LEVEL_PARTS:
                    schema["anyOf"] = choices
                else:
                    schema, size, is_whole = self._keywords(flat, secret), 1, False
        if schema.get("type") == "array":
            schema.setdefault("items", {})  # OpenAI refuses an array without
        if flat.properties and is_deep:
            schema.pop("additionalProperties", None)
            is_whole = False
        elif flat.properties:
            hidden = "readOnly" if self._inputs else "writeOnly"
            properties = schema["properties"] = {}
            for name, each in flat.properties.items():
                child = self._flatten(*each, 0)
                if child.fields.get(hidden) is not True and is_plain_name(name):
                    properties[name] = part(child, 1, secret or _names_a_secret(name))
            required = [name for name in dict.fromkeys(flat.required) if name in properties]
            if required and self._inputs:
                schema["required"] = required
        self._expanded[key] = Resolved(schema, size + len(schema.get("enum", ())) // 10, is_whole)
        return self._expanded[key]

    def _keywords(self, flat: _Flat, secret: bool) -> Schema:
        """What a schema says about itself, apart from the schemas within it."""
        fields = flat.fields
        schema: Schema = {}
        types = _types(fields) or ["object"] * bool(flat.properties)
        types = types or ["array"] * ("items" in flat.inner)
        if types and fields.get("nullable") is True and "null" not in types:
            types.append("null")
        if types:
            schema["type"] = types if types[1:] else types[0]
        length = MAX_INPUT_TEXT if self._inputs else MAX_OUTPUT_TEXT
        for key in ("title", "description", "format", LOCATION):
            if said := self._scrubber.clean(fields.get(key), length):
                schema[key] = said
        if not self._inputs:
            return schema
        types += [each for choice, _ in flat.choices for each in _types(mapping(choice))]
        schema |= _values(fields, types, secret or _names_a_secret(schema.get("description", "")))
        for key in (*_BOUNDS, *_COUNTS):
            number = _typed(fields[key], ["number"]) if key in fields else None
            is_count = isinstance(number, int) and number >= 0
            if is_count or (key in _BOUNDS and isinstance(number, int | float)):
                schema[key] = number
        for key in ("additionalProperties", "uniqueItems", "deprecated"):
            if isinstance(fields.get(key), bool) and "patternProperties" not in fields:
                schema[key] = fields[key]
        if not secret and _is_pattern(pattern := text(fields.get("pattern"))):
            schema["pattern"] = pattern
        return schema


class _Flat:
    __slots__ = ("choices", "fields", "inner", "properties", "required")

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.properties: dict[str, tuple[object, Path]] = {}
        self.required: list[str] = []
        self.inner: dict[str, tuple[object, Path]] = {}
        self.choices: list[tuple[object, Path]] = []

    def add(self, other: _Flat) -> None:
        self.fields |= other.fields
        self.properties |= other.properties
        self.required = list(dict.fromkeys([*self.required, *other.required]))
        self.inner |= other.inner
        self.choices = other.choices or self.choices


def arguments(properties: dict[str, Schema], required: Iterable[str] = ()) -> Schema:
    """The input schema of an operation with these arguments."""
    needed = [name for name in dict.fromkeys(required) if name in properties]
    return {"type": "object", "properties": properties} | ({"required": needed} if needed else {})


@lru_cache(2**14)
def is_plain_name(name: str) -> bool:
    """False of a key that is itself a value, such as a token or an address."""
    if not 0 < len(name) <= 200 or not name.isprintable() or re.search(r"\w@\w+\.", name):
        return False
    return len(name) < 16 or secrets.scrub(name) == name


def _names_a_secret(name: str) -> bool:
    return secrets.is_secret_name(name[:100]) or bool(_MAY_BE_SECRET.search(name, 0, 100))


def _types(fields: dict[str, Any]) -> list[str]:
    # YAML reads the type `null` as no value.
    named = ("null" if each is None else text(each).lower() for each in items(fields.get("type")))
    return list(dict.fromkeys(_TYPES[name] for name in named if name in _TYPES))


def _values(fields: dict[str, Any], types: list[str], secret: bool) -> Schema:
    """The `enum` and `default`, where they cannot be credentials."""
    listed = [fields["const"]] if "const" in fields else items(fields.get("enum"))
    choices = [_typed(each, types) for each in listed] if len(listed) <= MAX_ENUM else []
    words = [each for each in choices if isinstance(each, str)]
    if secret:
        is_safe = len(choices) > 1 and all(map(_HARMLESS.fullmatch, words))
    else:
        is_safe = all(map(is_plain_name, filter(None, words)))
    schema: Schema = {}
    if choices and is_safe and _NOT_A_VALUE not in choices:
        schema["enum"] = choices
    if "default" in fields and (default := _typed(fields["default"], types)) is not _NOT_A_VALUE:
        is_word = not isinstance(default, str) or bool(_HARMLESS.fullmatch(default))
        is_open = is_word and not secret and secrets.scrub(str(default)) == str(default)
        if is_open or isinstance(default, bool | None) or default in schema.get("enum", ()):
            schema["default"] = default
    return schema


def _typed(value: object, types: list[str]) -> Any:
    """A scalar as its type has it, since the parsers leave numbers as strings."""
    if isinstance(value, bool):
        return value if "boolean" in types or not types else _NOT_A_VALUE
    if not isinstance(value, str | int | float):
        return None if value is None else _NOT_A_VALUE
    if not _NUMBER.fullmatch(str(value)):
        return (
            value if isinstance(value, str) and ("string" in types or not types) else _NOT_A_VALUE
        )
    if {"integer", "number"} & {*types}:
        return json.loads(str(value))
    return str(value) if "string" in types else _NOT_A_VALUE


@lru_cache(4096)
def _is_pattern(pattern: str) -> bool:
    if not 0 < len(pattern) <= 300 or not pattern.isprintable():
        return False
    with warnings.catch_warnings(action="ignore"), suppress(re.error, OverflowError):
        return bool(re.compile(pattern)) and secrets.scrub_known(pattern) == pattern
    return False
