"""The integration fields, and how to start with an API."""

import json

import pytest

from apirec import Api, ApirecError, App, Catalog, Recommender

STRIPE = Api(
    id="stripe",
    name="Stripe",
    description="Charge cards and take payments",
    docs="https://docs.stripe.com/api",
    sdks=["npm:stripe", "pypi:stripe", "maven:com.stripe:stripe-java"],
    packages=["*:stripe", "npm:@stripe/*", "go:github.com/pay/client"],
    variables=["STRIPE_SECRET_KEY", "STRIPE_*"],
)


@pytest.fixture(scope="module")
def small():
    apis = [
        STRIPE,
        Api(id="old", description="Take payments", deprecated=True, attributes={"successor": "x"}),
        Api(id="x", name="X", description="Send letters", packages=["pypi:Post.Client"]),
    ]
    apps = [App(id="sample", apis=["stripe"], example=True), App(id="shop", apis=["stripe"])]
    return Recommender.train(Catalog(apis, apps), "keyword")


def test_show_says_how_to_start_and_who_uses_it(small):
    details = small.show("Stripe")
    assert details.start.docs == "https://docs.stripe.com/api"
    assert [sdk.install for sdk in details.start.sdks] == [
        "npm install stripe",
        "pip install stripe",
        "",
    ]
    assert details.start.variables == ["STRIPE_SECRET_KEY"]
    assert (details.usage, [app.id for app in details.used_by]) == (1, ["shop", "sample"])
    assert small.show("old").substitutes[0].id == "x"


def test_a_pick_says_how_to_start(small):
    assert small.plan(needs=["card payments"]).needs[0].start == small.show("stripe").start


def test_the_command_prints_what_the_library_gives(small, cli, tmp_path):
    small.save(tmp_path)
    printed = cli("show", "@stripe/stripe-js", "--model", tmp_path).stdout
    assert "pip install stripe" in printed and "Used by: shop\n" in printed
    as_json = cli("show", "stripe", "--model", tmp_path, "--json").stdout
    assert json.loads(as_json) == small.show("stripe").model_dump()


@pytest.mark.parametrize(
    ("package", "api"),
    [
        ("@stripe/react-native", "stripe"),
        ("dj-stripe", "stripe"),
        ("github.com/pay/client/v81", "stripe"),
        ("post_client", "x"),
        ("pypi:post-client", "x"),
        ("npm:post-client", None),
        ("pinstripe", None),
        ("@types/stripe", None),
        ("github.com/stripe/veneur", None),
        ("not Stripe at all", None),
    ],
)
def test_a_package_names_its_api(small, package, api):
    if api:
        assert small.show(package).id == api
    else:
        with pytest.raises(ApirecError, match="No API is called"):
            small.recommend(uses=[package])


@pytest.mark.parametrize("name", ["a; rm -rf ~", "$(id)", "--index-url=x", "a b", "a*", "a\n"])
def test_no_install_line_holds_more_than_a_name(name):
    model = Recommender.train(Catalog([Api(id="a", sdks=[f"npm:{name}"])]), "keyword")
    assert model.show("a").start.sdks == []


def test_a_users_own_fields_of_the_same_names_are_kept_and_ignored(tmp_path):
    own = {"hosts": 3, "docs": "ask Ops", "sdks": {"a": 1}, "variables": ["rain"], "host": "h"}
    own |= {"packages": ["free", None], "start": "2020", "usage": "high"}
    Recommender.train(Catalog([Api(id="a", **own)]), "keyword").save(tmp_path)
    model = Recommender.load(tmp_path)
    assert model.catalog.apis[0].model_extra == own
    assert model.show("a").start.model_dump(exclude_defaults=True) == {}
