"""Each group of features knows something that it can only have learned from the history."""

import datetime

import numpy as np
import pytest

from apirec import Api, App, Catalog, Recommender
from apirec.methods.base import Request
from apirec.methods.hybrid.features import FEATURES, features
from apirec.methods.hybrid.retrieve import retrieve

NAMES = ["Alder", "Birch", "Cedar", "Damson", "Elm Mail", "Elm Files", "Fir", "Gorse", "Hazel"]


@pytest.fixture(scope="module")
def value():
    def apps(count, text, *apis, year=2020):
        created = datetime.date(year, 1, 1)
        return [
            App(id=f"{text}{apis}{n}", description=text, apis=apis, created=created)
            for n in range(count)
        ]

    apis = [Api(id=name, description="Prunes hedges" * (name > "G")) for name in NAMES]
    history = [
        *apps(12, "kennel rota", "Alder", "Birch"),
        *apps(12, "kennel ledger", "Alder", "Cedar"),
        *apps(12, "choir diary on Fir", "Damson", year=2025),
        *apps(3, "shed list", "Elm Mail"),
    ]
    method = Recommender.train(Catalog(apis, history), settings={"practice_apps": 0}).method
    index, weights = method.index, method.arrays["weights.content"]

    def value(feature, text="", uses=()):
        request = Request(text, tuple(map(NAMES.index, uses)))
        encoded = index.encode([text])[0] if text else None
        found = retrieve(index, method.history, weights, request, encoded)
        rows = features(index, method.history, found, np.arange(len(NAMES)), ())
        return dict(zip(NAMES, rows[:, FEATURES.index(feature)], strict=True))

    return value


@pytest.mark.parametrize("feature", ["ridge", "votes", "best_cue", "classifier"])
def test_a_text_leads_to_the_apis_of_apps_like_it(value, feature):
    for text, right, wrong in (("choir", "Damson", "Alder"), ("rota", "Birch", "Damson")):
        found = value(feature, text)
        assert found[right] > found[wrong] + 0.1


def test_the_classifier_keeps_a_stack_together(value):
    found = value("classifier", "kennel rota")
    assert found["Alder"] + found["Birch"] > 0.8
    assert found["Birch"] == pytest.approx(found["Alder"], abs=0.05)


def test_a_name_is_distrusted_if_apps_spell_it_and_use_another(value):
    found = value("name_trust", "built on Fir and Gorse")
    assert found["Fir"] < 0.1 < 0.9 < found["Gorse"]


def test_co_use_counts_for_a_partner_and_ease_against_a_rival(value):
    assert value("best_co_use", uses=["Birch"])["Alder"] > 0.8
    assert value("ease", uses=["Birch"])["Cedar"] < 0


def test_apis_that_no_app_joins_are_tied_by_name_and_by_description(value):
    for feature, used, alike in (
        ("name", "Elm Mail", "Elm Files"),
        ("description", "Gorse", "Hazel"),
    ):
        found = value(f"{feature}_likeness", uses=[used])
        assert max(found.keys() - {used}, key=found.get) == alike


def test_popularity_and_its_trend(value):
    share, trend = value("share", "shed"), value("trend", "shed")
    assert share["Alder"] > share["Damson"] > share["Elm Mail"] > share["Hazel"]
    assert trend["Damson"] > 0 > trend["Alder"]


def test_only_an_unused_api_gets_its_content_score_again(value):
    assert value("unused_content", "hedges")["Hazel"] > 0.2
    assert value("unused_content", "Alder")["Alder"] < 0.1


def test_the_network_learns_what_the_shared_weights_cannot():
    """Here two APIs of one maker never go together, though elsewhere they often do."""
    apis = [Api(id=f"Maker{n} {product}") for n in range(80) for product in ("Mail", "Files")]
    apps = [App(id=str(n), apis=[f"Maker{n} Mail", "Hub"]) for n in range(1, 80)]
    catalog = Catalog([*apis, Api(id="Hub")], apps)

    def sibling(practice_apps):
        settings = {"encoder": "none", "practice_apps": practice_apps}
        answer = Recommender.train(catalog, settings=settings).recommend(uses=["Maker0 Mail"], k=99)
        return next(result.score for result in answer.results if result.id == "Maker0 Files")

    assert sibling(4000) < sibling(0) / 2
