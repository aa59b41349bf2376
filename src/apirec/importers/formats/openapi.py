"""OpenAPI 2.0 (Swagger) to 3.2: one API a document."""

import re
from collections.abc import Iterator
from typing import Any

from apirec.importers.entries import Entry
from apirec.importers.formats import endpoints
from apirec.importers.formats.recorder import Recorder
from apirec.importers.formats.specs import (
    Node,
    Operation,
    Spec,
    auth_name,
    current,
    describe,
    fill_variables,
    spec_format,
)
from apirec.importers.source import Source
from apirec.importers.tidy import items, mapping, spell_out, text, texts

_VERBS = {
    "get": "Get",
    "post": "Create",
    "put": "Replace",
    "patch": "Update",
    "delete": "Delete",
    "query": "Query",
    "head": "Check",
    "options": "Options of",
    "trace": "Trace",
}
_KEY_PARAMETER = re.compile(r"(api|subscription)[-_]?key$|^(key|authorization)$|token$", re.I)
_PAGING = re.compile("page|next|contin|sync", re.I)


def recognises(item: Any, source: Source) -> bool:
    # A package.json may have a "swagger" entry too.
    version = text(item.get("openapi") or item.get("swagger"))
    return bool(re.match(r"[23](\.\d|$)", version)) and ("name" not in item or "info" in item)


def read(spec: Spec) -> Entry:
    paths = spec.children(spec.root, "paths")
    paths = {path: item for path, item in paths.items() if not path.startswith("x-")}
    webhooks = spec.children(spec.root, "webhooks")
    paths |= webhooks
    # All are found before any is described, so that a spec past the limit is refused quickly.
    found = {path: _methods(spec, item) for path, item in paths.items()}
    operations = [each for path in paths for each in _operations(path, paths[path], found[path])]
    holders = [*paths.values(), *(each.node for each in operations)]
    entry = spec.entry(operations, _urls(spec, holders), _auth(spec, current(operations), holders))
    recorder = Recorder(spec.source, spec)
    for operation in operations:
        if (path := operation.route.partition(" ")[2]) not in webhooks:  # nobody calls those
            endpoints.record(recorder, spec, operation, paths.get(path, operation.node))
    entry.operations = recorder.finish()
    return entry


def _methods(spec: Spec, item: Node) -> dict[str, Node]:
    usual = {method: spec.at(item, method) for method in item.fields if method in _VERBS}
    return usual | spec.children(item, "additionalOperations")


def _operations(path: str, item: Node, methods: dict[str, Node]) -> Iterator[Operation]:
    subject = spell_out(re.sub(r"\{[^{}]*\}|/v\d+\b|\.json$", " ", path)).lower()
    about_all = describe(item, "")
    for method, node in methods.items():
        line = describe(node, about_all or f"{_VERBS.get(method, method.title())} {subject}")
        yield Operation(f"{method} {path}", node, line)


def _urls(spec: Spec, holders: list[Node]) -> list[str]:
    root = spec.root.fields
    if host := text(root.get("host")):
        schemes = texts(root.get("schemes")) or ["https"]
        scheme = "https" if "https" in schemes else schemes[0]
        return [f"{scheme}://{host.rpartition('://')[2]}{text(root.get('basePath'))}"]
    servers = spec.listed(spec.root, "servers") or [
        server for holder in holders for server in spec.listed(holder, "servers")
    ]
    urls = (fill_variables(text(server.fields.get("url")), server) for server in servers)
    return [url for url in dict.fromkeys(urls) if "//" in url]  # the others are relative


def _auth(spec: Spec, operations: list[Operation], holders: list[Node]) -> list[str]:
    """The schemes that the operations require, and `none` if each says that it needs none."""
    schemes = spec.children(spec.root, "securityDefinitions")
    schemes |= spec.children(spec.root, "components", "securitySchemes")
    default = spec.root.fields.get("security")
    stated = [each.node.fields.get("security", default) for each in operations] or [default]
    required = {name for choices in stated for each in items(choices) for name in mapping(each)}
    is_open = all(choices == [] or {} in items(choices) for choices in stated)
    if required or (schemes and not is_open):
        names = required & schemes.keys() or schemes
        return ["none"] * is_open + [auth_name(schemes[name]) for name in names]
    # Many specs declare no scheme, and take their key as an ordinary parameter.
    parameters = (each for holder in holders for each in spec.listed(holder, "parameters"))
    names = {text(each.fields.get("name")) for each in parameters}
    if any(_KEY_PARAMETER.search(name) and not _PAGING.search(name) for name in names):
        return ["api-key"]
    return ["none"] * is_open


FORMAT = spec_format(recognises, read)
