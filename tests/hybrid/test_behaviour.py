"""What the default method learns, and what it must not."""

import datetime
import json

import numpy as np
import pytest

from apirec import Api, ApirecError, App, Catalog, Recommender
from apirec.evaluation.scoring import score
from apirec.methods.base import Request
from apirec.methods.hybrid.features import FEATURES
from apirec.methods.hybrid.policy import tag_bonus
from apirec.methods.hybrid.queries import training_queries
from apirec.methods.hybrid.settings import HybridSettings
from apirec.methods.hybrid.training import Training
from apirec.query import LabelledQuery


def ids(answer):
    return [result.id for result in answer.results]


def test_each_need_of_a_text_is_served(model):
    assert set(ids(model.recommend("card payments and SMS reminders", k=2))) == {
        "stripe",
        "twilio",
    }


def test_an_api_that_no_app_uses_beats_popular_ones_when_it_fits(model):
    assert ids(model.recommend("translate our help pages into German"))[0] == "deepl"


def test_a_long_spec_is_found_by_one_operation(catalog):
    operations = [
        f"List the {thing} of account {n}" for n in range(60) for thing in ("keys", "logs")
    ]
    spec = Api(id="big", operations=[*operations, "Send a fax to a number"])
    best = Recommender.train(Catalog([*catalog.apis, spec])).recommend("fax a form")
    assert best.results[0].id == "big"
    assert 'matching operation: "Send a fax to a number"' in best.results[0].reasons


def test_a_word_that_apps_use_for_an_api_is_learned(catalog):
    apps = [
        App(id=f"z{n}", description=f"Tool {n} that runs on zorbly", apis=["imgix"])
        for n in range(6)
    ]
    model = Recommender.train(Catalog(catalog.apis, [*catalog.apps, *apps]))
    assert ids(model.recommend("a school portal using zorbly"))[0] == "imgix"


@pytest.mark.parametrize("text", ["charts", "Chart", "a charts API"])
def test_a_bare_tag_asks_for_its_apis_with_the_most_used_first(catalog, text):
    apis = [
        Api(id="hits", description="Music charts", operations=["read charts"], tags=["music"]),
        Api(id="plotter", description="Draws graphs", tags=["charts"]),
        Api(id="grapher", description="Plots data", tags=["charts"]),
    ]
    apps = [App(id=f"g{n}", description=f"Sales report {n}", apis=["grapher"]) for n in range(5)]
    model = Recommender.train(Catalog([*catalog.apis, *apis], [*catalog.apps, *apps]))
    answer = model.recommend(text, k=2)
    assert (ids(answer), answer.confident) == (["grapher", "plotter"], True)
    assert not model.recommend(text, where={"tag": ["music"]}).confident


def test_an_app_named_like_a_tag_does_not_ask_for_that_kind(catalog):
    catalog = Catalog(catalog.apis, [App(id="own", name="Payments", apis=["stripe"])])
    assert tag_bonus(catalog, Request("Payments")).any()
    assert tag_bonus(catalog, Request("Payments", app=0)) is None


@pytest.mark.parametrize("text", ["Stripe", "a shop that uses Stripe"])
def test_a_named_api_comes_first_though_no_app_names_any(catalog, text):
    tagged = Api(id="reports", description="Monthly figures", tags=["stripe"])
    model = Recommender.train(Catalog([*catalog.apis, tagged], catalog.apps))
    assert ids(model.recommend(text))[0] == "stripe"


def test_a_name_inside_a_longer_one_is_not_a_mention(starter):
    assert starter.recommend("use Twilio").results[0].score > 0.5
    names = Catalog([Api(id="Twilio"), Api(id="Twilio Verify"), Api(id="Verify")]).names
    assert [name.apis for name in names.mentions("Twilio Verify or Twilio")] == [[1], [0]]


def test_newer_apps_count_for_more(catalog):
    def apps(api, year, count):
        created = datetime.date(year, 1, 1)
        return [
            App(id=f"{api}{n}", description=f"Shop {n} taking cards", apis=[api], created=created)
            for n in range(count)
        ]

    dated = Catalog(catalog.apis, apps("adyen", 2015, 33) + apps("mollie", 2025, 30))
    model = Recommender.train(dated, settings={"practice_apps": 0})
    assert ids(model.recommend("a shop taking cards", k=2)) == ["mollie", "adyen"]


def test_an_app_is_not_its_own_neighbour(model, catalog):
    for app in catalog.apps[:8]:
        request = model.engine.resolve(LabelledQuery(app=app.id)).request
        ranking = model.method.rank([request], [np.ones(len(catalog.apis), bool)], 16)[0]
        shown = {
            path.app.id
            for result in model.engine.results(ranking)
            for path in result.paths
            if not path.via
        }
        assert shown
        assert app.id not in shown


