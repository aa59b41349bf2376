import openpyxl
import pytest

from apirec import ApirecError
from apirec.text.secrets import scrub

# Joined here, so that no scanner takes this file for a leak.
TOKEN = "".join(["a8Kq", "3ZpL", "0vXw", "7RtY", "2mNb", "5cDe"])
PASTED = [
    "https://bob:hunter2@api.test/v1",
    "https://bob:hun/ter@2@api.test/v1",
    "postgres://bob:hunter2@db.test:5432/main",
    "bob:hunter2@db.test",
    "https://api.test/v1?key=hunter2&page=1",
    "https://api.test/v1#access_token=hunter2",
    "https://api.test/token/hunter2/list",
    "https://hooks.slack.com/services/T0/B0/hunter2",
    f"https://api.test/bot12345678:{TOKEN}xx/send",
    f"https://api.test/v2/{TOKEN}",
    "api.test/v1?appid=hunter",
    "password: hunter",
    "The password is hunter2.",
    "jdbc:sqlserver://db.test;user=bob;password=hunter",
    "curl -H 'X-Api-Key: hunter'",
    "Authorization: Token hunterhunter",
    "user ann, pw hunter2",
    "PW: hunter",
    "Mot de passe : hunter",
    "Password - hunter2",
    'the password "hunter"',
    "login: bob / hunter",
    "Test account: bob/hunter",
    "API_KEY=hunter",
    "**API key:** `hunter2`",
    "secret key: hunter2",
    '{"client_secret": "hunter two"}',
    "Authorization: Bearer hunter2",
    "curl -u bob:hunter2",
    "sk_" + "live_hunter",
    "ghp" + "_hunterhunter",
    f"just {TOKEN} here",
    "-----BEGIN PRIVATE" + " KEY-----\nhunter\n-----END PRIVATE KEY-----",
]


def leaked(team):
    saved = b"".join(team.saved().values()).decode().lower()
    return [secret for secret in ("hunter", "bob", "ter@2", TOKEN.lower()) if secret in saved]


@pytest.mark.parametrize("pasted", PASTED)
def test_a_credential_pasted_into_any_text_stays_out(team, pasted):
    text = f"Call it with {pasted}"
    url = pasted if "@" in pasted or "://" in pasted else ""
    row = {"api": "Geo", "description": text, "notes": text, "tags": [text], "url": url, "x": url}
    team.write("s/rows.json", [row])
    team.write(
        "s/spec.json", team.spec("Pay", "", [text], description=text) | {"servers": [{"url": url}]}
    )
    team.write(
        "s/info.yaml", team.entity("API", "mail", {"description": text, "links": [{"url": url}]})
    )
    nodes = ("stickyNote", {"content": f"# {text}"}), ("httpRequest", {"url": url})
    team.write("s/flow.json", team.workflow(None, *nodes))
    team.write("s/server.json", {"name": "a.b/c", "description": text, "remotes": [{"url": url}]})
    team.run("s")
    assert team.apis["geo"].description.startswith("Call it with")
    assert not leaked(team)


@pytest.mark.parametrize(
    "header",
    ["API Key", "apiKey", "key", "PASSWORD", "pwd", "Client_Secret", "Token", "Auth", "Test user"],
)
def test_a_credential_column_stays_out(team, header):
    team.run(team.write("a.csv", f"api,{header},keywords,author\nGeo,hunter2,maps,Ann Lee\n"))
    assert not leaked(team)
    assert (team.apis["geo"].tags, team.apis["geo"].attributes) == (
        ("maps",),
        {"author": "Ann Lee"},
    )


def test_a_workflows_parameters_and_pinned_data_stay_out(team):
    parameters = {"url": "https://api.geo.test/hunter", "operation": "hunter", "body": "hunter"}
    export = team.workflow("W", ("httpRequest", parameters), ("slack", parameters))
    export["nodes"][0]["credentials"] = {"basic": {"name": "bob"}}
    team.run(team.write("w.json", export | {"pinData": {"a": ["hunter"]}, "staticData": "hunter"}))
    assert list(team.apis) == ["geo", "slack"]
    assert not leaked(team)


