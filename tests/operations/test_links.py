"""Look-ups that the schemas imply, though no input is called `id`."""

import pytest

from apirec import Api, Catalog, Recommender
from apirec.catalog import Operation

TEXT = {"type": "string"}


def operation(id_, summary, takes=(), gives=None, description=""):
    inputs = {"properties": dict.fromkeys(takes, TEXT), "required": list(takes)}
    outputs = {"type": "array", "items": {"properties": gives}} if gives else {}
    return Operation(
        id=id_, summary=summary, description=description, input_schema=inputs, output_schema=outputs
    )


@pytest.fixture(scope="module")
def team():
    flag = {"type": "boolean"}
    operations = {
        "chat": [
            operation("GET /channels", "List channels", gives={"is_channel": flag, "id": TEXT}),
            operation("POST /messages", "Post a message to a channel", ["channel", "text"]),
        ],
        "pets": [operation("GET /pets", "Search for pets", gives={"id": TEXT, "name": TEXT})],
        "clinic": [
            operation("GET /visits", "List visits", gives={"id": TEXT, "petId": TEXT}),
            operation("POST /visits", "Book a visit", ["petId"]),
        ],
        "disk": [
            operation("write_file", "Write text to a file", ["path"]),
            operation("read_file", "Read the text of a file", ["path"]),
        ],
        "news": [operation("get_headlines", "Get today's news headlines")],
    }
    return Recommender.train(Catalog([Api(id=api) for api in operations], (), operations))


def links(answer):
    return [link.text for place in answer.steps for link in answer.results[place].links]


def test_an_input_named_after_a_record_takes_its_id_and_never_a_flag(team):
    answer = team.operations("list the channels, then post a message to the first one")
    assert links(answer) == ["`channel` from `[].id` of `GET /channels`"]


def test_the_one_api_that_keeps_a_record_supplies_its_handle_to_another(team):
    answer = team.operations("book a visit for my pet Rex")
    assert links(answer) == ["`petId` from `[].id` of `GET /pets` in pets"]
    within = team.operations("book a visit for my pet Rex", api="clinic")
    assert {each.api for each in within.results} == {"clinic"}


def test_a_file_to_be_written_asks_for_its_call(team):
    answer = team.operations("I want today's headlines in ~/out/today.md", k=2)
    assert [each.id for each in answer.results] == ["get_headlines", "write_file"]


def test_a_clause_that_nothing_does_is_named(team):
    answer = team.operations("get the news headlines and delete my gym membership")
    assert [answer.results[place].id for place in answer.steps] == ["get_headlines"]
    assert answer.unmet == ["delete my gym membership"]


def test_guesses_have_low_scores(team):
    answer = team.operations("bake a cake")
    assert not answer.confident and answer.results[0].score < 0.5
