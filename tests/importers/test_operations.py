"""Operation records: their formats, schemas, secrets, merging and hand edits."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from apirec import ApirecError, Catalog
from apirec.catalog.operations import Operations
from apirec.importers.formats.recorder import Recorder
from apirec.importers.ledger import Ledger
from apirec.importers.source import Source

TOKEN = "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc"
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer", "default": 3}},
    "required": ["city"],
}
ABOUT = {"name": "forecast", "description": "Get the forecast. It covers a week."}


def records(api=None):
    found = Catalog.load("out").operations
    (listed,) = [found[api]] if api else found.values()
    return {each.id: each for each in listed}


def stored(team):
    """All that a catalog holds, with the compressed records of `imported.json` among it."""
    entries = (entry for file in Ledger.load(Path("out")).files for entry in file.entries)
    packed = [line for entry in entries for line in Operations(entry.operations).lines()]
    return b"".join([*team.saved().values(), *packed]).decode()


def spec(paths, **schemas):
    return {
        "openapi": "3.0.3",
        "info": {"title": "Pets"},
        "paths": paths,
        "components": {"schemas": schemas},
    }


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def content(schema):
    return {"content": {"application/json": {"schema": schema}}}


def test_an_endpoint_has_its_parameters_body_and_response(team):
    pet = {
        "required": ["id", "name"],
        "properties": {
            "id": {"type": "integer", "readOnly": True},
            "name": {"type": "string", "nullable": True, "example": "Rex"},
            "age": {"type": "integer", "minimum": 0, "enum": [1, 2]},
        },
    }
    put = {
        "operationId": "replacePet",
        "summary": "Replace a pet",
        "deprecated": True,
        "requestBody": content(
            {"allOf": [ref("Pet"), {"properties": {"tag": {"type": "string"}}}]}
        ),
        "responses": {"404": content({"type": "string"}), "200": content(ref("Pet"))},
    }
    path = {"parameters": [{"name": "id", "in": "path", "schema": {"type": "integer"}}], "put": put}
    team.run(team.write("pets.yaml", spec({"/pets/{id}": path}, Pet=pet)))
    found = records()["PUT /pets/{id}"]
    assert (found.name, found.summary, found.deprecated) == ("replacePet", "Replace a pet", True)
    assert found.input_schema == {
        "type": "object",
        "required": ["id", "body"],
        "properties": {
            "id": {"type": "integer", "x-in": "path"},
            "body": {
                "type": "object",
                "required": ["name"],
                "properties": {
                    "name": {"type": ["string", "null"]},
                    "age": {"type": "integer", "minimum": 0, "enum": [1, 2]},
                    "tag": {"type": "string"},
                },
            },
        },
    }
    assert found.output_schema["properties"].keys() == {"id", "name", "age"}


def test_recursive_and_exponential_schemas_are_cut_and_reported(team):
    wide = {f"L{n}": {"properties": dict.fromkeys("abcdefgh", ref(f"L{n + 1}"))} for n in range(30)}
    unions = {f"U{n}": {"oneOf": [ref(f"U{n + 1}")] * 9} for n in range(30)}
    loop = {"allOf": [ref("Loop")], "items": ref("Loop"), "properties": {"next": ref("Loop")}}
    paths = {f"/{n}": {"post": {"requestBody": content(ref(n))}} for n in ("L0", "U0", "Loop")}
    report = team.run(team.write("pets.json", spec(paths, Loop=loop, **wide, **unions)))
    assert "cut 3 input schemas" in str(report.left_out)
    assert "$ref" not in (lines := Path("out/operations.jsonl").read_text())
    assert len(lines) < 200_000
    assert len(records()["POST /L0"].input_schema["properties"]["body"]["properties"]) == 8


KEYS = "type properties items required enum const default anyOf allOf $ref minLength pattern a"
LEAVES = st.sampled_from(["string", "integer", "#", "#/a", "-1", "2.5", "(", True, None, "a"])
JUNK = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(KEYS.split()), JUNK))
def test_anything_resolves_to_a_valid_schema(schema):
    resolved = Recorder(Source(Path("tools.json"))).standalone(schema, inputs=True)
    Draft202012Validator.check_schema(resolved)


@pytest.mark.parametrize(
    "document",
    [
        [{"type": "function", "function": ABOUT | {"parameters": CITY}}, {"type": "web_search"}],
        {"model": "any", "tools": [ABOUT | {"type": "function", "parameters": CITY}]},
        [ABOUT | {"input_schema": CITY}],
        {"tools": [ABOUT | {"inputSchema": CITY}]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [ABOUT | {"inputSchema": CITY}]}},
        [ABOUT | {"inputSchema": {"$ref": "#/$defs/City", "$defs": {"City": CITY}}}],
    ],
)
def test_a_file_of_tools_is_one_api_with_its_schemas(team, document):
    team.run(team.write("weather.json", document))
    assert team.apis["weather"].operations == ("Get the forecast",)
    found = records("weather")["forecast"]
    assert (found.description, found.input_schema) == (ABOUT["description"], CITY)


def test_the_cases_give_one_api_each(team, shared):
    report = team.run(shared / "cases" / "tools")
    assert {api: list(records(api)) for api in team.apis} == {
        "garden-api": ["GET /beds", "POST /s"],
        "kettle": ["boil"],
        "mcp-reply": ["get_weather", "get_alerts"],
        "openai": ["water_plants", "dim_lights"],
    }
    assert "nextCursor" in str(report.left_out)


def test_no_secret_in_a_collection_or_a_default_is_stored(team):
    request = {
        "method": "POST",
        "url": {
            "raw": "{{base}}/users/:id?api_key=plumtree",
            "query": [{"key": "api_key", "value": "plumtree"}],
        },
        "header": [{"key": "X-Session", "value": "quincejam"}],
        "body": {"mode": "raw", "raw": '{"pin": "marzipan", "age": {{age}}}'},
        "auth": {"type": "basic", "basic": [{"key": "password", "value": "gooseberry"}]},
    }
    example = {"code": 200, "body": json.dumps({"token": "damsons", TOKEN: 1})}
    hook = {"name": "Ping", "request": f"https://api.example.com/bot/{TOKEN}/ping"}
    collection = {
        "info": {"name": "Shop", "_postman_id": "1"},
        "variable": [{"key": "base", "value": "https://ann:rhubarb@shop.example.com"}],
        "item": [{"name": "Edit a user", "request": request, "response": [example]}, hook],
    }
    fields = {
        "password": {"type": "string", "default": "medlar"},
        "auth": {"properties": {"value": {"type": "string", "const": "sloegin"}}},
        "dsn": {"type": "string", "default": "postgres://u:bramble@db/x", "examples": ["elder"]},
        "other": {"type": "string", "default": TOKEN, "description": f"Such as {TOKEN}"},
        "unit": {"type": "string", "default": "metric"},
    }
    team.write("in/shop.json", collection)
    team.write(
        "in/env.json",
        {"name": "Live", "values": [{"key": "k", "value": "citron", "enabled": True}]},
    )
    team.write("in/tools.json", [{"name": "log_in", "input_schema": {"properties": fields}}])
    team.run("in")
    words = "plumtree quincejam marzipan gooseberry damsons rhubarb medlar sloegin bramble elder"
    assert [word for word in [*words.split(), "citron", TOKEN] if word in stored(team)] == []
    edit = records("shop")["POST /users/:id"]
    assert edit.input_schema["properties"].keys() == {"X-Session", "api_key", "id", "body"}
    assert edit.input_schema["properties"]["body"]["properties"].keys() == {"pin", "age"}
    assert team.apis["shop"].url == "https://shop.example.com"
    assert records("tools")["log_in"].input_schema["properties"]["unit"]["default"] == "metric"


SDL = """
type Query { "Find a book." book(id: ID!, lang: Lang = EN): Book }
type Book { id: ID!, sequel: Book }
enum Lang { EN FR }
"""
PROTO = """syntax = "proto3"; package shop;
service Orders { // Cancels an order.
  rpc CancelOrder (shop.Cancel) returns (Order); }
