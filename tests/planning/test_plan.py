import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import Api, ApirecError, App, Catalog, Recommender

TEXT = "A gym app with card payments, SMS reminders and the weather forecast"
DOG_WALKING = "Dog-walking app with live tracking, card payments and SMS reminders"


def kinds(plan):
    return [need.pick.tags[0] if need.pick else need.status for need in plan.needs]


def test_each_need_gets_one_pick_and_alternatives_of_its_kind(model):
    plan = model.plan(TEXT)
    assert kinds(plan) == ["payments", "sms", "weather"]
    assert [n.text for n in plan.needs] == ["card payments", "SMS reminders", "weather forecast"]
    assert plan.confident
    assert plan.results == sorted((need.pick for need in plan.needs), key=lambda pick: -pick.score)
    for need in plan.needs:
        assert need.pick.reasons
        assert need.alternatives
        assert all(other.tags == need.pick.tags and other.reasons for other in need.alternatives)
    assert not any(need.alternatives for need in model.plan(TEXT, k=0).needs)


def test_the_starter_gives_one_api_of_each_kind(starter):
    tracking, payments, messaging = starter.plan(DOG_WALKING).needs
    assert "location" in tracking.pick.tags
    assert "payments" in payments.pick.tags
    assert "sms" in messaging.pick.tags
    assert not any(" apps" in reason for reason in payments.pick.reasons)  # they are examples


def test_a_need_that_nothing_meets_is_shown(starter):
    plan = starter.plan("Stable manager with horse pedigrees and a weather forecast")
    assert kinds(plan) == ["unmet", "weather"]
    assert plan.needs[0].text == "horse pedigrees"
    assert plan.results[0].score > 0.4  # no narrow pass, though most of the text fits nothing


def test_nothing_is_picked_for_an_unrelated_text(starter):
    plan = starter.plan("asdf qwer zxcv")
    assert (plan.results, plan.confident) == ([], False)
    assert plan.message


def test_one_need_in_several_words_gets_one_pick(starter):
    assert kinds(starter.plan("card payments, online checkout and taking cards")) == ["payments"]


@pytest.mark.parametrize("text", ["maps payments sms", "Maps/Payments/SMS"])
def test_a_row_of_tags_is_a_list_of_needs(model, text):
    assert kinds(model.plan(text)) == ["maps", "payments", "sms"]


def test_a_phrase_that_is_a_name_or_a_tag_is_never_unmet(starter):
    named = starter.plan("Shop with Twilio, Stripe and maps")
    assert [need.pick.id for need in named.needs[:2]] == ["twilio", "stripe"]
    tagged = starter.plan("Stable with horse pedigree records, invoicing and a weather forecast")
    assert "invoicing" in tagged.needs[1].pick.tags


def test_a_bare_tag_gets_the_usual_choice(starter):
    picks = starter.plan("maps, payments, SMS").results
    assert "stripe" in {pick.id for pick in picks}  # not a gateway for one country


def test_the_main_api_of_a_text_is_not_said_to_meet_other_needs(starter):
    plan = starter.plan("Marketplace for bikes. Upload photos, chat with sellers, and pay by card.")
    paying = [need.text for need in plan.needs if need.pick and "payments" in need.pick.tags]
    assert paying == ["pay by card"]


def test_a_shared_word_does_not_make_an_alternative(starter):
    maps = starter.plan("maps and files").needs[0]  # OpenAlex "maps research collaboration"
    assert all("location" in other.tags for other in maps.alternatives)


def test_substitutes_that_the_text_names_are_both_picked(starter):
    plan = starter.plan("Post alerts to Slack and Microsoft Teams")
    assert {pick.id for pick in plan.results} == {"slack", "microsoft-teams"}


def test_an_api_in_use_meets_its_need_even_if_it_is_not_the_favourite(model):
    plan = model.plan(TEXT, uses=["Mollie", "Spotify"])
    assert kinds(plan) == ["met", "sms", "weather"]
    assert plan.needs[0].met_by.id == "mollie"


