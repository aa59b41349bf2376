import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import Api, App, Catalog, Query, Recommender
from apirec.reading import Reader
from apirec.text.words import words

NAMES = ["Twilio", "Twilio Verify", "Vonage", "Stripe", "PayPal", "Slack", "Gmail", "Cal.com"]
NAMES += ["Google Maps", "Google Drive", "Signal", "Line"]
CATALOG = Catalog(
    [Api(id=name, name=name, description="Sends a signal down a line.") for name in NAMES]
    + [Api(id="SendGrid", aliases=["Twilio SendGrid"]), Api(id="S3", aliases=["AWS S3"])]
)
TWILIO = ["Twilio", "Twilio Verify"]


@pytest.fixture(scope="module")
def reader(model):
    return Reader(CATALOG, model.method.encoder)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("store locator without Google Maps", ["Google Maps"]),
        ("store locator without using the google maps API", ["Google Maps"]),
        ("SMS reminders instead of Twilio", TWILIO),
        ("instead of Twilio use Vonage", TWILIO),
        ("codes by Twilio Verify, but texts without Twilio", ["Twilio"]),
        ("We use Stripe today and want an alternative to Stripe", ["Stripe"]),
        ("payments, not Stripe", ["Stripe"]),
        ("payments (no Stripe please)", ["Stripe"]),
        ("PAYMENTS WITHOUT STRIPE", ["Stripe"]),
        ("We don\u2019t want to use Stripe or PayPal for this", ["Stripe", "PayPal"]),
        ("we cant use stripe", ["Stripe"]),
        ("neither Stripe nor PayPal", ["Stripe", "PayPal"]),
        ("avoid Stripe, PayPal and Slack", ["Stripe", "PayPal", "Slack"]),
        ("exclude: Stripe, PayPal", ["Stripe", "PayPal"]),
        ("not Stripe, PayPal is fine", ["Stripe"]),
        ("payments without Stripe and Slack alerts", ["Stripe"]),
        ("payments without Stripe, and Slack for alerts", ["Stripe"]),
        ("anything but Stripe", ["Stripe"]),
        ("we are moving away from SendGrid", ["SendGrid"]),
        ("replace Stripe with something cheaper", ["Stripe"]),
        ("a Stripe alternative", ["Stripe"]),
        ("looking for alternatives to Stripe", ["Stripe"]),
        ("looking for Stripe alternatives", ["Stripe"]),
        ("a non-Stripe checkout", ["Stripe"]),
        ("Stripe is too expensive for us", ["Stripe"]),
        ("PayPal isn't an option", ["PayPal"]),
        ("bookings without Cal.com.", ["Cal.com"]),
        ("maps and files, nothing from Google", ["Google Maps", "Google Drive"]),
        ("storage, no AWS", ["S3"]),
        ("chat, no Signal", ["Signal"]),
        ("Looking for a SendGrid replacement for receipts", ["SendGrid"]),
        ("we can no longer use Stripe", ["Stripe"]),
        ("Stripe isn't available in my country", ["Stripe"]),
        ("We use Slack now and want to get rid of it", ["Slack"]),
        ("like Slack but not Slack", ["Slack"]),
        ("payments apart from Stripe", ["Stripe"]),
        ("something like Stripe but cheaper", ["Stripe"]),
        ("Stripe doesn't work in my country", ["Stripe"]),
        ("checkout without Stripe fees", ["Stripe"]),
        ("read Gmail without Gmail filters", []),
        ("we don't use Twilio yet", []),
        ("Apart from Stripe, we need SMS", []),
        ("we use Stripe but free users never pay", []),
        ("if Stripe is too slow, show a spinner", []),
        ("customers without a PayPal account can pay too", []),
        ("switch off Slack alerts at night", []),
        ("track time without leaving Slack", []),
        ("an inbox with no Gmail tab", []),
        ("not only Slack but email too", []),
        ("we can't live without Slack", []),
        ("with or without Stripe", []),
        ("we don't want to replace Stripe", []),
        ("add invoices without replacing Stripe", []),
        ("why not Stripe?", []),
        ("Online invoicing that uses the PayPal API", []),
        ("Birth cities of famous painters mapped out on Google Maps", []),
        ("you can replace Slack with any chat", []),
        ("replace the Slack token with yours", []),
        ("avoid Gmail rate limits", []),
        ("a no-code tool for Slack", []),
        ("works with no signal", []),
        ("text without line breaks", []),
        ("without Google Calendar", []),
        ("Slack alternative to email", []),
        ("Say no. Stripe takes the payments", []),
        ("alert me if it is not Slack, since Slack is our chat", []),
    ],
)
def test_what_a_text_rules_out(reader, text, expected):
    reading = reader.read(text, needs=False)
    assert [CATALOG.apis[api].id for api in reading.ruled_out] == expected
    assert reader.read(text).ruled_out == reading.ruled_out


@given(st.lists(st.sampled_from([*NAMES, "without", "no", "or", ",", "alternative", "'s", "\n"])))
def test_only_named_apis_are_ruled_out_and_no_word_is_added(reader, parts):
    text = " ".join(parts)
    reading = reader.read(text)
    assert all(CATALOG.apis[api].title.split()[0] in text for api in reading.ruled_out)
    assert set(words(reading.text)) <= set(words(text))


def test_a_ruled_out_api_is_listed_and_not_recommended(model):
    answer = model.recommend("a map of locations without Google Maps", k=100)
    assert [api.id for api in answer.ruled_out] == ["google-maps"]
    assert answer.results[0].id == "mapbox"
    assert "google-maps" not in [result.id for result in answer.results]


@pytest.mark.parametrize("text", ["instead of Twilio", "anything but Twilio", "no Twilio"])
def test_a_name_alone_finds_its_substitutes(model, text):
    assert {result.id for result in model.recommend(text, k=2).results} == {"vonage", "plivo"}


@pytest.mark.parametrize(
    ("text", "kind"),
    [("store locator without Google Maps", "maps"), ("something instead of Twilio", "sms")],
)
def test_substitutes_take_the_place_of_a_ruled_out_favourite(starter, text, kind):
    answer = starter.recommend(text, k=3)
    assert answer.confident
    assert all(kind in result.tags for result in answer.results)


def test_a_name_alone_with_no_substitute_says_so(model):
    answer = model.recommend("instead of DeepL")
    assert (answer.results, answer.confident) == ([], False)
    assert answer.message == "Nothing in the catalog can clearly replace DeepL."


def test_a_batch_gives_the_answers_of_single_queries(model):
    queries = [Query(text=text) for text in ("SMS", "SMS without Twilio", "no Stripe", "maps")]
    assert list(model.answer_all(queries)) == [model.answer(query) for query in queries]


def test_a_ruled_out_api_does_not_attract_its_companions(model):
    answer = model.recommend("photo uploads without Twilio", uses=["Twilio"])
    assert answer.results[:2] == model.recommend("photo uploads", k=2).results


def test_a_substitutes_reasons_name_the_api_that_it_replaces(catalog):
    best = Recommender.train(catalog, "keyword").recommend("instead of Twilio").results[0]
    assert best.reasons[0] == "tagged like Twilio: sms"


def test_an_apps_own_description_rules_nothing_out(catalog):
    app = App(id="own", description="SMS reminders without Twilio")
    model = Recommender.train(Catalog(catalog.apis, [app]), "keyword")
    assert model.engine.resolve(Query(app="own")).allowed[catalog.api_index["twilio"]]
    assert model.recommend("no Plivo", app="own").ruled_out[0].id == "plivo"
