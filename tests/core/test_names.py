import pytest

from apirec import Api, ApirecError, App, Catalog, Recommender

CATALOG = Catalog(
    [
        Api(id="t", name="Tollgate API", description="Takes payments"),
        Api(id="stripe", name="Stripe", description="Takes payments"),
        Api(id="k1", name="Kite"),
        Api(id="k2", name="Kite API"),
        Api(id="l1", name="Loom REST API"),
        Api(id="l2", name="Loom Web API"),
        Api(id="ledger-api"),
        Api(id="okapi"),
        Api(id="mail", name="mail"),
        Api(id="shop/mail", name="mail"),
        Api(id="mail-2", name="mail", resource=True),
    ],
    [App(id="till", apis=["t"])],
)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Tollgate", "t"),
        ("tollgate rest api", "t"),
        ("Stripe API", "stripe"),
        ("stripe-api", "stripe"),
        ("Kite", "k1"),
        ("kite api", "k2"),
        ("Ledger", "ledger-api"),
        ("api:default/mail", "mail"),
        ("API:Default/Mail", "mail"),
        ("api:mail", "mail"),
        ("default/mail", "mail"),
        ("api:shop/mail", "shop/mail"),
        ("resource:default/mail", "mail-2"),
    ],
)
def test_a_name_finds_its_api(name, meant):
    assert CATALOG.apis[CATALOG.find_api(name)].id == meant


@pytest.mark.parametrize("name", ["ok", "API", "api:", "api:other/mail"])
def test_a_name_that_is_no_api(name):
    with pytest.raises(ApirecError, match="No API is called"):
        CATALOG.find_api(name)


def test_a_shortened_name_may_be_ambiguous():
    with pytest.raises(ApirecError, match="any of these APIs: 'l1', 'l2'"):
        CATALOG.find_api("Loom")


def test_a_backstage_reference_finds_an_app():
    assert CATALOG.find_app("component:default/Till") == 0


@pytest.mark.parametrize(
    ("text", "meant"),
    [("pay with Tollgate", [0]), ("pay with the Stripe API", [1]), ("fly a Kite API", [3])],
)
def test_a_text_mentions_an_api_with_or_without_the_suffix(text, meant):
    assert [mention.apis for mention in CATALOG.names.mentions(text)] == [meant]


@pytest.mark.parametrize("text", ["payments without Tollgate", "Tollgate is too expensive"])
def test_a_text_rules_an_api_out_by_its_shortened_name(text):
    answer = Recommender.train(CATALOG, "keyword").recommend(text)
    assert [api.id for api in answer.ruled_out] == ["t"]
