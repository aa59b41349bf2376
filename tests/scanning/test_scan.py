"""What is evidence and what is not, and what a scan never touches."""

import json
import os
import sys

import pytest

from apirec import Api, ApirecError, Catalog, Recommender
from apirec.catalog.integration import Integration, malformed_fields
from apirec.scanning.report import MAX_EVIDENCE
from apirec.scanning.scanner import Scanner

CALL = 'get("https://api.stripe.com/v1/charges")'


@pytest.mark.parametrize(
    ("path", "content", "api"),
    [
        (".env.example", "NEXT_PUBLIC_POSTHOG_KEY=", "posthog"),
        ("env.sample", "export FOURSQUARE_KEY=x", "foursquare"),
        (".env.dist", "AZURE_OPENAI_API_KEY=", "azure-openai"),
        ("compose.yaml", "environment: [TWILIO_AUTH_TOKEN]", "twilio"),
        ("k8s/app.yaml", "- name: SENTRY_DSN", "sentry"),
        ("Dockerfile.prod", "ENV SENDGRID_API_KEY=", "sendgrid"),
        ("main.go", 'key := os.Getenv("MAPBOX_TOKEN")', "mapbox"),
        ("appsettings.json", '{"SendGrid": {"ApiKey": ""}} // note', "sendgrid"),
        ("appsettings.json", '{/* mail */ "SendGrid": {"ApiKey": ""}}', "sendgrid"),
        ("compose.yml", "GOOGLE__CLIENT_ID: x", "google-sign-in"),
        ("application.yml", "app: {stripe: {secret-key: x}}", "stripe"),
        ("application.properties", "twilio.accountSid=x", "twilio"),
        ("a.py", f"tag = '#1'; {CALL}  # why", "stripe"),
        ("a.ts", f"const glob = '/*'; {CALL} // */", "stripe"),
        ("a.js", "fetch(`https://${dc}.api.mailchimp.com/3.0`)", "mailchimp"),
        ("a.rb", '"https://sqs.#{region}.amazonaws.com"', "amazon-sqs"),
        ("a.swift", 'components.host = "api.themoviedb.org"', "tmdb"),
        ("a.php", "get('https://maps.googleapis.com/maps/api/place/x');", "google-places"),
        ("a.html", "<p>Don't</p><script src=//js.stripe.com/v3></script>", "stripe"),
        ("a.ts", "import { getAuth } from 'firebase/auth'", "firebase-authentication"),
        ("src/main/java/com/example/docs/A.java", CALL, "stripe"),
        ("apps/web/app/docs/route.ts", CALL, "stripe"),
        ("form.html", '<input placeholder="https://hooks.slack.com/services/...">', "slack"),
        ("public/js/pay.js", f"/* Payments */ {CALL} // 1.2.3", "stripe"),
        ("scripts/sync.py", CALL, "stripe"),
        ("buildSrc/src/main/kotlin/Libs.kt", 'val PAY = "com.stripe:stripe-android:1"', "stripe"),
    ],
)
def test_evidence(found, path, content, api):
    assert found({path: f"\n\n{content}\n"}) == {api: 3}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("README.md", CALL),
        ("docs/conf.py", CALL),
        ("examples/a.py", CALL),
        ("a.py", f"# {CALL}"),
        ("a.py", f'def f():\n    """See\n    {CALL}\n    """'),
        ("a.ex", f'@moduledoc """\n{CALL}\n"""'),
        ("a.ts", f"/*\n * {CALL}\n */\nf() // {CALL}"),
        ("a.html", f'<!-- {CALL} --><a href="https://api.stripe.com">Stripe</a>'),
        ("a.js", '"https://stripe.com/docs"; "https://github.com/a/b"; "https://discord.com/x"'),
        ("a.js", '"https://api.stripe.com.example.org"; "https://notapi.stripe.com"'),
        ("a.js", '"https://slack.com/apidocs"; "https://example.org/api.stripe.com/"'),
        ("tests/a.py", CALL),
        ("Shop.UnitTests/A.cs", CALL),
        ("pay_test.go", CALL),
        ("pay.spec.ts", CALL),
        ("src/PayTest.java", CALL),
        ("vendor/a.go", CALL),
        ("node_modules/a/package.json", '{"dependencies": {"stripe": "1"}}'),
        ("static/a.min.js", CALL),
        ("public/js/slider.js", f"/**\n * Slider v2.1.0\n */ {CALL}"),
        ("Gemfile", "gem 'fastlane'\ngem 'aws-sdk-s3'"),
        ("static/a.js", f"/*! a library */ {CALL}"),
        (".github/workflows/ci.yml", "env: {SLACK_WEBHOOK_URL: x}"),
        (".gitlab-ci.yml", "script: curl https://api.github.com"),
        ("scripts/release.sh", "curl https://api.github.com"),
        ("requirements-dev.txt", "stripe"),
        ("requirements.txt", "Django_ImageKit\nmypy-boto3-sqs"),
        ("app.ini.j2", ";url = https://api.github.com/user"),
        ("openapi.yaml", "openapi: 3.0.0\nservers: [{url: 'https://api.stripe.com'}]"),
        (".env.example", "# STRIPE_SECRET_KEY=\nTWITTER_URL=\nSQUARE_SIZE=\nAWS_REGION="),
        (".env.example", "PINSTRIPE_KEY=\nHEALTHCHECKS_TOKEN_TTL="),
        ("go.mod", "require github.com/segmentio/kafka-go v0.4.0"),
        ("package.json", '{"dependencies": {"@shopify/flash-list": "1", "@vercel/og": "1"}}'),
    ],
)
def test_not_evidence(found, path, content):
    assert found({path: content}) == {}


