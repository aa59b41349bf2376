"""Small inputs that other people found to be hard, each with its right result."""

import shutil

import pytest

from apirec import ApirecError


@pytest.fixture
def cases(shared):
    return shared / "cases"


def test_no_credential_is_stored(team, cases):
    team.run(*sorted((cases / "credentials").iterdir()), kept=["notes"])
    saved = b"".join(team.saved().values())
    for secret in (b"Tr0ub4dor", b"7f3kq9zt2m", b"FakePw123", b"Abc8Q", b"sunflower"):
        assert secret not in saved
    assert team.apis["ledger"].attributes == {}


def test_nothing_else_is_scrubbed(team, cases):
    assert not team.run(*sorted((cases / "not-credentials").iterdir())).scrubbed


@pytest.mark.parametrize(
    "files",
    [("payments/apis.csv", "marketing/apis.csv"), ("orders/openapi.yaml", "billing/openapi.yaml")],
)
def test_one_teams_file_never_replaces_anothers(team, cases, files):
    team.run(cases / "same-name" / files[0])
    first = {api.id: api.name for api in team.apis.values()}
    team.run(cases / "same-name" / files[1])
    assert first.items() <= {api.id: api.name for api in team.apis.values()}.items()


def test_a_hand_edit_follows_its_api(team, cases):
    team.run(shutil.copy(cases / "row-numbers/day1.csv", "apis.csv"))
    (ledger,) = (api for api in team.apis.values() if api.name == "Ledger")
    team.edit("apis.jsonl", ledger.id, deprecated=True)
    team.run(shutil.copy(cases / "row-numbers/day2.csv", "apis.csv"))
    assert [api.name for api in team.apis.values() if api.deprecated] == ["Ledger"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("tables/quote-apis.csv", "line 2"),
        ("tables/mixed-encoding-apis.csv", "line 52"),
        *((f"pages/{name}.json", "incomplete") for name in ("backstage", "mcp", "n8n")),
    ],
)
def test_what_would_be_misread_is_refused(team, cases, file, message):
    with pytest.raises(ApirecError, match=message):
        team.run(cases / file)


def test_auth(team, cases):
    team.run(cases / "auth")
    assert {api.sources[0][5:]: api.attributes.get("auth") for api in team.apis.values()} == {
        "asyncapi-orders.yaml": "basic",
        "key-parameter.json": None,
        "ops-optional.yaml": "api-key, none",
        "root-optional-ops-required.yaml": "api-key",
        "token-in-url.json": None,
        "x-named-mixed.yaml": "api-key",
        "x-named.yaml": "api-key",
    }


def test_versions_and_retirement(team, cases):
    team.run(cases / "versions", cases / "retired")
    assert team.apis["permits"].attributes["version"] == "2.0.0"
    assert team.apis["io.github.a/w"].description == "version 2.0.0"
    assert list(team.apis["office-hub"].operations) == ["Reserve a desk"]
    assert team.apis["pager-api-deprecated"].deprecated
    assert list(team.apps) == ["post-sales"]
