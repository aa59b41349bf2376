"""Tool definitions for a language model: MCP's, OpenAI's and Anthropic's. A file is one API."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from apirec.catalog.operations import Schema
from apirec.importers.entries import Entry, Fields
from apirec.importers.formats.recorder import Recorder
from apirec.importers.source import Format, Source
from apirec.importers.tidy import items, mapping, prose, text

_INPUT_KEYS = ("inputSchema", "input_schema", "parameters")
# A tool that the model's provider runs, such as `web_search` or `bash_20250124`.
_BUILT_IN = re.compile(r"\w+_20\d{6}|(web|file)_search\w*|code_interpreter|image_generation|mcp")


def recognises(item: Any, source: Source) -> bool:
    if "jsonrpc" in item:  # a session's other messages too, which would pass for rows of a table
        return True
    return is_tool(item) or _is_built_in(item) or any(map(is_tool, listed_tools(item)))


def read(found: list[Any], source: Source) -> Iterator[Entry]:
    tools: list[Any] = []
    fields: Fields = {"name": source.path.stem}
    has_next_page = False
    for item in found:
        if not (listed := listed_tools(item)) and "jsonrpc" not in item:
            tools.append(item)
            continue
        result = mapping(item.get("result")) or item
        tools += listed
        has_next_page = bool(result.get("nextCursor")) if listed else has_next_page
        about = mapping(result.get("serverInfo")) or (item if listed else {})
        said = {
            "name": text(about.get("title")) or text(about.get("name")),
            "description": prose(about.get("description") or result.get("instructions")),
        }
        fields |= {key: value for key, value in said.items() if value}
    if has_next_page:
        source.note("has only some of the server's tools. Add the replies for its nextCursor")
    entry = with_tools(Entry(kind="api", fields=fields), tools, source)
    if entry.operations:
        yield entry


def with_tools(entry: Entry, tools: Iterable[Any], source: Source) -> Entry:
    """The entry, with these tools as its operations."""
    recorder = Recorder(source)
    for each in map(mapping, tools):
        if _is_built_in(each):
            source.note(f"left out {text(each['type'])}, which the model's provider runs")
            continue
        tool = mapping(each.get("function") or each.get("custom")) or each
        given = next((tool[key] for key in _INPUT_KEYS if key in tool), _from_arguments(tool))
        recorder.add(
            text(tool.get("name")),
            description=tool.get("description") or tool.get("title"),
            deprecated=tool.get("deprecated") is True,
            input_schema=recorder.standalone(given, inputs=True),
            output_schema=recorder.standalone(
                tool.get("outputSchema") or tool.get("output_schema"), inputs=False
            ),
        )
    entry.fields["operations"], entry.operations = recorder.summaries, recorder.finish()
    return entry


def listed_tools(item: Fields) -> list[Any]:
    holder = mapping(item.get("result")) or item
    listed = holder.get("tools") or holder.get("functions")
    return listed if isinstance(listed, list) else []


def is_tool(item: Any) -> bool:
    item = mapping(item)
    tool = mapping(item.get("function") or item.get("custom")) or item
    if not text(tool.get("name")):
        return False
    if item.get("type") == "function" and (tool is not item or "parameters" in tool):
        return "arguments" not in tool  # that would be a call
    is_schema = mapping(tool.get("parameters")).keys() & {"properties", "type"}
    is_dockers = isinstance(tool.get("arguments"), list) and "description" in tool
    return bool(tool.keys() & _INPUT_KEYS[:2] or is_schema or is_dockers)


def _is_built_in(item: Fields) -> bool:
    is_bare = not item.keys() & {"description", "url", "id"}
    return is_bare and bool(_BUILT_IN.fullmatch(text(item.get("type"))))


def _from_arguments(tool: Fields) -> Schema:
    """Docker's registry lists a tool's arguments in a form of its own."""
    listed = {text(each.get("name")): each for each in map(mapping, items(tool.get("arguments")))}
    return {
        "properties": {
            name: {"description": each.get("desc")} | each for name, each in listed.items()
        },
        "required": [name for name, each in listed.items() if each.get("optional") is not True],
    }


FORMAT = Format(4, recognises, read, merges_by_content=True, is_web_api=False)
