import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.testclient import TestClient

from apirec import ApirecError
from apirec.cli.serve import serve
from apirec.server.app import create_app

TEXT = "People pay for a class, and hear from us the day before"
NEEDS = ["card payments", "SMS reminders"]


def need(text, implied=False, constraints=()):
    return {"need": text, "implied": implied, "constraints": constraints}


def reading(*needs, **others):
    needs = [need(each) if isinstance(each, str) else each for each in needs]
    return {"needs": needs, "constraints": [], "uses": [], "ruled_out": []} | others


def test_the_plan_is_that_of_the_needs_given_outright(model, endpoint, llm):
    endpoint.replies = [reading(*NEEDS, " card  payments", "") | {"picks": ["adyen"]}]
    plan = model.with_llm(llm).plan(TEXT)
    assert plan == model.plan(needs=NEEDS)
    assert [each.pick.id for each in plan.needs] == ["stripe", "twilio"]


def test_constraints_hold_for_one_need_or_for_all(model, endpoint, llm):
    weather = need("weather forecast", implied=True, constraints=["auth: no key"])
    endpoint.replies = [reading(weather, "card payments", constraints=["HIPAA"])]
    plan = model.with_llm(llm).plan(TEXT)
    outright = model.plan(
        needs=["weather forecast", "card payments"], constraints="weather forecast: no key"
    )
    assert [each.pick for each in plan.needs] == [each.pick for each in outright.needs]
    assert [each.implied for each in plan.needs] == [True, False]
    assert {(each.need, each.applied) for each in plan.constraints} == {
        (None, False),
        ("weather forecast", True),
    }


def test_names_count_only_if_the_text_and_the_catalog_have_them(model, endpoint, llm):
    endpoint.replies = [reading(*NEEDS, uses=["Adyen", "Django", "Plivo"], ruled_out=["twilio"])]
    plan = model.with_llm(llm).plan(f"{TEXT}. On Django and Adyen; leaving Twilio", uses="Twilio")
    assert [api.id for api in plan.in_use] == ["adyen"]
    assert [api.id for api in plan.ruled_out] == ["twilio"]
    assert plan.needs[0].met_by.id == "adyen"
    assert plan.needs[1].pick.id in ("vonage", "plivo")


def test_neither_no_needs_nor_a_failure_falls_back_on_the_built_in_reader(model, endpoint, llm):
    endpoint.replies = [reading(uses=["Dark Sky"]), (404, "", {})]
    plan = model.with_llm(llm).plan("card payments and Dark Sky")
    assert (plan.needs, plan.confident, plan.in_use[0].deprecated) == ([], False, True)
    with pytest.raises(ApirecError, match="status 404"):
        model.with_llm(llm).plan("card payments")


def test_only_the_text_of_a_plan_is_sent_once_and_without_credentials(model, endpoint, llm):
    endpoint.replies = [reading(*NEEDS)]
    reader = model.with_llm(llm)
    model.plan(TEXT)
    reader.recommend(TEXT)
    reader.plan(TEXT, needs=NEEDS)
    with pytest.raises(ApirecError, match="No API is called"):
        reader.plan(TEXT, uses="Nothing of the kind")
    assert not endpoint.received

    text = f"{TEXT}\nDB_PASSWORD=kq7Zp2vXw9Lm4Tb8"
    assert reader.plan(text) != reader.plan(text, exclude="Stripe")
    (sent,) = endpoint.sent()
    assert TEXT in sent
    assert "kq7Zp2vXw9Lm4Tb8" not in sent
    reader.plan(app="app-0")
    assert model.catalog.apps[0].description in endpoint.sent()[1]


def test_the_command(cli, model, model_folder, endpoint):
    endpoint.replies = [reading(*NEEDS)]
    command = ["plan", TEXT, "--model", model_folder, "--json", "--llm", "small"]
    printed = cli(*command, "--llm-url", endpoint.url).stdout
    assert json.loads(printed) == model.plan(needs=NEEDS).model_dump()


@pytest.mark.parametrize("option", ["llm", "llm_url"])
def test_one_option_without_the_other_is_an_error(endpoint, option):
    with pytest.raises(ApirecError, match="Give both"):
        serve(**{option: endpoint.url})


@pytest.fixture
def http(model_folder, endpoint, monkeypatch):
    apps = []
    monkeypatch.setattr("apirec.server.run.run", lambda s, *_, **__: apps.append(create_app(s)))
    serve(model=str(model_folder), llm="small", llm_url=endpoint.url)
    with TestClient(apps[0]) as client:
        yield client


def test_the_server_plans_with_it_and_reports_its_failure(http, model, endpoint):
    assert http.get("/v1/catalog").json()["llm"]
    assert not endpoint.received
    endpoint.replies = [reading(*NEEDS), (404, "no such model", {})]
    assert http.post("/v1/plan", json={"text": TEXT}).json() == model.plan(needs=NEEDS).model_dump()
    failed = http.post("/v1/plan", json={"text": "maps"})
    assert failed.status_code == 502
    assert "no such model" in failed.json()["error"]
    assert http.post("/v1/plan", json={"text": "maps", "llm_url": endpoint.url}).status_code == 422


def test_plans_that_wait_for_it_hold_up_nothing_else(http, endpoint):
    arrived, release = threading.Semaphore(0), threading.Event()
    endpoint.replies = [lambda _: arrived.release() or (release.wait(60) and reading(*NEEDS))]
    with ThreadPoolExecutor(5) as pool:
        plans = [pool.submit(http.post, "/v1/plan", json={"text": f"Gym {n}"}) for n in range(5)]
        assert all(arrived.acquire(timeout=60) for _ in plans)
        assert http.post("/v1/plan", json={"needs": NEEDS}).status_code == 200
        assert not any(plan.done() for plan in plans)
        release.set()
    assert {plan.result().status_code for plan in plans} == {200}
