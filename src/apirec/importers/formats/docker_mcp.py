"""Docker's MCP registry: a `server.yaml`, with its tools in a `tools.json` beside it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from apirec.importers.documents import Broken
from apirec.importers.entries import Entry, Fields
from apirec.importers.formats.tools import listed_tools, with_tools
from apirec.importers.source import Format, Source, is_within
from apirec.importers.tidy import items, mapping, prose, text, texts
from apirec.text.hosts import sites

_SERVER_FILE, _TOOLS_FILE = "server.yaml", "tools.json"


def recognises(item: Any, source: Source) -> bool:
    return _is_server(item) or (source.path.name == _TOOLS_FILE and _is_read_with_server(source))


def read(found: list[Any], source: Source) -> Iterator[Entry]:
    for server in filter(_is_server, found):
        about, meta, remote = (mapping(server.get(key)) for key in ("about", "meta", "remote"))
        name, project = text(server["name"]), text(mapping(server.get("source")).get("project"))
        fields: Fields = {
            "name": text(about.get("title")) or name,
            "aliases": [name] if about.get("title") else [],
            "description": prose(about.get("description")),
            "url": project or text(remote.get("url")),
            "tags": ["mcp", *texts(meta.get("category")), *texts(meta.get("tags"))],
            "attributes": {"transport": text(remote.get("transport_type")) or "stdio"},
        }
        entry = Entry(kind="api", stem=name, fields=fields)
        entry.hosts = sites(project, text(remote.get("url")))
        tools = items(server.get("tools"))
        if source.path.name == _SERVER_FILE and _is_plain(
            file := source.path.with_name(_TOOLS_FILE)
        ):
            try:
                document = source.document(file)
                tools = tools + (listed_tools(mapping(document)) or items(document))
            except Broken as error:
                source.note(f"left out its tools: it {error}")
        yield with_tools(entry, tools, source)


def _is_server(item: Any) -> bool:
    item = mapping(item)
    has_parts = isinstance(item.get("about"), dict) and isinstance(item.get("meta"), dict)
    return has_parts and bool(text(item.get("name")))


def _is_read_with_server(source: Source) -> bool:
    server = source.path.with_name(_SERVER_FILE)
    if _is_plain(server) and is_within(server, source.roots):
        with suppress(Broken):
            return _is_server(source.document(server))
    return False


def _is_plain(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()  # a link could lead out of the sources


FORMAT = Format(4, recognises, read, merges_by_content=True, is_web_api=False)