def test_an_api_that_the_text_names_is_picked_over_a_substitute_in_use(starter):
    assert starter.plan("Post alerts to Slack", uses=["Mattermost"]).results[0].id == "slack"
    assert kinds(starter.plan("Post alerts to the team chat", uses=["Mattermost"])) == ["met"]


def test_an_api_in_use_that_the_text_rules_out_is_replaced(model):
    plan = model.plan("card payments and something instead of Twilio", uses=["Twilio"])
    assert kinds(plan) == ["payments", "sms"]
    assert [api.id for api in plan.ruled_out] == ["twilio"]
    assert {api.id for api in [plan.needs[1].pick, *plan.needs[1].alternatives]} == {
        "vonage",
        "plivo",
    }


def test_filters_and_exclusions_hold_for_picks_and_alternatives(model):
    plan = model.plan(TEXT, where={"auth": ["none"]})
    assert kinds(plan) == ["unmet", "unmet", "weather"]
    assert (plan.results[0].id, plan.needs[2].alternatives) == ("meteo", [])
    assert model.plan(TEXT, exclude=["Stripe", "Adyen"]).needs[0].pick.id == "mollie"


@pytest.mark.parametrize(("pay", "text"), [("stripe", "plivo"), ("adyen", "vonage")])
def test_picks_prefer_apis_that_are_used_together(catalog, pay, text):
    stacks = [("stripe", "plivo"), ("adyen", "vonage"), ("mollie", "twilio")] * 10
    apps = [App(id=str(number), apis=stack) for number, stack in enumerate(stacks)]
    model = Recommender.train(Catalog(catalog.apis, apps))
    assert model.plan("SMS reminders", uses=[pay]).results[0].id == text
    plan = model.plan(f"{pay} payments and SMS reminders")
    assert [need.pick.id for need in plan.needs] == [pay, text]
    assert f"used with {pay.title()} in 10 of 10 apps" in plan.needs[1].pick.reasons


def test_an_app_of_the_catalog_has_its_needs_met(model):
    assert kinds(model.plan(app="app-0")) == ["met", "met"]


@pytest.mark.parametrize(
    ("method", "settings"),
    [("keyword", {}), ("semantic", {}), ("hybrid", {"encoder": "none"})],
)
def test_it_needs_no_tags_apps_or_vectors(catalog, method, settings):
    bare = Catalog(api.model_copy(update={"tags": ()}) for api in catalog.apis)
    plan = Recommender.train(bare, method, settings).plan(TEXT.replace("reminders", "messages"))
    picked = [catalog.apis[catalog.api_index[need.pick.id]] for need in plan.needs]
    assert [api.tags[0] for api in picked] == ["payments", "sms", "weather"]


def test_it_needs_no_descriptions(catalog):
    bare = Catalog([Api(id=api.id) for api in catalog.apis], catalog.apps)
    picks = Recommender.train(bare).plan("card payments and SMS reminders").results
    assert {pick.id for pick in picks} >= {"stripe", "twilio"}
    assert not {pick.id for pick in picks} & {"spotify", "meteo", "cloudinary", "deepl"}


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [({"uses": ["Stripe"]}, "needs a description"), ({"text": TEXT, "k": -1}, "equal to 0")],
)
def test_mistakes_are_named(model, arguments, hint):
    with pytest.raises(ApirecError, match=hint):
        model.plan(**arguments)


def test_a_method_that_ignores_the_text_says_so(catalog):
    model = Recommender.train(catalog, "popular")
    with pytest.raises(ApirecError, match=r"popular cannot.*hybrid"):
        model.plan(TEXT)
    assert "popular does not read the text" in model.recommend(TEXT).message


PARTS = ["card payments", "SMS", "maps", "Stripe", "Meteo", "without", "and", "no", ",", "\n-", "("]


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=5)), st.sampled_from(["plivo", "deepl"]))
def test_any_text_gets_a_consistent_plan(model, parts, used):
    plan = model.plan(" ".join(["x", *parts]), uses=[used], exclude=["adyen"])
    picks = [pick.id for pick in plan.results]
    offered = {other.id for need in plan.needs for other in need.alternatives}
    barred = {used, "adyen", "dark-sky", *(api.id for api in plan.ruled_out)}
    assert len(set(picks)) == len(picks)
    assert not offered & set(picks)
    assert not barred & {*offered, *picks}
    assert all(0 <= pick.score <= 1 for pick in plan.results)


