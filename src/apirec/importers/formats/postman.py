"""Postman collections, 2.0 and 2.1: one API a collection.

A collection is full of real values. Only the names and types of variables, headers, parameters
and example fields are read; the one exception is the base URL.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from apirec.catalog.operations import Schema
from apirec.importers.entries import Entry, Fields
from apirec.importers.formats.endpoints import BODY, SET_BY_CLIENT
from apirec.importers.formats.recorder import Recorder
from apirec.importers.formats.schemas import LOCATION, MAX_DEPTH
from apirec.importers.source import Format, Source
from apirec.importers.tidy import items, mapping, prose, text
from apirec.text import secrets
from apirec.text.hosts import sites

_VARIABLE = re.compile(r"\{\{([^{}]{1,100})\}\}")
_URL = re.compile(r"(?P<base>(?:[\w{}]+://)?[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?")
_AUTH = {"apikey": "api-key", "oauth1": "oauth", "oauth2": "oauth", "noauth": "none"}
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def recognises(item: Any, source: Source) -> bool:
    info = mapping(_collection(item).get("info"))
    is_collection = "postman.com" in text(info.get("schema")) or "_postman_id" in info
    return is_collection or _is_environment(item)


def read(found: list[Any], source: Source) -> Iterator[Entry]:
    for item in found:
        if _is_environment(item):
            source.note("left out a Postman environment, which holds only variables")
        else:
            yield _entry(_collection(item), source)


def _entry(collection: Fields, source: Source) -> Entry:
    recorder, info = Recorder(source), mapping(collection["info"])
    variables = {
        text(each.get("key")): text(each.get("value"))
        for each in map(mapping, items(collection.get("variable")))
        if not secrets.is_secret_name(text(each.get("key")))
    }
    bases, auth = [], set()
    folders: list[str] = []
    for item, above, scheme in _requests(collection, (), ""):
        request = mapping(item["request"]) or {"url": item["request"]}
        url = _URL.match(_raw_url(request.get("url")))
        assert url
        base = _VARIABLE.sub(lambda name: variables.get(name[1]) or name[0], url["base"])
        bases.append(base if "//" in base else f"https://{base}")
        folders += above
        auth.add(_auth(request, scheme))
        path = _without_secrets(url["base"], url["path"])
        route = f"{text(request.get('method')).upper() or 'GET'} {path}"
        if route in recorder:  # such as the calls of a GraphQL or RPC endpoint
            route += f"#{recorder.clean(item.get('name'), 100)}"
        recorder.add(
            route,
            summary=item.get("name") if "//" not in text(item.get("name")) else "",
            description=_description(request) or _description(item),
            input_schema=recorder.standalone(_input(request, path, url["query"] or ""), True),
            output_schema=recorder.standalone(_output(item), inputs=False),
        )

    bases = [base for base in dict.fromkeys(bases) if sites(base)]
    fields: Fields = {
        "name": text(info.get("name")) or source.path.name.partition(".")[0],
        "description": prose(_description(info)),
        "url": next(iter(bases), ""),
        "tags": list(dict.fromkeys(folders)),
        "operations": recorder.summaries,
        "attributes": {"auth": ", ".join(sorted(auth - {""}))},
    }
    return Entry(kind="api", fields=fields, hosts=sites(*bases), operations=recorder.finish())


def _requests(
    folder: Fields, above: tuple[str, ...], auth: str
) -> Iterator[tuple[Fields, tuple[str, ...], str]]:
    """Each request, with the names of its folders and the auth that it inherits."""
    auth = _auth(folder, auth)
    for item in map(mapping, items(folder.get("item"))):
        if item.get("request"):
            yield item, above, auth
        else:
            yield from _requests(item, (*above, text(item.get("name"))), auth)


def _auth(holder: Fields, inherited: str) -> str:
    kind = text(mapping(holder.get("auth")).get("type")).lower()
    return _AUTH.get(kind, kind) if kind not in ("", "inherit") else inherited


def _raw_url(url: Any) -> str:
    if raw := text(url) or text(mapping(url).get("raw")):
        return secrets.without_user(raw[:4000])
    parts = mapping(url)
    path = (text(each) or text(mapping(each).get("value")) for each in items(parts.get("path")))
    return "/".join([".".join(map(text, items(parts.get("host")))), *path])[:4000]


def _without_secrets(base: str, path: str) -> str:
    """The path, with a parameter in place of each part that is a token."""
    parts = path.split("/")
    for place in range(1, len(parts)):
        url = f"https://{base.rpartition('//')[2] or 'host'}{'/'.join(parts[: place + 1])}"
        if parts[place][:1] not in (":", "{", "") and secrets.scrub_url(url) != url:
            return "/".join([*parts[:place], ":token"])
    return path or "/"


def _input(request: Fields, path: str, query: str) -> Schema:
    url = mapping(request.get("url"))
    described = {text(each.get("key")): each for each in map(mapping, items(url.get("variable")))}
    in_path = [*re.findall(r"/:(\w+)", path), *_VARIABLE.findall(path)]
    in_query = url.get("query") or [{"key": key} for key, _ in parse_qsl(query)]
    places = {
        "header": items(request.get("header")),
        "query": items(in_query),
        "path": [described.get(name, {"key": name}) for name in in_path],
    }
    properties = {
        name: schema | {LOCATION: place}
        for place, listed in places.items()
        for name, schema in _named(listed).items()
        if place != "header" or name.lower() not in SET_BY_CLIENT
    }
    body = mapping(request.get("body"))
    if form := _named(items(body.get("urlencoded") or body.get("formdata"))):
        properties[BODY] = {"properties": form}
    elif shape := _example(body.get("raw") or mapping(body.get("graphql")).get("variables")):
        properties[BODY] = shape
    return {"type": "object", "properties": properties, "required": in_path}


def _named(listed: list[Any]) -> dict[str, Schema]:
    return {
        text(each.get("key")): {"type": "string", "description": _description(each)}
        for each in map(mapping, listed)
    }


def _output(item: Fields) -> Schema:
    responses = map(mapping, items(item.get("response")))
    shapes = (_example(each.get("body")) for each in responses if text(each.get("code")) < "3")
    return next(filter(None, shapes), {})


def _example(body: object) -> Schema:
    """The shape of a JSON example, in which a variable may stand for a value."""
    with suppress(ValueError, RecursionError):
        return _shape(json.loads(_VARIABLE.sub("null", text(body))), MAX_DEPTH)
    return {}


def _shape(value: object, depth: int) -> Schema:
    if isinstance(value, dict):
        inner = {key: _shape(each, depth - 1) for key, each in value.items()} if depth else {}
        return {"type": "object", "properties": inner}
    if isinstance(value, list):
        return {"type": "array", "items": _shape(value[0], depth - 1) if value and depth else {}}
    return {"type": _JSON_TYPES[type(value)]} if value is not None else {}


def _description(holder: Fields) -> str:
    said = holder.get("description")
    return text(said) or text(mapping(said).get("content"))


def _collection(item: Fields) -> Fields:
    return mapping(item.get("collection")) or item  # Postman's own API wraps it


def _is_environment(item: Fields) -> bool:
    first = mapping(next(iter(items(item.get("values"))), None))
    return "_postman_variable_scope" in item or {"key", "value", "enabled"} <= first.keys()


FORMAT = Format(3, recognises, read, merges_by_content=True)
