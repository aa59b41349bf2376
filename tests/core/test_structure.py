"""What the layers promise each other."""

import inspect
import json

import pytest
from typer.main import get_command

import apirec
from apirec import Api, ApirecError, Catalog, Recommender
from apirec.cli import app
from apirec.methods.hybrid import Hybrid
from apirec.reading import Reader
from apirec.requests import REQUESTS

TEXTS = [
    "A gym app with card payments, SMS reminders and a map",
    "photo uploads and music playlists, without Spotify",
    "weather maps sms",
]


class Subclass(Hybrid):
    pass


def test_an_empty_subclass_of_hybrid_gives_the_same_plans(model, catalog):
    same = Recommender.train(catalog, f"{__name__}:Subclass")
    assert [same.plan(text) for text in TEXTS] == [model.plan(text) for text in TEXTS]


@pytest.mark.parametrize("task", ["recommend", "plan"])
def test_a_text_is_read_once(model, monkeypatch, task):
    calls, tag = [], Reader.tag
    monkeypatch.setattr(Reader, "tag", lambda *given: calls.append(given) or tag(*given))
    assert getattr(model, task)(TEXTS[1]).ruled_out
    assert len(calls) == 1


@pytest.mark.parametrize("kind", REQUESTS)
def test_the_library_and_the_command_take_every_field_and_document_it(kind):
    method = getattr(Recommender, kind.task)
    options = {each.name: each for each in get_command(app).commands[kind.task].params}
    assert inspect.signature(method).parameters.keys() == {"self", *kind.model_fields}
    for name, field in kind.model_fields.items():
        assert f"{name}: {field.description}" in method.__doc__
        assert options[name].help == field.description


def test_a_method_is_called_as_any_function_is(model):
    assert model.alternatives(api="Twilio", exclude=iter(["Plivo"]), where=None) == (
        model.alternatives("Twilio", exclude=("Plivo",))
    )
    for arguments, keywords in [(("sms", ["Stripe"]), {}), (("sms",), {"used": ["Stripe"]})]:
        with pytest.raises(TypeError):
            model.recommend(*arguments, **keywords)
    with pytest.raises(ApirecError, match="'k'"):
        model.plan("sms", k=-1)


def test_the_commands_switches_reach_the_request(cli, keyword_folder):
    arguments = ["recommend", "weather", "--model", keyword_folder, "--json"]
    for switches, offered in [([], False), (["--include-deprecated"], True)]:
        results = json.loads(cli(*arguments, *switches).stdout)["results"]
        assert ("dark-sky" in [result["id"] for result in results]) == offered


def test_a_loaded_models_catalog_is_the_public_class(keyword_folder):
    assert isinstance(Recommender.load(keyword_folder).catalog, apirec.Catalog)


def test_a_text_that_is_a_tag():
    catalog = Catalog([Api(id="a", tags=["video-calls"]), Api(id="b", tags=["Video call", "api"])])
    for text, apis in [("a video call API", [0, 1]), ("video", []), ("the API", []), ("", [])]:
        assert catalog.tagged(text).tolist() == apis


def test_co_use_counts_the_apps_that_use_both(catalog):
    for one, first in enumerate(catalog.apis):
        for other, second in enumerate(catalog.apis):
            both = sum({first.id, second.id} <= set(each.apis) for each in catalog.apps)
            assert catalog.co_use[one, other] == both * (one != other)