def test_a_variable_is_read_apart_from_the_line_before(scanner, repository):
    root = repository({".env.example": "PASSWORD=HUNTER2\nSENTRY_DSN=x\nSTRIPE_SECRET_KEY="})
    names = [use.evidence[0].name for use in scanner.scan(root).uses]
    assert names == ["SENTRY_DSN", "STRIPE_SECRET_KEY"]


def test_a_setting_that_another_api_in_use_needs_is_not_evidence(found):
    files = {".env.example": "GOOGLE_CLIENT_ID="}
    assert found(files).keys() == {"google-sign-in"}
    files["a.py"] = "get('https://gmail.googleapis.com/gmail/v1')"
    assert found(files).keys() == {"gmail"}
    files["b.py"] = "get('https://openidconnect.googleapis.com/v1/userinfo')"
    assert found(files).keys() == {"gmail", "google-sign-in"}


def test_a_shell_script_is_tooling_unless_it_is_the_product(found):
    files = {"notify.sh": "curl https://api.github.com/repos"}
    assert found(files) == {"github": 1}
    assert found(files | {"go.mod": "module a"}) == {}


def test_a_documentation_site_is_not_the_product_unless_it_is_all(found):
    assert found({"site/docusaurus.config.js": CALL}) == {}
    assert found({"docusaurus.config.js": CALL}) == {"stripe": 1}


def test_a_frameworks_default_settings_are_not_evidence(found):
    settings = "PUSHER_APP_ID=\nMAPBOX_TOKEN="
    assert found({".env.example": settings}) == {"pusher": 1, "mapbox": 2}
    assert found({".env.example": settings, "artisan": ""}) == {"mapbox": 2}


@pytest.mark.parametrize("title", ["# Chatwoot", '<h1 align="center">chatwoot</h1>\n\n## Help'])
def test_an_open_source_service_does_not_use_itself(found, title):
    files = {".env.example": "CHATWOOT_INBOX_TOKEN=\nSTRIPE_SECRET_KEY="}
    assert found(files | {"README.md": title}) == {"stripe": 2}
    assert found(files | {"README.md": "# Chatwoot bot"}) == {"chatwoot": 1, "stripe": 2}
    assert found(files | {"README.md": "# Stripe"}) == {"chatwoot": 1, "stripe": 2}


