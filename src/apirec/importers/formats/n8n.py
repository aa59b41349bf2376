"""n8n workflow exports: workflows as apps, and the services that they call as APIs.

Of a node's parameters only a sticky note's text and a request's host are read.
"""

import re
from collections.abc import Iterator
from typing import Any

from apirec.importers.entries import Entry, Fields, Link, Release, slug
from apirec.importers.formats.dates import iso_date
from apirec.importers.formats.n8n_services import host_service, node_service
from apirec.importers.limits import MAX_LINE
from apirec.importers.source import Format, Source
from apirec.importers.tidy import items, mapping, plain, prose, text, texts
from apirec.text.names import name_key
from apirec.text.secrets import scrub

_REQUESTS = {"httpRequest", "httpRequestTool", "toolHttpRequest", "graphql", "graphqlTool"}
_STOCK_HEADING = re.compile(
    r"#*(overview|description|imanote|howitworks|howtouse|setup.*|tryitout|readme|notes?"
    r"|who.*for|step\d.*|about.*|introduction|)"
)
_NOTE_WORDS = 300


def recognises(item: Any, source: Source) -> bool:
    workflow = _workflow(item)
    nodes = workflow.get("nodes")
    if not isinstance(nodes, list):
        return False
    if not nodes:
        return "connections" in workflow
    return any("n8n-nodes" in text(mapping(node).get("type")) for node in nodes)


def read(exports: list[Any], source: Source) -> Iterator[Entry]:
    for export in exports:
        workflow = _workflow(export)
        nodes = list(map(mapping, workflow["nodes"]))
        notes = [
            text(mapping(node.get("parameters")).get("content")) for node in nodes if _is_note(node)
        ]
        notes.sort(key=len, reverse=True)  # the overview is nearly always the longest
        name = text(workflow.get("name")) or _heading(notes)
        about = [text(workflow.get("description")), *map(_without_stock_heading, notes)]
        description = " ".join(re.split(" +", prose("\n".join(about)))[:_NOTE_WORDS])
        if not description and not name:
            description = ", ".join(texts([n.get("name") for n in nodes if not _is_note(n)]))
        tags = items(workflow.get("tags") or workflow.get("categories"))
        fields = {
            "name": name,
            "description": description,
            "tags": [text(tag) or text(mapping(tag).get("name")) for tag in tags],
            "created": iso_date(text(workflow.get("createdAt"))),
        }
        types = {text(node.get("type")) for node in nodes}
        own_id = text(workflow.get("id"))
        if archived := workflow.get("isArchived") is True:
            source.note("left out archived workflows")
        yield Entry(
            kind="app",
            # Ids are unique only within one n8n instance, so the name is part of the ref.
            ref=f"workflow:{own_id}/{slug(scrub(name[:MAX_LINE]))}" if own_id else "",
            key=f"workflow:{own_id}" if own_id else "",
            release=Release.of(text(workflow.get("updatedAt"))),
            withdrawn=archived,
            stem="" if text(workflow.get("name")) else slug(source.path.stem),
            fields=fields,
            uses=tuple(filter(None, (_service(node, types) for node in nodes))),
        )


def _workflow(item: Fields) -> Fields:
    """The template library wraps a workflow, once or twice, in objects that describe it."""
    for _ in range(2):
        if inner := mapping(item.get("workflow")):
            item = item | {key: value for key, value in inner.items() if value}
    return item


def _is_note(node: Fields) -> bool:
    return text(node.get("type")).endswith(".stickyNote")


def _service(node: Fields, types: set[str]) -> Link | None:
    package, _, kind = text(node.get("type"))[:200].rpartition(".")
    if not package.endswith(("n8n-nodes-base", "n8n-nodes-langchain")):
        # A community package is one service, whose other nodes extend the main one's name.
        starts = (kind[:end] for end in range(3, len(kind)))
        kind = next((start for start in starts if f"{package}.{start}" in types), kind)
    if kind in _REQUESTS:
        parameters = mapping(node.get("parameters"))
        return host_service(text(parameters.get("url") or parameters.get("endpoint"))[:2000])
    return node_service(package, kind)


def _heading(notes: list[str]) -> str:
    first_line = notes[0].partition("\n")[0] if notes else ""
    is_title = first_line.startswith("#") and not _STOCK_HEADING.fullmatch(name_key(first_line))
    return plain(prose(first_line)) if is_title else ""


def _without_stock_heading(note: str) -> str:
    first_line, _, rest = note.partition("\n")
    is_stock = len(first_line) < 30 and _STOCK_HEADING.fullmatch(name_key(first_line))
    return rest if is_stock else note


FORMAT = Format(
    4, recognises, read, "Run n8n export:workflow --all, or give every page of the API together"
)
