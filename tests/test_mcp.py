import json
import os
import subprocess
import sys

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from apirec import ApirecError, Catalog, Recommender
from apirec.server.mcp import create_server

TEXT = "A gym app with card payments and SMS reminders, without Stripe"


def call(server, tool, arguments):
    async def run():
        async with Client(server) as client:
            try:
                return await client.call_tool(tool, arguments)
            except MCPError as error:
                return error

    return anyio.run(run)


@pytest.fixture
def server(model):
    return create_server(lambda: model)


def ids(results):
    return [result["id"] if isinstance(result, dict) else result.id for result in results]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_command_serves_the_librarys_answers(model, model_folder, mode):
    arguments = ["-m", "apirec", "mcp", "--model", str(model_folder)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def run():
        async with Client(command, mode=mode) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == [
                "recommend",
                "plan",
                "alternatives",
                "operations",
                "scan",
            ]
            assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
            return [
                await client.call_tool("recommend", {"text": TEXT, "uses": ["mapbox"]}),
                await client.call_tool("plan", {"text": TEXT}),
                await client.call_tool("alternatives", {"api": "Nexmo", "k": 2}),
            ]

    expected = [
        model.recommend(TEXT, uses=["mapbox"], k=5),
        model.plan(TEXT),
        model.alternatives("vonage", k=2),
    ]
    for result, answer in zip(anyio.run(run), expected, strict=True):
        brief = result.structured_content
        assert json.loads(result.content[0].text) == brief
        assert [(r["id"], r["score"], r["reasons"]) for r in brief["results"]] == [
            (r.id, r.score, r.reasons) for r in answer.results
        ]
        assert brief["confident"] is True
        assert ids(brief.get("ruled_out", [])) == ids(answer.ruled_out)


def test_a_plan_gives_each_picks_details_once(server, model):
    brief = call(server, "plan", {"text": TEXT, "uses": "Twilio"}).structured_content
    picked, met = brief["needs"]
    assert picked["pick"] == {key: brief["results"][0][key] for key in ("id", "name")}
    assert met == {
        "text": "SMS reminders",
        "status": "met",
        "met_by": {"id": "twilio", "name": "Twilio"},
    }
    assert len(json.dumps(brief)) < len(model.plan(TEXT, uses=["Twilio"]).model_dump_json()) / 2


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [
        ("alternatives", {"api": "Twillio"}, "Did you mean 'Twilio'"),
        ("alternatives", {}, "'api' is required"),
        ("recommend", {}, "describe the app"),
        ("recommend", {"text": "sms", "excludes": ["Twilio"]}, "The arguments: exclude, where"),
        ("recommend", {"text": "sms", "k": 51}, "less than or equal to 50"),
        ("recommend", {"text": "sms " * 26000}, "at most 100000"),
        ("plan", {"text": "sms", "where": {"price": "free"}}, "keys: tag, auth"),
        ("plan", {"uses": ["Twilio"]}, "description"),
    ],
)
def test_a_mistake_says_how_to_mend_the_call(server, tool, arguments, hint):
    result = call(server, tool, arguments)
    assert result.is_error
    assert hint in result.content[0].text
    assert len(result.content[0].text) < 400


def test_scan_reads_a_repository(catalog, tmp_path):
    apis = [api.model_copy(update={"hosts": [f"api.{api.id}.com"]}) for api in catalog.apis]
    server = create_server(lambda: Recommender.train(Catalog(apis, catalog.apps), "keyword"))
    (tmp_path / "pay.py").write_text("\npost('https://api.stripe.com/v1')")
    [use] = call(server, "scan", {"path": str(tmp_path)}).structured_content["uses"]
    assert use["evidence"] == [
        {"kind": "host", "name": "api.stripe.com", "file": "pay.py", "line": 2}
    ]
    for arguments in ({}, {"path": ""}, {"path": "a\0"}, {"path": str(tmp_path / "absent")}):
        assert call(server, "scan", arguments).is_error


def test_an_unknown_tool_is_a_protocol_error(server):
    assert "recommend, plan, alternatives" in str(call(server, "search", {}))


def test_a_model_that_fails_to_open_is_reported_and_tried_again(model):
    failures = [ApirecError("Could not download the sentence encoder.")]

    def open_model():
        if failures:
            raise failures.pop()
        return model

    server = create_server(open_model)
    assert "Could not download" in call(server, "recommend", {"text": "SMS"}).content[0].text
    assert not call(server, "recommend", {"text": "SMS"}).is_error


def test_a_wrong_model_folder_stops_the_command(cli, tmp_path):
    done = cli("mcp", "--model", tmp_path / "absent", status=2, stdin=subprocess.DEVNULL)
    assert "absent" in done.stderr
    assert done.stdout == ""


def test_stdout_holds_only_protocol_while_the_starter_model_trains(tmp_path):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    question = {"name": "alternatives", "arguments": {"api": "Twilio"}}
    with (
        (tmp_path / "stderr").open("w") as stderr,
        subprocess.Popen(
            [sys.executable, "-m", "apirec", "mcp", "--encoder", "none"],
            env={**os.environ, "APIREC_CACHE": str(tmp_path / "cache")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        ) as process,
    ):

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline()) if "id" in message else None

        assert send(id=1, method="initialize", params=hello)["result"]["serverInfo"]
        assert not (tmp_path / "cache").exists()
        send(method="notifications/initialized")
        result = send(id=2, method="tools/call", params=question)["result"]
        assert process.communicate()[0] == ""
    assert process.returncode == 0
    assert "vonage" in ids(result["structuredContent"]["results"])
    assert "Training" in (tmp_path / "stderr").read_text()
