"""Operations as the tool definitions that the OpenAI, Anthropic and MCP SDKs take."""

import re
from typing import Any

from apirec.catalog.operations import MAX_NAME, Operation, Schema, with_digest
from apirec.operations import wording
from apirec.query import ToolFormat

MAX_DESCRIPTION = 1024

_NOT_IN_KEY = re.compile(r"[^a-zA-Z0-9_.-]+")
_NOT_AT_THE_TOP = ("anyOf", "oneOf", "allOf", "enum", "not")


def definition(operation: Operation, name: str, format_: ToolFormat) -> dict[str, Any]:
    about = operation.description
    if not about.startswith(operation.summary.rstrip(".")):
        about = ". ".join(filter(None, [operation.summary.rstrip("."), about]))
    route = f" ({operation.id[:200]})" if wording.route(operation)[0] else ""
    about = (about or operation.id)[: MAX_DESCRIPTION - len(route)] + route
    schema = _as_object(operation.input_schema)
    match format_:
        case "openai":
            function = {"name": name, "description": about, "parameters": schema}
            return {"type": "function", "function": function}
        case "anthropic":
            return {"name": name, "description": about, "input_schema": _with_plain_keys(schema)}
        case "mcp":
            return {"name": name, "description": about, "inputSchema": schema}


def _as_object(schema: Schema) -> Schema:
    """The providers take only a plain object at the top, so a union offers all of its fields."""
    properties = {
        name: each
        for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema)
        for name, each in choice.get("properties", {}).items()
    }
    kept = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    return kept | {"type": "object", "properties": properties}


def _with_plain_keys(schema: Schema) -> Schema:
    """Anthropic refuses an argument called `filter[name]` or `$top`. Its `title` keeps that."""
    keys: dict[str, str] = {}
    properties: dict[str, Schema] = {}
    for name, each in schema["properties"].items():
        key = _NOT_IN_KEY.sub("_", name).strip("_") if _NOT_IN_KEY.search(name) else name
        if not 0 < len(key) <= MAX_NAME or (
            key != name and key in schema["properties"] | properties
        ):
            key = with_digest(key, name)
        keys[name], properties[key] = key, each if key == name else each | {"title": name}
    required = [keys.get(name, name) for name in schema.get("required", ())]
    return schema | {"properties": properties} | ({"required": required} if required else {})
