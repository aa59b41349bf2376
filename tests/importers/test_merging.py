from itertools import permutations

import pytest

from apirec import Api, ApirecError, App, Catalog


@pytest.mark.parametrize("row", ["payments,Pay,", ",Payments API,https://docs.pay.test/start"])
def test_one_api_in_backstage_a_spreadsheet_and_a_spec(team, row):
    team.write("repo/pay.yaml", team.spec("Payments API", "api.pay.test", ["Refund a charge"]))
    entities = [
        team.entity("API", "payments", owner="money", definition={"$text": "./pay.yaml"}),
        team.entity("Component", "web", consumesApis=["payments"]),
    ]
    team.write("repo/catalog-info.yaml", entities)
    team.write("apis.csv", f"id,name,url,price\n{row},free\n")
    team.write("apps.csv", "name,apis\nShop,payments api\n")
    report = team.run("repo", "apis.csv", "apps.csv")
    (api,) = team.apis.values()
    assert (api.id, api.operations) == ("payments", ("Refund a charge",))
    assert api.attributes.items() >= {"owner": "money", "price": "free"}.items()
    assert api.sources == ("apis.csv", "repo/catalog-info.yaml", "repo/pay.yaml")
    assert [app.apis for app in team.apps.values()] == [("payments",), ("payments",)]
    assert [merge.id for merge in report.merged] == ["payments"]


def test_namesakes_stay_apart_and_are_reported(team):
    team.write("s/a.json", team.spec("Weather", "api.sunny.test"))
    team.write("s/b.json", team.spec("Weather", "api.rainy.test"))
    team.write("s/c.json", team.spec("Weathers", description="No host"))
    team.write("s/apps.csv", "name,apis\nHike,Weather\nSail,weather-rainy\n")
    report = team.run("s")
    assert report.near_matches == [["weather-rainy", "weather-sunny", "weathers"]]
    assert [app.apis for app in team.apps.values()] == [(), ("weather-rainy",)]
    assert "could mean weather-rainy or weather-sunny" in report.broken[0].message
    with pytest.raises(ApirecError, match="could mean weather-rainy or weather-sunny"):
        team.run("s", "s/apps.csv")


def test_a_code_host_or_a_row_number_is_no_sign_of_one_api(team):
    team.write("a.csv", "id,api,url\n1,Maps,https://github.com/ann/maps\n")
    team.write("b.csv", "id,api,url\n1,Mail,https://mail.test\n2,Maps,https://github.com/bo/maps\n")
    team.run("a.csv", "b.csv")
    assert sorted(api.name for api in team.apis.values()) == ["Mail", "Maps", "Maps"]


def test_extending_the_starter_keeps_it_whole(team):
    starter = Catalog.load("starter")
    team.write(
        "mine.csv", "api,description,owner\nStripe,,billing\nLedger9,Books entries,finance\n"
    )
    team.write("flow.json", team.workflow("Alert", "slackTrigger", "googleSheets"))
    team.write("apps.csv", "name,apis\nTill,Stripe; ledger9; Twilio\n")
    team.run("starter", "mine.csv", "flow.json", "apps.csv")
    assert team.apis.keys() - starter.api_index.keys() == {"ledger9"}
    assert team.apis["stripe"].attributes["owner"] == "billing"
    assert team.apps["till"].apis == ("ledger9", "stripe", "twilio")
    for ours, theirs in ((team.apis, starter.apis), (team.apps, starter.apps)):
        for record in theirs:
            expected = record.model_dump(exclude={"sources", "apis"})
            if record.id != "stripe":
                assert ours[record.id].model_dump(exclude={"sources", "apis"}) == expected
    assert all({*team.apps[app.id].apis} == {*app.apis} for app in starter.apps)


def test_a_catalog_as_a_source_keeps_ids_and_own_fields(team):
    apis = [Api(id="a", name="Same"), Api(id="A", name="Same", colour="red", deprecated=True)]
    Catalog(apis, [App(id="x", apis=["A"], example=True)]).save("theirs")
    team.run("theirs")
    assert (team.apis["A"].colour, team.apis["a"].deprecated) == ("red", False)
    assert (team.apps["x"].apis, team.apps["x"].example) == (("A",), True)


def test_an_app_finds_apis_already_in_the_output(team):
    Catalog([Api(id="v1", name="Vonage", aliases=["Nexmo"]), Api(id="s", name="Stripe")]).save(
        "out"
    )
    team.run(team.write("flow.json", team.workflow("Alert", "googleSheets")))
    report = team.run(team.write("a.csv", "name,apis\nShop,nexmo|s|Google Sheets API\n"))
    assert team.apps["shop"].apis == ("google-sheets", "s", "v1")
    assert not report.placeholders


def test_the_order_of_sources_and_the_working_folder_do_not_matter(team, tmp_path, monkeypatch):
    from apirec.importers import import_sources

    sources = [
        team.write("a/apis.csv", "name,url\nGeo,https://geo.test\nMail,\n"),
        team.write("b/apis.csv", "name,url,owner\nGeo,https://geo.test,maps\nMail,,post\n"),
        team.write("b/w.json", team.workflow("W", ("httpRequest", {"url": "https://geo.test"}))),
    ]
    team.run(*sources)
    assert team.apis["geo"].sources == ("a/apis.csv", "b/apis.csv")
    monkeypatch.chdir("b")
    for number, order in enumerate(permutations(sources)):
        import_sources([tmp_path / source for source in order], f"../out{number}")
        assert team.saved(f"../out{number}") == team.saved("../out")


def test_a_mistyped_link_and_a_shared_host_are_near_matches(team):
    apis = (
        "name,url\nStripe,\nStitch,\nStore,\nOrders,https://o.test\nOrder service,https://o.test\n"
    )
    report = team.run(team.write("apis.csv", apis), team.write("a.csv", "name,apis\nA,Stirpe\n"))
    assert report.near_matches == [["order-service", "orders"], ["stirpe", "stripe"]]


@pytest.mark.parametrize(
    "sheet", ["api,url\nLedger,https://ledger.test\n", "api,spec\nBooks,repo\\spec.json\n"]
)
def test_a_row_joins_an_entity_through_the_spec_that_it_points_to(team, sheet):
    definition = {"$text": "./spec.json"}
    team.write("repo/info.yaml", team.entity("API", "ledger-api", definition=definition))
    team.write("repo/spec.json", team.spec("Bookkeeping", "ledger.test"))
    team.run("repo", team.write("apis.csv", sheet))
    assert [api.sources for api in team.apis.values()] == [
        ("apis.csv", "repo/info.yaml", "repo/spec.json")
    ]


def test_a_live_version_speaks_for_an_api_with_a_retired_one(team):
    sheet = "api,url,status\nGeo,https://geo.test/v1,retired\nGeo,https://geo.test/v2,live\n"
    team.run(team.write("apis.csv", sheet))
    assert [(api.url, api.deprecated) for api in team.apis.values()] == [
        ("https://geo.test/v2", False)
    ]


@pytest.mark.parametrize("row", [",Till", "till,Checkout"])
@pytest.mark.parametrize(
    "nights", [[("a.csv", "c.yaml")], [("a.csv",), ("c.yaml",)], [("c.yaml",), ("a.csv",)]]
)
def test_an_app_in_a_sheet_is_the_component_of_that_name(team, row, nights):
    team.write("a.csv", f"id,name,apis\n{row},Geo\n")
    team.write("c.yaml", team.entity("Component", "till", consumesApis=["pay"]))
    for sources in [*nights, *nights]:
        team.run(*sources)
    assert {app.id: app.apis for app in team.apps.values()} == {"till": ("geo", "pay")}
