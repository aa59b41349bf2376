"""Each reason, read as a person would and checked against the catalog's records."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import App, Catalog, Recommender
from apirec.text.names import name_key
from apirec.text.words import split_camel_case, stems, words

TEXTS = ["card payments", "Nexmo", "with google maps", "refund a charge", "a gym", "songs", "rain"]


@pytest.fixture(scope="module")
def mixed(make_catalog):
    """Real apps and examples, and some APIs that only examples use."""
    catalog = make_catalog(60)
    apis = [
        api.model_copy(update={"operations": ("list invoices", "refund a charge")})
        if api.id == "adyen"
        else api
        for api in catalog.apis
    ]
    apps = [
        app.model_copy(update={"example": number % 3 == 0})
        for number, app in enumerate(catalog.apps)
    ]
    apps.append(App(id="x", name="Song lyrics", apis=["deepl", "spotify"], example=True))
    return Catalog(apis, apps)


@pytest.fixture(scope="module", params=["hybrid", "popular", "keyword", "semantic"])
def explained(request, mixed):
    return Recommender.train(mixed, request.param)


def check(model, text, uses, result, reason):
    apis = {api.id: api for api in model.catalog.apis}
    api = apis[result.id]
    real = [app for app in model.catalog.apps if not app.example]
    users = [app for app in model.catalog.apps if api.id in app.apis]
    used = {apis[each].title: each for each in uses}

    def says(pattern):
        nonlocal found
        return (found := re.fullmatch(pattern, reason))

    def all_among(listing, apps):
        for noun, names in re.findall(r'(app|example)s? ("[^"]+"(?: and "[^"]+")?)', listing):
            fitting = {app.name for app in apps if app.example == (noun == "example")}
            assert set(re.findall('"([^"]+)"', names)) <= fitting

    found = None
    if says('named in the text: "(.+)"'):
        assert found[1] in text
        assert name_key(found[1]) in map(name_key, (api.title, *api.aliases))
    elif says("matching words: (.+)"):
        own = stems(" ".join([api.text, *api.aliases, *api.operations]))
        for word in found[1].split(", "):
            assert word in words(text)
            assert stems(word)[0] in own
    elif says('matching operation: "(.+)"'):
        assert found[1] in api.operations
    elif says(r"its entry has a similarity of (\S+) to the text"):
        entry = split_camel_case(api.text) if model.method_name == "hybrid" else api.text
        one, other = model.method.encoder.encode([text.strip(), entry])
        assert float(found[1]) == pytest.approx(one @ other, abs=0.02)
    elif says(r"used with (.+) in (\d+) of (\d+) apps?"):
        theirs = [app for app in real if used[found[1]] in app.apis]
        assert int(found[2]) == sum(api.id in app.apis for app in theirs) > 0
        assert int(found[3]) == len(theirs)
    elif says(r'used with (.+) in the (example ".+")'):
        all_among(found[2], [app for app in users if used[found[1]] in app.apis])
    elif says(r"used by (\d+) of (\d+) apps? in the catalog"):
        assert (int(found[1]), int(found[2])) == (sum(not app.example for app in users), len(real))
    elif says(r'(?:used by the similar|no evidence .*; used by the) ((?:app|example)s? ".+")'):
        all_among(found[1], users)
    else:
        assert reason == "no evidence from the query; listed to fill the ranking"
        assert not users


@given(st.data())
def test_every_reason_and_path_is_true(explained, data):
    catalog = explained.catalog
    uses = data.draw(st.lists(st.sampled_from(list(catalog.api_index)), max_size=3))
    may_be_empty = uses and "uses" in explained.method.shapes
    phrases = st.lists(st.sampled_from(TEXTS), min_size=0 if may_be_empty else 1, max_size=3)
    text = " and ".join(data.draw(phrases))
    for result in explained.recommend(text, uses=uses, k=99).results:
        assert result.reasons
        for reason in result.reasons:
            check(explained, text, uses, result, reason)
        for path in result.paths:
            app = catalog.apps[catalog.app_index[path.app.id]]
            via = {api.id for api in path.via}
            assert via == set(uses) & set(app.apis)
            assert result.id in app.apis
            assert via or path.similar
            assert path.example == app.example


def test_the_starter_shows_no_usage_counts(starter):
    text = "dog-walking app with live tracking, card payments and SMS reminders"
    answers = [starter.recommend(text, k=999), starter.recommend(uses=["Stripe"], k=999)]
    reasons = {
        re.sub('".*"', "", reason)
        for answer in answers
        for result in answer.results
        for reason in result.reasons
    }
    assert "used with Stripe in the example " in reasons
    assert not [reason for reason in reasons if re.search(r"\d+ of \d|(the|similar) app", reason)]
    tags = {tag for result in answers[0].results[:10] for tag in result.tags}
    assert {"payments", "sms", "location-tracking"} <= tags
