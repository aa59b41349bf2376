import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import Api, ApirecError, Catalog, Recommender
from apirec.query import MAX_TEXT_LENGTH
from apirec.reading.sentences import MAX_WORDS, Sentence, split_sentences
from apirec.text.encoder import MULTILINGUAL_ENCODER

SPANISH = "App de reservas para restaurantes con pagos con tarjeta y recordatorios por SMS"
README = """\
# Crumb

[![CI](https://github.com/a/b/badge.svg)](https://github.com/a/b) <img src="x.png" alt="Slack">

A site for bakeries, with a grey stripe along the top.

## Features

- [x] Card payments
- [ ] Dark mode
- [ ] ~~Live chat~~

```sh
npm install twilio
```

## Sponsors

Thanks to Algolia and Datadog!
"""


def tags(plan):
    return [need.pick.tags[0] if need.pick else need.status for need in plan.needs]


def test_markup_is_dropped_and_each_sentence_knows_its_heading():
    assert split_sentences(README) == [
        Sentence("Crumb", "heading"),
        Sentence("A site for bakeries, with a grey stripe along the top.", lead="Crumb"),
        Sentence("Features", "heading"),
        Sentence("Card payments", "item", "Features"),
        Sentence("Dark mode", "item", "Features"),
        Sentence("Sponsors", "heading"),
        Sentence("Thanks to Algolia and Datadog!", lead="Sponsors"),
    ]


def test_a_line_that_an_editor_wrapped_is_one_sentence():
    first = "Every inspector who visits a site must be able to take photos and"
    found = split_sentences(f"{first}\nattach them. Also:\nmaps\npayments")
    assert [each.text for each in found] == [f"{first} attach them.", "Also:", "maps", "payments"]
    assert found[-1].lead == "Also:"


@given(st.lists(st.sampled_from(["word ", ", ", "\n", "- ", "# ", "**", "|", "<b>"]) | st.text()))
def test_any_text_gives_sentences_that_the_encoder_can_read(parts):
    for sentence in split_sentences("".join(parts * 9)):
        assert 0 < len(sentence.words()) <= MAX_WORDS


@pytest.mark.parametrize(
    "text",
    [
        "Shop with card payments, SMS alerts and maps",
        "Shop\n- card payments\n- SMS alerts\n- maps\n",
        "Shop. Needs:\r\n1. card payments\r\n2) SMS alerts\r\n\u2022 maps",
        "Shop: card payments; SMS alerts + maps. Thanks!",
        "Shop that needs card payments as well as SMS alerts, plus maps, but no email",
        "Shop with card payments, SMS alerts and maps. Out of scope: email, chat",
        "# Shop\n- card payments\n- SMS alerts\n- maps\n## Won't have\n\n- email\n- chat",
        "Shop with card payments and SMS alerts. No login, email or live chat. Also maps.",
        "Shop. We'd like card payments. I want SMS alerts. We don't need email. Also maps.",
        "| Feature |\n| --- |\n| Card payments |\n| SMS alerts |\n| Dark mode |\n| Maps |",
        "SHOP WITH CARD PAYMENTS, SMS ALERTS AND MAPS",
    ],
)
def test_ways_of_writing_a_list_give_the_same_needs(starter, text):
    assert tags(starter.plan(text)) == ["payments", "sms", "maps"]


def test_a_readmes_badges_sponsors_and_looks_are_left_alone(starter):
    assert tags(starter.plan(README)) == ["payments"]
    assert "payments" in starter.recommend(README).results[0].tags


def test_needs_written_as_sentences(starter):
    plan = starter.plan(
        "A site for my bakery. People can order cakes and pay online. They log in with their "
        "phone number. I get an email for every order. Delivery addresses should be checked."
    )
    assert tags(plan) == ["payments", "login", "email", "address-validation"]


def test_a_ranking_keeps_the_apis_that_a_description_says_an_app_uses(starter):
    text = "The app is built with Stripe and Twilio."
    assert "stripe" in [result.id for result in starter.recommend(text, k=3).results]
    assert [api.id for api in starter.plan(text).in_use] == ["stripe", "twilio"]


def test_apis_in_use_are_read_from_the_text(starter):
    text = "My app already uses Stripe and Twilio. I need maps and email."
    plan, answer = starter.plan(text), starter.recommend(text)
    assert tags(plan) == ["maps", "email"]
    assert {api.id for api in plan.in_use} == {"stripe", "twilio"}
    assert answer.in_use == plan.in_use
    assert not {"stripe", "twilio"} & {result.id for result in answer.results}


def test_a_text_that_only_says_what_is_unwanted_gets_no_answer(starter):
    for answer in (starter.plan("no payments"), starter.recommend("no payments")):
        assert (answer.results, answer.confident) == ([], False)


def test_the_longest_text_is_read_to_its_end(model):
    filler = "".join(f"Note {number} is about the colour of the logo. " for number in range(2400))
    text = f"{filler[: MAX_TEXT_LENGTH - 30].rpartition('.')[0]}. We also need card payments."
    assert "payments" in tags(model.plan(text))
    with pytest.raises(ApirecError, match="100000"):
        model.plan(text * 2)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (SPANISH, "Spanish"),
        ("Ich möchte Termine buchen und Erinnerungen verschicken", "German"),
        ("予約とクレジットカード決済ができるアプリ", "Japanese"),
    ],
)
def test_another_language_gets_a_message_with_the_fix(starter, text, language):
    for answer in (starter.plan(text), starter.recommend(text)):
        assert not answer.confident
        assert language in answer.message
        assert f"--encoder {MULTILINGUAL_ENCODER}" in answer.message


@pytest.mark.parametrize(
    "text", ["Strava OAuth webhooks", "asdf qwer zxcv", "emial and pyaments pls"]
)
def test_jargon_and_typing_errors_are_no_other_language(starter, text):
    assert "--encoder" not in starter.plan(text).message


def test_a_catalogs_own_language_is_read():
    apis = [
        Api(id="otpusk", description="Заявки на отпуск и график отпусков"),
        Api(id="zarplata", description="Расчёт зарплаты сотрудников"),
    ]
    model = Recommender.train(Catalog(apis), "keyword")
    assert "--encoder" not in model.recommend("график отпусков сотрудников").message


def test_the_multilingual_encoder_gives_a_plan(catalog):
    model = Recommender.train(Catalog(catalog.apis), "hybrid", {"encoder": MULTILINGUAL_ENCODER})
    assert tags(model.plan(SPANISH)) == ["payments", "sms"]