def test_ignore_files_apply_as_in_git(scanner, repository):
    files = dict.fromkeys(["a.py", "gen/a.py", "web/a.py", "web/b.py", "web/keep.py"], CALL)
    files |= {
        ".gitignore": "gen/\n/a.py\nkeep.py\n.env*\n!\n" + "*a" * 40 + "b",
        "a" * 99 + ".py": "",
    }
    files |= {"web/.gitignore": "!keep.py", "web/.apirecignore": "b.py"}
    files |= {".env.example": "STRIPE_KEY="}
    [use] = scanner.scan(repository(files)).uses
    assert [each.file for each in use.evidence] == ["web/a.py", "web/keep.py", ".env.example"]


def test_no_link_is_followed_no_real_settings_are_opened_and_nothing_runs(scanner, repository):
    outside = repository({"a.py": CALL, "ignore": "*"})
    private = [".env", ".env.local", ".env.production", "prod.env", "config/secrets.yml", ".env.py"]
    root = repository(dict.fromkeys(private, "TWILIO_AUTH_TOKEN: x"))
    (root / "setup.py").write_text(f"open({str(root / 'ran')!r}, 'w')")
    (root / "Gemfile").write_text("gem 'plaid'")
    for name, target in [("a.py", "a.py"), ("lib", ""), (".gitignore", "ignore")]:
        (root / name).symlink_to(outside / target)
    (root / ".env.example").symlink_to(root / ".env")
    os.mkfifo(root / "pipe.py")
    opened = []
    sys.addaudithook(
        lambda event, args: event == "open" and str(root) in str(args[0]) and opened.append(args[0])
    )
    assert [use.id for use in scanner.scan(root).uses] == ["plaid"]
    assert opened == [f"{root}/Gemfile", f"{root}/setup.py"]
    assert not (root / "ran").exists()


def test_no_value_is_in_the_report(scanner, repository):
    files = {
        ".env.example": "STRIPE_KEY=hunter2\nDSN=https://hunter2@hunter2.ingest.sentry.io/1",
        "a.py": "post('https://hooks.slack.com/services/hunter2?token=hunter2')",
        "README.md": "A shop that sells hats. The admin password: hunter2",
    }
    scan = scanner.scan(repository(files))
    assert [use.id for use in scan.uses] == ["sentry", "slack", "stripe"]
    assert "hunter2" not in scan.model_dump_json()


def test_evidence_is_bounded_and_an_odd_file_name_is_still_json(scanner, repository):
    root = repository({f"{number}\udcff.py": CALL for number in range(MAX_EVIDENCE + 5)})
    [use] = json.loads(scanner.scan(root).model_dump_json())["uses"]
    assert len(use["evidence"]) == MAX_EVIDENCE


@pytest.mark.parametrize(
    ("code", "apis"),
    [
        ('"https://gw.acme.io/orders/7"', ["orders"]),
        ('"https://gw.acme.io:8443/orders/returns"', ["returns"]),
        ('"https://gw.acme.io/orders-old"', []),
        ('"https://gw.acme.io"', []),
        ('GW = "https://gw.acme.io"\nget(f"{GW}/orders/{id}")', ["orders"]),
        ('get(f"{GW}/orders/{id}")', []),
        ('"http://stock:8080/items"', ["stock"]),
        ('"stock"; "http://stockist"', []),
    ],
)
def test_the_longest_path_decides_on_a_gateway(repository, code, apis):
    hosts = {"orders": "gw.acme.io/orders", "returns": "gw.acme.io/orders/returns"}
    own = Scanner([Api(id=k, hosts=[v]) for k, v in (hosts | {"stock": "stock"}).items()])
    assert [use.id for use in own.scan(repository({"a.py": code})).uses] == apis


def test_the_description_is_the_readmes_prose_and_features(scanner, repository):
    readme = (
        "# Shop\n[![CI](https://a.io/b.svg)](https://a.io)\n\nA **shop** for [hats](https://h.io), "
        "with reviews.\n```sh\nmake\n```\n## Install\nRun the installer on your server.\n"
        "## Features\n- card payments\n"
    )
    described = scanner.scan(repository({"README.md": readme, "web/README.md": "a b c d e"}))
    assert described.description == "A shop for hats, with reviews.\n- card payments"