def test_the_command_prints_the_librarys_plan(cli, model, model_folder):
    text = f"{TEXT}, without Stripe"
    arguments = ["plan", text, "--model", model_folder, "--uses", "nexmo"]
    plan = model.plan(text, uses=["nexmo"])
    assert json.loads(cli(*arguments, "--json").stdout) == plan.model_dump()
    printed, first = cli(*arguments).stdout, plan.needs[0].pick.name
    assert printed.startswith(f"Ruled out: Stripe\nIn use: Vonage\ncard payments\n 1. {first}")
    assert "SMS reminders\n    Already met by Vonage." in printed
    assert "Describe the app" in cli("plan", status=2).stderr
    narrowed = cli("plan", TEXT, "--model", model_folder, "--where", "tag=sms").stdout
    assert narrowed.startswith("card payments\n    Nothing that passes the filters ('tag=sms')")


def test_needs_given_outright_are_not_split_and_the_text_is_not_read(model):
    needs = ["card payments", "SMS reminders and alerts"]
    plan = model.plan("a map, without Stripe", needs=needs)
    assert ([need.text for need in plan.needs], plan.ruled_out) == (needs, [])
    assert kinds(plan) == ["payments", "sms"]


def test_each_need_given_outright_is_listed_even_if_one_api_meets_two(model):
    plan = model.plan(needs=["card payments", "take payments"])
    assert [need.pick.id for need in plan.needs] == [plan.results[0].id] * 2
    assert len(plan.results) == 1


def test_a_kind_of_app_alone_gets_what_such_apps_need(starter):
    plan = starter.plan("Vinted but for books")
    assert all(need.implied for need in plan.needs)
    assert "payments" in {tag for pick in plan.results for tag in pick.tags}
    stated = starter.plan("Vinted but for books, with SMS alerts")
    assert [(need.implied, need.pick.tags[0]) for need in stated.needs] == [(False, "sms")]


def test_any_catalog_may_have_kinds_of_app(catalog):
    kind = App(
        id="rides",
        name="Ride hailing",
        description="Taxis on demand. Like Uber or Lyft.",
        tags=["app-kind"],
        apis=["stripe", "mapbox"],
        example=True,
    )
    model = Recommender.train(Catalog(catalog.apis, [kind]))
    plan = model.plan("Lyft for boats", uses=["Adyen"])
    assert [(need.text, need.status, need.implied) for need in plan.needs] == [
        ("payments", "met", True),
        ("maps", "picked", True),
    ]
    assert not model.plan("a pomodoro timer").needs


def test_real_apps_imply_what_they_always_use(catalog):
    apps = [
        App(id=f"{kind}-{n}", description=f"{kind} number {n}", apis=apis)
        for kind, apis in [("Ferry timetable", ["meteo"]), ("Choir rehearsals", ["spotify"])]
        for n in range(40)
    ]
    plan = Recommender.train(Catalog(catalog.apis, apps)).plan("Choir rehearsals")
    assert [pick.id for pick in plan.results] == ["spotify"]


def test_a_batch_of_plans(cli, model, model_folder):
    lines = [{"text": TEXT}, {"needs": ["weather"], "constraints": ["no key"]}, {"uses": ["x"]}]
    given = "\n".join(map(json.dumps, lines))
    done = cli("plan", "--batch", "-", "--model", model_folder, input=given, status=2)
    *answers, failure = map(json.loads, done.stdout.splitlines())
    assert answers == [model.plan(**line).model_dump() for line in lines[:2]]
    assert "line 3" in failure["error"]


def test_a_plain_match_is_picked_from_a_few_apis_by_words_alone():
    apis = [
        Api(id="till", description="Charge cards and take payments"),
        Api(id="rooms", description="Book a meeting room"),
        Api(id="atlas", description="Draw maps"),
    ]
    plan = Recommender.train(Catalog(apis), "keyword").plan("card payments")
    assert [pick.id for pick in plan.results] == ["till"]
