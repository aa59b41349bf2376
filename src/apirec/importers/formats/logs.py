"""OpenAI and Anthropic message logs: each request that led to tool calls is an app.

Only the user's words and the names of the tools are read: no arguments, results or replies.
"""

import re
from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64_hexdigest

from apirec.importers.entries import Entry, Fields
from apirec.importers.formats.tools import is_tool, listed_tools, with_tools
from apirec.importers.limits import MAX_DESCRIPTION
from apirec.importers.source import Format, Source
from apirec.importers.tidy import items, mapping, plain, text
from apirec.text import secrets
from apirec.text.words import content_words

NAME = "message log"

_ROLES = {"system", "developer", "user", "assistant", "tool", "function"}
_CALLS = {"tool_use", "mcp_tool_use", "function_call", "custom_tool_call", "mcp_call"}
_OTHER_ITEMS = {"function_call_output", "custom_tool_call_output", "reasoning"}
# Where logs keep messages, in the order that they were sent.
_HOLDERS = ("request", "body", "messages", "input", "response", "choices", "message", "output")
_PERSONAL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+?\(?\d(?:[ ().-]{0,2}\d){8,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


def recognises(item: Any, source: Source) -> bool:
    return any(map(_is_message, _parts(item)))


def read(found: list[Any], source: Source) -> Iterator[Entry]:
    tasks: dict[str, list[dict[str, None]]] = {}
    for request, calls in _tasks(found):
        scrubbed = _PERSONAL.sub(_without_personal, secrets.scrub(request[: 2 * MAX_DESCRIPTION]))
        if secrets.REMOVED in scrubbed:
            source.note("credentials, addresses or numbers in its requests", "scrubbed")
        # A log of each request to the model repeats the conversation so far.
        known = tasks.setdefault(plain(scrubbed)[:MAX_DESCRIPTION], [])
        if not any(calls.keys() <= each.keys() for each in known):
            known[:] = [*(each for each in known if not each.keys() <= calls.keys()), calls]
    if not tasks:
        source.note("holds no request that led to a tool call")
    tools = {name: {"name": name} for known in tasks.values() for each in known for name in each}
    for part in (part for item in found for part in _parts(item)):
        for tool in filter(is_tool, listed_tools(part)):
            tools[text((mapping(tool.get("function")) or tool).get("name"))] = tool
    if tools:
        entry = with_tools(Entry(kind="api"), tools.values(), source)
        entry.fields = {"name": source.path.stem}  # which of the tools are its own is settled later
        yield entry
    for request, known in tasks.items():
        for calls in known:
            digest = xxh3_64_hexdigest(repr((request, sorted(calls))).encode(errors="replace"))
            fields = {"description": request}
            yield Entry(kind="app", id=f"task-{digest}", fields=fields, calls=tuple(calls))


def _tasks(found: list[Any]) -> Iterator[tuple[str, dict[str, None]]]:
    """Each user's request, with the tools called before the user spoke again."""
    request = ""
    calls: dict[str, None] = {}
    for item in found:
        messages = list(filter(_is_message, _parts(item)))
        is_conversation = not _is_message(item) and "message" not in item
        for place, message in enumerate(messages):
            said = _said_by_user(message)
            starts = is_conversation and place == 0 and message.get("role") != "assistant"
            if said is not None or (starts and "role" in message):
                if request and calls:
                    yield request, calls
                # "Yes, go ahead" answers a question about the request before it.
                confirms = said and not (calls or starts) and len(content_words(said)) < 4
                request, calls = f"{request} {said}" if confirms else said or "", {}
            else:
                calls |= dict.fromkeys(filter(None, _called(message)))
    if request and calls:
        yield request, calls


def _parts(item: Any, depth: int = 0) -> Iterator[Fields]:
    """The object, and those within it that may be messages."""
    if isinstance(item, dict) and depth < 6:
        yield item
        for key in () if _is_message(item) else _HOLDERS:
            value = item.get(key)
            if key == "input" and isinstance(value, str) and item.keys() & {"model", "tools"}:
                value = {"role": "user", "content": value}
            for each in items(value):
                yield from _parts(each, depth + 1)


def _is_message(item: Fields) -> bool:
    if text(item.get("role")) in _ROLES:
        return bool(item.keys() & {"content", "tool_calls", "function_call"})
    return text(item.get("type")) in _CALLS | _OTHER_ITEMS


def _said_by_user(message: Fields) -> str | None:
    content = items(message.get("content"))
    # Anthropic sends a tool's result as the user's turn.
    is_result = any(text(mapping(each).get("type")).endswith("tool_result") for each in content)
    if message.get("role") != "user" or is_result:
        return None
    return "\n".join(text(each) or text(mapping(each).get("text")) for each in content).strip()


def _called(message: Fields) -> Iterator[str]:
    for part in map(mapping, [message, *items(message.get("content"))]):
        if text(part.get("type")) in _CALLS:
            yield _name(part)
    for call in map(mapping, items(message.get("tool_calls"))):
        yield _name(mapping(call.get("function") or call.get("custom")) or call)
    yield _name(mapping(message.get("function_call")))


def _name(call: Fields) -> str:
    return plain(secrets.scrub_known(text(call.get("name"))[:1000]))


def _without_personal(found: re.Match[str]) -> str:
    return found[0] if _DATE.match(found[0]) else secrets.REMOVED


FORMAT = Format(5, recognises, read, is_web_api=False)