message Cancel { string order_id = 1 [(google.api.field_behavior) = REQUIRED]; }
message Order { message Line { int32 count = 1; } repeated Line lines = 1; }
"""


def test_graphql_and_proto_on_their_own_and_in_backstage(team):
    team.write("in/library/schema.graphql", SDL)
    team.write("in/library/query.graphql", "query { book(id: 1) { id } }")
    team.write("in/orders.proto", PROTO)
    team.write("in/a.yaml", team.entity("API", "sales", definition={"$text": "orders.proto"}))
    team.write("in/b.yaml", team.entity("API", "inline", definition=SDL))
    team.run("in")
    assert team.apis.keys() == {"library", "sales", "inline"}
    book = records("library")["query book"]
    assert book == records("inline")["query book"]
    assert book.input_schema["required"] == ["id"]
    assert book.input_schema["properties"]["lang"]["enum"] == ["EN", "FR"]
    cancel = records("sales")["Orders/CancelOrder"]
    assert cancel.input_schema["required"] == ["order_id"]
    assert "count" in cancel.output_schema["properties"]["lines"]["items"]["properties"]


def test_an_asyncapi_message_is_an_input_or_an_output(team):
    message = {"message": {"payload": CITY}}
    channels = {"asked": {"publish": message}, "told": {"subscribe": message}}
    team.run(
        team.write("a.json", {"asyncapi": "2.6.0", "info": {"title": "A"}, "channels": channels})
    )
    assert records()["publish asked"].input_schema["properties"]["payload"] == CITY
    assert "city" in records()["subscribe told"].output_schema["properties"]


def tools(*names, schema=CITY):
    return [{"name": name, "description": f"Does {name}", "input_schema": schema} for name in names]


def test_hand_edits_outlast_imports_and_other_changes_still_apply(team):
    team.run(team.write("kit.json", tools("a", "b", "c")))
    team.edit("operations.jsonl", "a", summary="Mine")
    team.edit("operations.jsonl", "b")
    team.edit("operations.jsonl", "own", api="kit")
    team.write("kit.json", tools("a", "b", "d", schema={"type": "object"}))
    for source in ("kit.json", team.write("other.json", tools("x")), "kit.json"):
        team.run(source)
        assert records("kit").keys() == {"a", "d", "own"}
        assert records("kit")["a"].summary == "Mine"
        assert records("kit")["a"].input_schema == {"type": "object", "properties": {}}
    before = team.saved()
    assert not team.run("kit.json").apis.changed and team.saved() == before
    Path("out/operations.jsonl").unlink()
    team.run("other.json")
    assert records("kit").keys() == {"a", "b", "d"}


def test_an_api_deleted_by_hand_comes_back_with_its_operations(team):
    team.run(team.write("kit.json", tools("a")), team.write("other.json", tools("x")))
    team.edit("apis.jsonl", "kit")
    team.run("kit.json")
    assert Catalog.load("out").operations.keys() == {"other"}
    with Path("out/apis.jsonl").open("a") as apis:
        apis.write('{"id": "kit"}\n')
    team.run("other.json")
    assert records("kit").keys() == {"a"}


def test_the_parts_of_one_api_merge_and_a_catalog_is_a_source(team):
    for name, path in (("a", "/pets"), ("b", "/vets")):
        paths = {"/shared": {"get": {"summary": name}}, path: {"get": {}}}
        team.write(f"in/{name}.json", spec(paths) | {"servers": [{"url": "https://pets.io"}]})
    Catalog.from_sources("in").save("first")
    team.run("first")
    assert records().keys() == {"GET /shared", "GET /pets", "GET /vets"}
    assert list(records().values()) == list(Catalog.load("first").operations["pets"])


def test_a_bad_line_of_operations_is_named(team):
    team.run(team.write("kit.json", tools("a")))
    path = Path("out/operations.jsonl")
    path.write_text(path.read_text() * 2)
    with pytest.raises(ApirecError, match=r"operations.jsonl, line 2.*duplicate"):
        Catalog.load("out")


ASKED = f"Will it rain in Oslo on 2027-01-09? Mail ann@example.com, key {TOKEN}"
USER = {"role": "user", "content": ASKED}
FUNCTION = {"name": "forecast", "arguments": '{"city": "ARGUMENT"}'}
CALL = {"role": "assistant", "content": None, "tool_calls": [{"function": FUNCTION}]}
USE = {"type": "tool_use", "name": "mcp__kit__forecast", "input": {"city": "ARGUMENT"}}
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": ASKED}]},
    {"role": "assistant", "content": [{"type": "text", "text": "REPLY"}, USE]},
    {"role": "user", "content": [{"type": "tool_result", "content": "RESULT"}]},
]
OPENAI = [
    {"role": "system", "content": "PROMPT"},
    USER,
    CALL,
    {"role": "tool", "content": "RESULT"},
]


@pytest.mark.parametrize(
    "lines",
    [
        [{"messages": OPENAI}],
        [{"messages": OPENAI[:3]}, {"messages": OPENAI}],
        [OPENAI],
        OPENAI,
        [{"request": {"messages": [USER]}, "response": {"choices": [{"message": CALL}]}}],
        [{"model": "any", "input": ASKED, "output": [FUNCTION | {"type": "function_call"}]}],
        [{"system": "PROMPT", "messages": ANTHROPIC}],
        [{"type": each["role"], "message": each} for each in ANTHROPIC],
    ],
)
def test_a_log_gives_the_request_and_the_tools_and_nothing_else(team, lines):
    log = team.write("log.jsonl", "\n".join(map(json.dumps, lines)))
    team.run(log, team.write("kit.json", tools("forecast", "other")))
    (task,) = team.apps.values()
    assert task.description == "Will it rain in Oslo on 2027-01-09? Mail [removed], key [removed]"
    assert (list(team.apis), task.apis) == (["kit"], ("kit",))
    assert task.called_operations == [("kit", "forecast")]
    assert [w for w in ("ARGUMENT", "RESULT", "REPLY", "PROMPT", TOKEN) if w in stored(team)] == []


def test_a_log_describes_its_tools_until_another_source_does(team):
    for day in ("1", "2"):
        team.write(f"logs/day{day}.json", {"messages": OPENAI, "tools": tools("forecast")})
    team.run("logs")
    assert list(team.apis) == ["day1"] and records()["forecast"].input_schema == CITY
    team.run(team.write("kit.json", tools("forecast")))
    assert list(team.apis) == ["kit"]
    assert [task.called_operations for task in team.apps.values()] == [[("kit", "forecast")]]