@pytest.mark.parametrize("query", [{"text": "take card payments"}, {"uses": ["Stripe"]}])
def test_a_filter_does_not_change_a_score(starter, query):
    """The filter brings in APIs from far below the cut of the candidates."""
    everything = {r.id: r.score for r in starter.recommend(**query, k=5000).results}
    filtered = starter.recommend(**query, where={"tag": ["weather"]}).results
    assert {result.id for result in filtered} - set(list(everything)[:100])
    for result in filtered:
        assert result.score == pytest.approx(everything[result.id], abs=2e-6)


def test_a_typing_slip_is_mended_and_a_real_word_is_not(model):
    assert model.recommend("the weather forcast") == model.recommend("the weather forecast")
    assert model.method._speller.mend("a peoples remainder") == "a peoples remainder"


def test_a_name_that_is_mostly_a_plain_word_is_not_claimed_as_named(starter):
    def named(text):
        results = starter.recommend(text, k=50).results
        return {result.id for result in results if result.reasons[0].startswith("named")}

    assert named("make a daily report and post it to slack") == {"slack"}
    assert named("put it in Twilio Voice") == {"twilio-voice"}


@pytest.mark.parametrize("text", ["qwrtz plonk vvv", "My grandmother never liked Tuesdays"])
def test_off_topic_text_is_not_confident(model, starter, text):
    assert not model.recommend(text).confident
    assert not starter.recommend(text).confident


def test_confidence_follows_the_filter(model):
    assert model.recommend("send SMS text messages").confident
    assert not model.recommend("send SMS text messages", where={"tag": ["music"]}).confident
    assert model.recommend("language translation").confident
    assert not model.recommend("language translation", exclude=["deepl"]).confident


def test_equal_descriptions_share_a_fold_and_new_apps_leave_old_queries_alone(make_catalog):
    small, large = make_catalog(100), make_catalog(110)
    twin = small.apps[0].model_copy(update={"id": "twin", "name": "Other"})
    folds, before = training_queries(Catalog(small.apis, [*small.apps, twin]), 4000, seed=0)
    assert folds[0] == folds[-1]
    after = training_queries(large, 4000, seed=0)[1]
    kept = training_queries(small, 4000, seed=0)[1]
    assert all(set(old) <= set(new) for old, new in zip(kept, after, strict=True))
    assert sum(map(len, before)) > sum(map(len, kept))


def test_a_training_query_is_answered_without_its_own_app(catalog):
    """The labels are noise, so only a leak between folds could predict them."""
    rng = np.random.default_rng(0)
    apps = [
        App(id=str(n), description=f"thing{n} stuff{n}", apis=[catalog.apis[rng.integers(12)].id])
        for n in range(400)
    ]
    training = Training(Catalog(catalog.apis, apps), HybridSettings(), seed=0, encoder=None)
    rows, used, *_ = training.training_sets()["text"]
    unnamed = ~rows[..., FEATURES.index("named")].any(axis=1)
    for name in ("ridge", "votes", "best_cue", "classifier"):
        first = rows[unnamed, :, FEATURES.index(name)].argmax(axis=1)
        assert used[unnamed][np.arange(len(first)), first].mean() < 0.25, name


def test_signals_can_be_switched_off_by_name(catalog, model):
    plain = Recommender.train(catalog, settings={"without": "votes, classifier"})
    assert plain.recommend("SMS") != model.recommend("SMS")
    with pytest.raises(ApirecError, match="any of ridge, votes"):
        Recommender.train(catalog, settings={"without": "magic"})


@pytest.mark.parametrize(
    "folder, floors",
    [
        # The larger sets take minutes to encode, so benchmarks/accuracy.py scores those.
        ("r2api-fold1", {"text": 0.85}),
        ("aws", {"masked": 0.81}),
        ("pw-complete-links", {"app": 0.41}),
        ("toollens-no-history", {"text": 0.28}),
    ],
)
def test_recall_on_real_data_stays_above_its_floor(shared, folder, floors):
    path = shared / "benchmarks" / folder
    model = Recommender.train(Catalog.load(path / "catalog"))
    for name, floor in floors.items():
        lines = (path / f"{name}.jsonl").read_bytes().splitlines()
        queries = [LabelledQuery(**json.loads(line)) for line in lines]
        assert score(model, queries, depth=5).mean("recall", 5) >= floor


def test_a_clear_match_scores_well_with_no_history(catalog):
    best = Recommender.train(Catalog(catalog.apis)).recommend("translate documents").results[0]
    assert (best.id, best.score > 0.4) == ("deepl", True)
