import pytest

from apirec import Api, Catalog, Recommender

FACTS = {
    "north": {"protocol": "grpc", "owner": "team-ledger", "hipaa": "yes", "data region": "EU"},
    "south": {"protocol": "rest", "owner": "team-shop", "hipaa": "no", "pricing": "free"},
    "east": {"protocol": "rest", "data region": "US", "pricing": "paid", "sdk": "go, python"},
    "west": {},
}


@pytest.fixture(scope="module")
def own():
    apis = [
        Api(id=name, description="Send SMS text messages", tags=["sms"], attributes=facts)
        for name, facts in FACTS.items()
    ]
    apis.append(Api(id="atlas", description="Draw maps", tags=["maps"], attributes=FACTS["south"]))
    return Recommender.train(Catalog(apis))


@pytest.mark.parametrize(
    ("phrase", "where"),
    [
        ("over gRPC", {"protocol": ["grpc"]}),
        ("not gRPC", {"protocol": ["rest"]}),
        ("protocol=REST", {"protocol": ["rest"]}),
        ("owned by team-ledger", {"owner": ["team-ledger"]}),
        ("HIPAA compliant", {"hipaa": ["yes"]}),
        ("hosted in Europe", {"data region": ["eu"]}),
        ("US data residency", {"data region": ["us"]}),
        ("that works for us", {}),
        ("must be free", {"pricing": ["free"]}),
        ("we can't pay for it", {"pricing": ["free"]}),
        ("with a Go SDK", {"sdk": ["go"]}),
        ("with a Python client", {"sdk": ["python"]}),
        ("no credit card", {"pricing": ["free"]}),
        ("servers in Germany", {"data region": ["eu"]}),
        ("pay as you go", {}),
        ("no key", {}),
    ],
)
def test_a_phrase_names_one_of_the_catalogs_own_attributes(own, phrase, where):
    assert own.engine.constraints.where(phrase) == where


def test_what_is_known_to_pass_comes_first_then_what_is_not_known(own):
    def need(**more):
        return own.plan(needs=["SMS"], constraints=["HIPAA"], **more).needs[0]

    assert (need().pick.id, need().alternatives, need().unchecked) == ("north", [], [])
    unknown = need(exclude=["north"])
    assert {unknown.pick.id, *(each.id for each in unknown.alternatives)} == {"east", "west"}
    assert unknown.unchecked == ["HIPAA"]
    assert need(exclude=["north", "east", "west"]).status == "unmet"


def test_recommend_filters_in_the_same_way(own):
    answer = own.recommend("send SMS, must be HIPAA compliant")
    assert [result.id for result in answer.results] == ["north"]
    assert [each.where for each in answer.constraints] == [{"hipaa": ["yes"]}]
    answer = own.recommend("send SMS", constraints=["HIPAA"], exclude=["north"])
    assert {result.id for result in answer.results} == {"east", "west"}
    assert [each.applied for each in answer.constraints] == [False]


def test_a_constraint_may_hold_for_one_need(own):
    needs = ["SMS", "maps"]
    assert own.plan(needs=needs, constraints=["gRPC"]).needs[1].status == "unmet"
    plan = own.plan(needs=needs, constraints=["SMS: gRPC"])
    assert [need.pick.id for need in plan.needs] == ["north", "atlas"]
    assert [(each.text, each.need) for each in plan.constraints] == [("gRPC", "SMS")]


def test_a_constraint_that_leaves_nothing_is_named(own):
    assert "'gRPC'" in own.plan(needs=["maps"], constraints=["gRPC"]).message


def test_a_constraint_beside_a_need_leaves_the_others_alone(starter):
    plan = starter.plan("self-hosted analytics and card payments")
    analytics, payments = plan.needs
    assert analytics.pick.attributes["self-hosted"] == "yes"
    assert payments.pick.id == starter.plan("card payments").results[0].id
    assert [each.need for each in plan.constraints] == [analytics.text]


@pytest.mark.parametrize(
    ("text", "tag", "facts"),
    [
        ("free weather API with no key", "weather", {"auth": "none"}),
        ("transactional email with EU data residency", "email", {"region": "eu"}),
        ("open source self-hosted login with SSO", "sso", {"open-source": "yes"}),
    ],
)
def test_a_constraint_filters_and_is_never_a_need(starter, text, tag, facts):
    (pick,) = starter.plan(text).results
    for best in (pick, starter.recommend(text).results[0]):
        assert tag in best.tags
        assert all(value in best.attributes[key].split(", ") for key, value in facts.items())


def test_a_constraint_that_the_catalog_cannot_check_is_listed(starter):
    plan = starter.plan("Video calls, must be HIPAA compliant")
    assert [(each.applied, "HIPAA" in each.text) for each in plan.constraints] == [(False, True)]
    assert plan.needs[0].unchecked == [plan.constraints[0].text]