@pytest.mark.parametrize(
    "text",
    [
        "Send your API key in the header. The token is valid for an hour.",
        "Key features: OAuth2, basic authentication and SHA-256 signatures.",
        "Reset a password: the user gets an e-mail.",
        "See https://docs.test/guides/api-keys/overview?page=2#setup or https://medium.com/@ann/a.",
        "Runs text-embedding-3-small, ListAvailablePhoneNumberCountry, gpt-4o-mini-2024-07-18.",
        "A basic address-to-point lookup for each token ERC-20 defines, in Node.js/TypeScript.",
        'Pin: a message. Or pass "all" to pin 2024 posts. Login: with Google/GitHub.',
        "US$10PerCall",
        "It fails if the password is short. The password must contain: letters, digits.",
        "| api_key | identifies the caller |\nSend `Bearer <token>` or ?api_key=\nOwners only.",
        "Passwords use scrypt or PBKDF2. The key id is 3f2b8c1e-9d4a-4b7e-8a6f-0c5d2e1b7a94.",
        "Write to mailto:help@acme.test.",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert scrub(text) == text


def test_a_basic_authorization_header_is_removed(team):
    spec = team.spec("Geo", description="Send Authorization: Basic dXNlcjpwYXNz with it")
    team.run(team.write("geo.json", spec))
    assert team.apis["geo"].description == "Send Authorization: Basic [removed] with it"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("stages.csv", "api,environment,value\nGeo,live,hunter\n"),
        ("config.csv", "api,setting,Value\nGeo,password,hunter\n"),
        ("a.csv", "api,access,notes\nGeo,Hunter2024!,door PIN: 4711\n"),
    ],
)
def test_a_credential_under_a_harmless_header_stays_out(team, name, content):
    team.run(team.write(name, content))
    assert not leaked(team)
    assert "4711" not in str(team.apis["geo"])


@pytest.mark.parametrize(
    "text",
    [
        "Password (EU only): {}",
        "the password for the old gateway is {}",
        "API token for nightly jobs = {}",
        "<secret>{}</secret>",
        "client secret value -> {}",
        "{} is the admin password",
        "dbPassword: {}",
        "Its password (nobody has changed it in years) is still {}.",
        "Sign in as the bot with {} first",
        "keytool -storepass {}",
    ],
)
def test_a_label_is_known_however_it_is_worded_and_the_place_is_reported(team, text):
    team.write("a.csv", f"api,description\nPay,Fine\nGeo,{text.format('Hunter!2x9')}\n")
    assert list(map(str, team.run("a.csv").scrubbed)) == ["a.csv: description of line 3"]
    assert not leaked(team)


def test_ids_and_names_that_start_like_tokens_stay_whole(team):
    ids = ["sk-invoice-export-v12", "npm-package-audit-v2", "hf-model-router-2024"]
    rows = [f"{id_},Token Service{n},Field hockey 2024-25 results" for n, id_ in enumerate(ids)]
    report = team.run(team.write("apis.csv", "\n".join(["id,name,description", *rows])))
    assert sorted(team.apis) == sorted(ids)
    assert not report.scrubbed
    assert b"[removed]" not in team.saved()["apis.jsonl"]


def test_only_descriptive_columns_are_stored_and_a_choice_is_remembered(team, cli):
    team.write("s/a.csv", "api,Owner,Price per month,Entry,Cost centre\nGeo,web,5,hunter,C7\n")
    report = team.run("s")
    assert team.apis["geo"].attributes == {"owner": "web", "price per month": "5"}
    assert "--keep-column 'Cost centre'" in report.columns[1].message
    with pytest.raises(ApirecError, match="No table has the column 'Centre'"):
        team.run("s", kept=["Centre"])
    cli("import", "s", "-o", "out", "--keep-column", "cost centre", "--drop-column", "OWNER")
    team.run("s")
    assert team.apis["geo"].attributes == {"cost centre": "C7", "price per month": "5"}
    assert not leaked(team)


def test_hidden_columns_and_what_is_named_for_secrets_are_passed_over(team):
    book = openpyxl.Workbook()
    apis, logins = book.active, book.create_sheet("API keys")
    for row in ([None, None, None, "Password"], ["API", "Tier", "Team", "Plan", "Region"]):
        apis.append(row)
    apis.append(["Geo", "gold", "hunter", "hunter", "hunter"])
    apis.merge_cells("D1:E1")
    apis.column_dimensions["C"].hidden = True
    for row in (["API", "Description"], ["Geo", "hunter"]):
        logins.append(row)
    team.write("s/passwords.csv", "api,description\nGeo,hunter\n")
    book.save("s/inventory.xlsx")
    said = "\n".join(team.run("s").lines())
    assert team.apis["geo"].attributes == {"tier": "gold"}
    assert not leaked(team)
    assert all(f"'{name}'" in said for name in ("API keys", "passwords", "Team", "Plan", "Region"))
    assert "hunter" not in said
