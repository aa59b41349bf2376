"""MCP `server.json` files and registry listings: servers as APIs."""

import re
from collections.abc import Iterator
from typing import Any

from apirec.importers.entries import Entry, Fields, Release
from apirec.importers.formats.tools import with_tools
from apirec.importers.source import Format, Source
from apirec.importers.tidy import items, mapping, prose, text
from apirec.text.hosts import sites

_NAME = re.compile(r"[\w-]+(\.[\w-]+)+/[\w.-]+")
_SIGNS = {"packages", "remotes", "version_detail", "repository", "version"}
_GENERIC_NAME = re.compile(r"(mcp|server|remote|api|agent|toolkit|python|[-_.])+")


def recognises(item: Any, source: Source) -> bool:
    server = _server(item)
    if re.search(r"modelcontextprotocol.*/server\b", text(server.get("$schema"))):
        return True
    if "version_detail" in server or ("server" in item and "_meta" in item):
        return True
    return bool(_NAME.fullmatch(text(server.get("name"))) and server.keys() & _SIGNS)


def read(listed: list[Any], source: Source) -> Iterator[Entry]:
    for number, item in enumerate(listed, 1):
        server = _server(item)
        if not (name := text(server.get("name"))):
            source.note(f"left out server {number}, which has no name")
            continue
        official = mapping(item.get("_meta")).get("io.modelcontextprotocol.registry/official")
        facts = server | mapping(server.get("version_detail")) | mapping(official)
        entry = _entry(name, server, deprecated=facts.get("status") == "deprecated")
        with_tools(entry, items(server.get("tools")), source)
        latest = False not in (facts.get("isLatest"), facts.get("is_latest"))
        entry.release = Release.of(text(facts.get("version")), latest=latest)
        if facts.get("status") == "deleted":
            source.note(f"left out a version of {name}, which the registry has deleted")
            entry.withdrawn = True
        yield entry


def _entry(name: str, server: Fields, deprecated: bool) -> Entry:
    namespace, _, short = name.rpartition("/")
    if _GENERIC_NAME.fullmatch(short.lower()):
        short = f"{namespace.rpartition('.')[2]} {short}"
    remotes = list(map(mapping, items(server.get("remotes"))))
    packages = list(map(mapping, items(server.get("packages"))))
    addresses = [text(remote.get("url")) for remote in remotes]
    repository = text(mapping(server.get("repository")).get("url"))
    transports = {text(each.get("type") or each.get("transport_type")) for each in remotes}
    transports |= {text(mapping(each.get("transport")).get("type")) or "stdio" for each in packages}
    title = text(server.get("title"))
    fields: Fields = {
        "name": title or short,
        "aliases": [short] if title else [],
        "description": prose(server.get("description")),
        "url": text(server.get("websiteUrl")) or repository or next(iter(addresses), ""),
        "tags": ["mcp"],
        "attributes": {"transport": ", ".join(sorted(transports - {""}))},
    }
    if deprecated:
        fields["deprecated"] = True
    return Entry(kind="api", id=name, fields=fields, hosts=sites(repository, *addresses))


def _server(item: Fields) -> Fields:
    return mapping(item.get("server")) or item


FORMAT = Format(
    4,
    recognises,
    read,
    "Ask for /v0/servers?cursor=NEXT_CURSOR until none comes back, and give all pages together",
    is_web_api=False,
)
