"""A folder of clones to a catalog, night after night."""

import json
import shutil

import pytest

from apirec import ApirecError, Catalog
from apirec.importers import import_sources
from apirec.importers.formats.servers import host_patterns


def spec(title, server, *paths):
    operations = {path: {"get": {"summary": f"Read {path}"}} for path in paths}
    info = {"info": {"title": title, "version": "1"}, "servers": [{"url": server}]}
    return json.dumps({"openapi": "3.1.0", **info, "paths": operations})


ORDERS = spec("Orders", "https://gw.acme.io/orders/v1", "/items")


@pytest.fixture
def clones(repository):
    files = {
        "README.md": "Our clones",
        "orders-service/docs/api.json": ORDERS,
        "orders-service/settings.py": "SELF = 'https://gw.acme.io/orders/v1'",
        "orders-service/requirements.txt": "stripe",
        "people/openapi.json": spec("Staff", "https://gw.acme.io", "/v2/staff/{id}"),
        "people/rota.json": spec("Rota", "https://gw.acme.io", "/v2/shifts"),
        "people/tests/openapi.json": spec("Petstore", "https://pets.acme.io", "/pets"),
        "web/shop/README.md": "# Shop\n\nSells hats to the public.",
        "web/shop/package.json": '{"dependencies": {"posthog-js": "1"}}',
        "web/shop/a.js": "get('https://gw.acme.io/orders/7'); get('https://gw.acme.io/v2/staff')",
        "web/till/orders.json": ORDERS,
        "web/till/twilio.json": spec("Twilio", "https://api.twilio.com", "/Messages"),
    }
    return repository(files, "clones")


def run(clones, *sources):
    out = clones.parent / "catalog"
    report = import_sources(sources, out, repos=[clones])
    catalog = Catalog.load(out)
    links = {app.id: (set(app.apis), set(app.provides)) for app in catalog.apps if not app.example}
    return catalog, links, report


LINKS = {
    "orders-service": ({"stripe"}, {"orders"}),
    "people": (set(), {"staff", "rota"}),
    "shop": ({"orders", "posthog", "staff"}, set()),
    "till": ({"orders", "twilio"}, set()),
}


def test_each_repository_is_an_app_that_provides_its_specs(clones):
    catalog, links, _ = run(clones)
    assert links == LINKS
    assert catalog.api_index.keys() == {"orders", "posthog", "rota", "staff", "stripe", "twilio"}
    assert catalog.apps[catalog.find_app("shop")].description == "Sells hats to the public."
    assert catalog.apis[catalog.find_api("posthog-js")].description


def test_a_second_night_changes_only_what_changed(clones):
    run(clones)
    saved = {path: path.read_bytes() for path in (clones.parent / "catalog").iterdir()}
    run(clones)
    assert saved == {path: path.read_bytes() for path in saved}

    (clones / "web/shop/package.json").write_text("{")
    (clones / "orders-service/requirements.txt").write_text("sentry-sdk")
    shutil.rmtree(clones / "web/till")
    catalog, links, report = run(clones)
    assert links["shop"] == LINKS["shop"] and "till" not in links
    assert [each.source for each in report.broken] == ["clones/web/shop/package.json"]
    assert links["orders-service"][0] == {"sentry"} and "stripe" not in catalog.api_index

    (clones.parent / "more.csv").write_text("api,description\nFax,Sends faxes")
    import_sources([clones.parent / "more.csv"], clones.parent / "catalog")
    after = Catalog.load(clones.parent / "catalog")
    assert after.apps == catalog.apps and set(catalog.api_index) < set(after.api_index)


def test_a_fact_added_by_hand_is_scanned_for(clones):
    run(clones)
    file = clones.parent / "catalog" / "apis.jsonl"
    file.write_text(file.read_text().replace('"id":"rota"', '"id":"rota","packages":["npm:rota"]'))
    (clones / "web/till/package.json").write_text('{"dependencies": {"rota": "1"}}')
    assert "rota" in run(clones)[1]["till"][0]


def test_the_command_takes_several_repositories(cli, clones, tmp_path):
    cli("import", "--repos", clones / "people", clones / "web/shop", "-o", tmp_path / "out")
    apps = Catalog.load(tmp_path / "out").apps
    assert {app.id: app.apis for app in apps} == {"people": (), "shop": ("posthog", "staff")}


def test_a_folder_with_no_repository_is_an_error(repository):
    with pytest.raises(ApirecError, match="not a repository"):
        run(repository({"notes.txt": ""}))


@pytest.mark.parametrize(
    ("server", "patterns"),
    [
        ("https://a.acme.io/api/v1", ["a.acme.io", "a.acme.io/api/v1", "a.acme.io/api/v1/cars"]),
        ("https://gw.acme.io/x/{tenant}/v1", ["gw.acme.io/", "gw.acme.io/x"]),
        ("https://{tenant}.acme.io:8443", ["*.acme.io", "*.acme.io/cars"]),
        ("https://www.acme.io", ["www.acme.io/cars"]),
        ("https://me:hunter2@stock?key=hunter2", ["stock", "stock/cars"]),
        ("http://localhost:8080", []),
        ("https://{host}/v1", []),
    ],
)
def test_servers_become_hosts(server, patterns):
    assert host_patterns([server], ["get /cars/{id}"]) == patterns