@pytest.mark.parametrize(
    ("readme", "description"),
    [
        ("# A\n> [!NOTE]\n> It is not kept up.\n\nSells hats to all.", "Sells hats to all."),
        ("# A\n· · · · ·\n## Mission\nSells `hats` to all.", "Sells hats to all."),
        ("### A ![build](b.svg)\nSells hats to all.", "Sells hats to all."),
        ("# A\n## Getting started\nRun the server and open it.", ""),
        ("# A\n一套电商系统，包括前台商城。", "一套电商系统，包括前台商城。"),  # noqa: RUF001
    ],
)
def test_notices_and_instructions_are_no_description(scanner, repository, readme, description):
    assert scanner.scan(repository({"README.md": readme})).description == description


def test_a_path_that_is_no_folder_is_an_error(scanner, tmp_path):
    with pytest.raises(ApirecError, match="does not exist"):
        scanner.scan(tmp_path / "absent")


def test_each_fact_of_the_starter_is_well_formed_and_leads_to_its_api(starter_catalog):
    for index, api in enumerate(starter_catalog.apis):
        assert not malformed_fields(api), api.id
        for ecosystem, _, name in (p.partition(":") for p in Integration.of(api).packages):
            if "*" not in ecosystem + name and ecosystem[0] != "!":
                assert index in starter_catalog.packages.find(ecosystem, name), name
    assert starter_catalog.apis[starter_catalog.find_api("posthog-js")].id == "posthog"


@pytest.fixture(scope="module")
def small(catalog, tmp_path_factory):
    facts = {
        "dark-sky": {"hosts": ["api.darksky.net"], "attributes": {"successor": "meteo"}},
        "stripe": {"sdks": ["pypi:stripe"]},
        "twilio": {"sdks": ["npm:twilio", "pypi:twilio"]},
    }
    apis = [Api(**api.model_dump() | facts.get(api.id, {})) for api in catalog.apis]
    folder = tmp_path_factory.mktemp("model")
    Recommender.train(Catalog(apis, catalog.apps), "keyword").save(folder)
    return folder


def test_a_deprecated_api_is_flagged_and_can_fail_a_job(cli, repository, small):
    root = repository({"a.py": "get('https://api.darksky.net/forecast')"})
    report = json.loads(cli("scan", root, "--model", small, "--json").stdout)
    assert report == Recommender.load(small).scan(root).model_dump()
    assert report["uses"][0]["substitutes"][0]["id"] == "meteo"
    failed = cli("scan", root, "--model", small, "--fail-on-deprecated", status=1)
    assert "deprecated: use Meteo" in failed.stdout and "a.py:1" in failed.stdout


def test_the_command_needs_no_model_and_prints_no_control_character(cli, repository, tmp_path):
    root, cache = repository({"\x1b[2J.py": CALL, "package.json": "{"}), tmp_path / "cache"
    done = cli("scan", root, "--fail-on-deprecated", env={"APIREC_CACHE": str(cache)})
    assert done.stdout == "Stripe\n     [2J.py:1  host api.stripe.com\n"
    assert "package.json, line 1: not valid JSON" in done.stderr
    assert not cache.exists()


def test_a_repository_stands_for_its_description_and_its_apis(cli, repository, small):
    text = "A gym app with card payments and SMS text messages"
    root = repository({"README.md": f"# Gym\n\n{text}", "requirements.txt": "stripe"})
    answer = json.loads(cli("recommend", "--repo", root, "--model", small, "--json").stdout)
    assert answer == Recommender.load(small).recommend(text, uses=["stripe"]).model_dump()
    printed = cli("plan", "--repo", root, "--model", small).stdout
    assert "met by Stripe" in printed and "pip install twilio" in printed and "npm" not in printed
    shown = cli("show", "twilio", "--repo", root, "--model", small).stdout
    assert "pip install twilio" in shown and "npm" not in shown
    assert "no README" in cli("plan", "--repo", repository({}), "--model", small, status=2).stderr
