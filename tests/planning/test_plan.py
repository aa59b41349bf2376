import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import Api, ApirecError, App, Catalog, Recommender
from apirec.reading.phrases import MAX_PHRASES, split_phrases

TEXT = "A gym app with card payments, SMS reminders and the weather forecast"
DOG_WALKING = "Dog-walking app with live tracking, card payments and SMS reminders"


def kinds(plan):
    return [need.pick.tags[0] if need.pick else need.status for need in plan.needs]


@pytest.mark.parametrize(
    "text",
    [
        "Shop with card payments, SMS alerts and maps",
        "Shop\n- card payments\n- SMS alerts\n- maps\n",
        "Shop. Needs:\r\n1. card payments\r\n2) SMS alerts\r\n\u2022 maps",
        "Shop: card payments; SMS alerts + maps. Thanks!",
        "Shop that needs card payments as well as SMS alerts, plus maps, but no email",
        "Shop with card payments, SMS alerts & maps without tracking-pixels, and MAPS",
        "Shop with card payments, SMS alerts and maps. Out of scope: email, chat",
        "# Shop\n- card payments\n- SMS alerts\n## Won't have\n\n- email\n- chat\n\n- maps",
        "Shop with card payments and SMS alerts. No login, email or live chat. Also maps.",
        "Shop w/ 1. card payments 2. SMS alerts 3. maps",
        "Shop, e.g. card payments, SMS alerts. Now we need maps",
        "Shop. We'd like card payments. I want SMS alerts. We don't need email. Also maps.",
    ],
)
def test_ways_of_writing_a_list_give_the_same_phrases(text):
    found = [phrase.text for phrase in split_phrases(text)]
    assert found == ["Shop", "card payments", "SMS alerts", "maps"]


@pytest.mark.parametrize(
    "text",
    [
        "drag-and-drop editor",
        "log in with Google",
        "pay 1,000.50",
        "send and receive faxes",
        "Users can buy and sell stocks",
        "sync with accounting",
    ],
)
def test_what_belongs_together_is_not_split(text):
    assert [phrase.text for phrase in split_phrases(text)] == [text]


def test_a_noun_that_could_be_a_verb_ends_its_phrase():
    assert [phrase.text for phrase in split_phrases("map view and SMS")] == ["map view", "SMS"]


def test_a_long_text_is_read_to_its_end_in_few_phrases():
    phrases = split_phrases(", ".join(f"thing{number}" for number in range(1000)))
    assert len(phrases) <= MAX_PHRASES
    assert phrases[-1].text.endswith("thing999")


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
    assert (plan.results, plan.confident, kinds(plan)) == ([], False, ["unmet"])
    assert plan.message


def test_one_need_in_several_words_gets_one_pick(starter):
    assert kinds(starter.plan("card payments, online checkout and taking cards")) == ["payments"]


@pytest.mark.parametrize("text", ["maps payments sms", "Maps/Payments/SMS"])
def test_a_row_of_tags_is_a_list_of_needs(model, text):
    assert kinds(model.plan(text)) == ["maps", "payments", "sms"]


def test_a_phrase_that_is_a_name_or_a_tag_is_never_unmet(starter):
    named = starter.plan("We use Twilio and Stripe. Now we need maps.")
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


@pytest.mark.xfail(reason="the planner's thresholds are set for other scores")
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
    [
        ("keyword", {}),
        ("semantic", {}),
        pytest.param(
            "hybrid",
            {"encoder": "none"},
            marks=pytest.mark.xfail(reason="the planner's thresholds are set for other scores"),
        ),
    ],
)
def test_it_needs_no_tags_apps_or_vectors(catalog, method, settings):
    bare = Catalog(api.model_copy(update={"tags": ()}) for api in catalog.apis)
    plan = Recommender.train(bare, method, settings).plan(TEXT)
    picked = [catalog.apis[catalog.api_index[need.pick.id]] for need in plan.needs]
    assert [api.tags[0] for api in picked] == ["payments", "sms", "weather"]


@pytest.mark.xfail(reason="the planner's thresholds are set for other scores")
def test_it_needs_no_descriptions(catalog):
    bare = Catalog([Api(id=api.id) for api in catalog.apis], catalog.apps)
    picks = Recommender.train(bare).plan("card payments and SMS reminders").results
    assert {pick.id for pick in picks} == {"stripe", "twilio"}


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
    printed = cli(*arguments).stdout
    assert printed.startswith(f"Ruled out: Stripe\ncard payments\n 1. {plan.needs[0].pick.name}")
    assert "SMS reminders\n    Already met by Vonage." in printed
    assert "Describe the app" in cli("plan", status=2).stderr
    narrowed = cli("plan", TEXT, "--model", model_folder, "--where", "tag=sms").stdout
    assert narrowed.startswith("card payments\n    Nothing that you allow")


def test_needs_given_outright_are_not_split_and_the_text_is_not_read(model):
    needs = ["card payments", "SMS reminders and alerts"]
    plan = model.plan("a map, without Stripe", needs=needs)
    assert ([need.text for need in plan.needs], plan.ruled_out) == (needs, [])
    assert kinds(plan) == ["payments", "sms"]


def test_a_constraint_is_applied_or_listed_as_not_checked(model):
    plan = model.plan(needs=["weather"], constraints=["no API key", "EU data residency"])
    assert [pick.id for pick in plan.results] == ["meteo"]
    found = [(each.applied, each.where) for each in plan.constraints]
    assert found == [(True, {"auth": ["none"]}), (False, {})]


def test_a_deprecated_api_in_use_is_flagged_with_a_successor(model):
    (used,) = model.plan("SMS", uses=["Dark Sky"]).in_use
    assert used.deprecated
    assert used.successor.id in ("openweather", "meteo")
