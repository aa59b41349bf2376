import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apirec import Api, ApirecError, Catalog, Recommender
from apirec.operations import indexing


def steps(answer):
    return [answer.results[place].id for place in answer.steps]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("delete a recording", "DELETE /recordings/{id}"),
        ("get rid of that recording", "DELETE /recordings/{id}"),
        ("make a new recording", "POST /recordings"),
        ("which recordings do I have?", "GET /recordings"),
        ("wipeTape", "DELETE /recordings/{id}"),
        ("get /recordings/{id}", "GET /recordings/{id}"),
        ("quuxify", "quuxify"),
    ],
)
def test_the_verb_or_an_exact_name_decides(tools_model, text, first):
    answer = tools_model.operations(text)
    assert (answer.results[0].id, answer.confident) == (first, True)


def test_a_look_up_comes_before_the_call_that_needs_it(tools_model):
    answer = tools_model.operations("who is the director of the movie Alien?", k=2)
    assert steps(answer) == ["GET /search/movie", "GET /movie/{movie_id}/credits"]
    call, look_up = answer.results
    assert [link.text for link in call.links] == [
        "`movie_id` from `results[].id` of `GET /search/movie`"
    ]
    assert (call.api, call.missing, look_up.missing) == ("films", [], ["query"])


def test_a_handle_in_the_task_needs_no_look_up(tools_model):
    answer = tools_model.operations("get the reviews of movie 348")
    assert steps(answer) == ["GET /movie/{movie_id}/reviews"]
    assert answer.results[0].links == answer.results[0].missing == []


def test_each_clause_gets_its_call_and_a_body_is_linked(tools_model):
    answer = tools_model.operations("create a recording, transcribe it and send an SMS", k=3)
    assert steps(answer) == ["POST /recordings", "POST /transcripts", "POST /messages"]
    transcribe = answer.results[answer.steps[1]]
    assert [(e.input, e.output) for e in transcribe.links] == [("body.recording_id", "id")]
    assert transcribe.missing == ["body.language"]


@pytest.mark.parametrize("text", ["delete the customer's row from Postgres", "bake a cake", "?"])
def test_it_says_when_nothing_fits(tools_model, text):
    answer = tools_model.operations(text, api="code")
    assert (answer.confident, answer.steps) == (False, [])
    assert "No operation clearly fits" in answer.message


def test_scope(tools_model):
    def found(text, **scope):
        return [(each.api, each.id) for each in tools_model.operations(text, **scope).results]

    assert {api for api, _ in found("search", api=["Films"])} == {"films"}
    assert "web" not in dict(found("search the web", exclude=["web"]))
    assert ("phone", "POST /faxes") not in found("send a fax")
    assert found("send a fax", include_deprecated=True)[0] == ("phone", "POST /faxes")
    assert "filters" in tools_model.operations("search", api="web", exclude="web").message
    with pytest.raises(ApirecError, match="Did you mean 'Films'"):
        found("search", api="Flims")


@pytest.mark.parametrize("method", ["hybrid", "keyword"])
def test_plain_strings_are_given_as_they_are(method):
    apis = [Api(id="a", operations=["Send a fax", "Delete a fax"]), Api(id="b")]
    model = Recommender.train(Catalog(apis), method)
    assert model.operations("delete my fax").results[0].id == "Delete a fax"
    assert "lists no operations of b" in model.operations("send a fax", api="b").message


def test_a_plan_shows_each_picks_call_and_links_across_apis(tools_model):
    plan = tools_model.plan(needs=["look up customer contacts", "send an SMS"])
    assert [need.operation.id for need in plan.needs] == ["GET /contacts", "POST /messages"]
    assert [link.text for link in plan.needs[1].operation.links] == [
        "`body.phone_number` from `results[].phone_number` of `GET /contacts` in Rolodex"
    ]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"\"',.?\n/@7", " and ", " then ", "Alien ", "删除", "list", " "]))
)
def test_any_text_gets_k_distinct_results_that_hold_its_steps(tools_model, parts):
    answer = tools_model.operations("".join(parts) + "x", k=3)
    assert len({(each.api, each.id) for each in answer.results}) == 3
    assert len(set(answer.steps) & {0, 1, 2}) == len(answer.steps)


def test_schemas_are_read_on_demand_even_after_the_model_is_replaced(
    tools_model, tools_folder, tmp_path
):
    folder = shutil.copytree(tools_folder, tmp_path / "model")
    loaded = Recommender.load(folder)
    Recommender.train(Catalog([Api(id="a")]), "keyword").save(folder)
    assert loaded.operations("send an SMS") == tools_model.operations("send an SMS")

    tools_model.save(folder)
    next(folder.glob("*/operations.npz")).write_bytes(b"damaged")
    loaded = Recommender.load(folder)
    assert loaded.recommend("send an SMS").results[0].id == "phone"
    with pytest.raises(ApirecError, match="damaged"):
        loaded.operations("send an SMS")


def test_an_outdated_index_is_fitted_again(tools_model, tmp_path, monkeypatch):
    fit = indexing.fit
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "VERSION", 0)
        patch.setattr(indexing, "fit", lambda *a: (f := fit(*a)) | {"titles": 0 * f["titles"]})
        Recommender.train(tools_model.catalog).save(tmp_path)
    assert Recommender.load(tmp_path).operations("send SMS") == tools_model.operations("send SMS")


@pytest.fixture(scope="module")
def logged(sources, tmp_path_factory):
    """Logs in which nothing but use tells what two tools are for."""
    log = tmp_path_factory.mktemp("logs") / "log.jsonl"
    jobs = {"zorblat": "water the {} in the garden", "quuxify": "order {} for the office party"}
    things = [
        "roses",
        "tulips",
        "herbs",
        "lemons",
        "olives",
        "berries",
        "grapes",
        "beans",
        "apples",
        "melons",
        "figs",
        "nuts",
    ]
    conversations = [
        [
            {"role": "user", "content": f"{start} {text.format(thing)}"},
            {"role": "assistant", "content": [{"type": "tool_use", "name": tool}]},
        ]
        for tool, text in jobs.items()
        for thing in things
        for start in ("please", "now")
    ]
    log.write_text("\n".join(json.dumps({"messages": each}) for each in conversations))
    return sources, log


def test_it_learns_from_logs_and_still_finds_what_was_never_called(logged, tmp_path):
    Recommender.train(Catalog.from_sources(*logged)).save(tmp_path)
    model = Recommender.load(tmp_path)
    answer = model.operations("water the ferns in my garden")
    assert steps(answer) == ["zorblat"] and "24 logged" in answer.results[0].reasons[0]
    assert steps(model.operations("send an SMS")) == ["POST /messages"]


def test_evaluate_scores_operations(logged, cli):
    done = cli("evaluate", *logged, "--operations", "--method", "keyword", "-k", 1, "--json")
    methods = json.loads(done.stdout)["tasks"][0]["methods"]
    assert methods["operations"]["recall"]["value"] == 1 > methods["keyword"]["recall"]["value"]
