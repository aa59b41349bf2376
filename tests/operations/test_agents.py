"""Tool definitions, and the command and MCP tool that give them."""

import json
import re

import anyio
import pytest
from mcp import Client
from mcp.types import Tool
from pydantic import TypeAdapter

from apirec import Catalog, Recommender
from apirec.server.mcp import create_server


def accepted(format_, tool):
    """The name and schema, once the SDK's own type has taken the definition."""
    if format_ == "openai":
        from openai.types.chat import ChatCompletionFunctionTool

        function = ChatCompletionFunctionTool.model_validate(tool, strict=True).function
        return function.name, function.parameters
    if format_ == "anthropic":
        from anthropic.types import ToolParam

        assert TypeAdapter(ToolParam).validate_python(tool).keys() == tool.keys()
        keys = tool["input_schema"]["properties"]
        assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in keys)
        return tool["name"], tool["input_schema"]
    parsed = Tool.model_validate(tool)
    return parsed.name, parsed.input_schema


@pytest.mark.parametrize("format_", ["openai", "anthropic", "mcp"])
def test_each_sdk_accepts_the_definitions(tools_model, format_):
    answer = tools_model.operations("search", k=50, format=format_)
    names, schemas = zip(*(accepted(format_, tool) for tool in answer.tools), strict=True)
    assert list(names) == [each.name for each in answer.results]
    assert len(set(names)) == len(names) == 19 and "create_branch" in names
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names)
    assert schemas[names.index("create_branch")]["required"] == ["repo", "branch"]


def test_a_log_of_the_exported_names_leads_back_to_the_operations(tools_model, sources, tmp_path):
    results = tools_model.operations("search", k=50).results
    calls = [{"function": {"name": each.name}} for each in results]
    messages = [
        {"role": "user", "content": "do it all"},
        {"role": "assistant", "tool_calls": calls},
    ]
    (tmp_path / "log.json").write_text(json.dumps(messages))
    (task,) = Catalog.from_sources(sources, tmp_path / "log.json").apps
    assert set(task.called_operations) == {(each.api, each.id) for each in results}


def test_the_command(cli, tools_model, tools_folder):
    text, model = "who is the director of the movie Alien?", ("--model", tools_folder)
    shown = cli("operations", text, *model).stdout
    assert shown.index("1. GET /search/movie") < shown.index("2. GET /movie/{movie_id}/credits")
    assert "`movie_id` from `results[].id`" in shown and "you supply: query" in shown
    printed = json.loads(cli("operations", text, *model, "-k", 2, "--format", "openai").stdout)
    assert printed == tools_model.operations(text, k=2, format="openai").tools

    lines = '{"text": "search", "api": "web", "expect": ["search"]}\n{"api": "web"}\n'
    done = cli("operations", "--batch", "-", "-k", 1, *model, input=lines, status=2)
    good, bad = map(json.loads, done.stdout.splitlines())
    assert good == tools_model.operations("search", api="web", k=1).model_dump()
    assert "line 2: Describe the task" in bad["error"]


def test_the_mcp_tool_gives_each_schema_once(tools_folder):
    model = Recommender.load(tools_folder)

    async def ask(**more):
        async with Client(create_server(lambda: model)) as client:
            reply = await client.call_tool("operations", {"text": "send an SMS", **more})
            return reply.structured_content

    expected = model.operations("send an SMS", k=5, format="mcp")
    plain, formatted = anyio.run(ask), anyio.run(lambda: ask(format="mcp"))
    assert plain["results"][0]["input_schema"] == expected.results[0].input_schema
    assert formatted["tools"] == expected.tools and "input_schema" not in formatted["results"][0]
