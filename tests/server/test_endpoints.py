import json
import mimetypes
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from apirec.server.app import create_app
from apirec.server.schemas import MAX_BATCH, MAX_BODY_BYTES, MAX_K
from apirec.server.settings import Settings

TEXT = "A gym app with card payments and SMS reminders"


@pytest.mark.parametrize(
    ("verb", "body", "arguments"),
    [
        (
            "recommend",
            {"text": TEXT, "uses": ["nexmo"], "exclude": ["Adyen"], "k": 4},
            [TEXT, "--uses", "nexmo", "--exclude", "Adyen", "-k", 4],
        ),
        ("plan", {"text": TEXT}, [TEXT]),
        ("alternatives", {"api": "Twilio", "exclude": ["Plivo"]}, ["Twilio", "--exclude", "Plivo"]),
    ],
)
def test_answers_equal_the_commands(server, cli, odd_model, verb, body, arguments):
    printed = json.loads(cli(verb, *arguments, "--model", odd_model, "--json").stdout)
    assert printed["results"]
    assert server.http.post(f"/v1/{verb}", json=body).json() == printed


def test_a_bad_query_in_a_batch_fails_alone(server):
    queries = [{"text": TEXT, "expect": {"a": 1}}, {"uses": ["Strpe"]}, 7, {"app": "app-1"}]
    answers = server.http.post("/v1/batch", json={"queries": queries, "k": 2}).json()["answers"]
    assert answers[0] == server.http.post("/v1/recommend", json={"text": TEXT, "k": 2}).json()
    assert "Did you mean 'Stripe'" in answers[1]["error"]
    assert list(answers[2]) == ["error"]
    assert len(answers[3]["results"]) == 2


def test_the_largest_batch_and_k_are_answered(server):
    body = {"queries": [{"uses": ["stripe"], "where": {"tag": "sms"}}] * MAX_BATCH, "k": MAX_K}
    answers = server.http.post("/v1/batch", json=body).json()["answers"]
    assert [len(answer["results"]) for answer in answers] == [4] * MAX_BATCH


@pytest.mark.parametrize(
    ("name", "found"),
    [("NEXMO", "vonage"), ("Google Maps", "google-maps"), ("team/billing v2?#%",) * 2],
)
def test_look_up(server, name, found):
    for safe in ("", "/"):
        assert server.http.get(f"/v1/apis/{quote(name, safe=safe)}").json()["id"] == found


@pytest.mark.parametrize(("name", "hint"), [("Strpe", "'Stripe'"), ("Twin", "'twin-b'")])
def test_look_up_of_an_unknown_or_ambiguous_name(server, name, hint):
    reply = server.http.get(f"/v1/apis/{name}")
    assert reply.status_code == 404
    assert hint in reply.json()["error"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("map", ["mapbox", "google-maps"]),
        ("GOOGLE  m", ["google-maps"]),
        ("nex", ["vonage"]),
        ("twi", ["twilio", "twin-a", "twin-b", "aviary"]),
        ("stirpe", ["stripe"]),
        ("zzzz", []),
        ("?!", []),
    ],
)
def test_completion(server, typed, found):
    apis = server.http.get("/v1/apis", params={"q": typed}).json()["apis"]
    assert [api["id"] for api in apis] == found
    assert not apis or apis[0]["alias"] == ("Nexmo" if typed == "nex" else None)


@pytest.mark.parametrize(
    ("typed", "match"),
    [("nexmo", "exact"), ("Stripe", "exact"), ("maps", "start"), ("Google Map Kit", "near")],
)
def test_a_completion_says_how_it_matched(server, typed, match):
    assert server.http.get("/v1/apis", params={"q": typed}).json()["apis"][0]["match"] == match


@pytest.mark.parametrize(
    "scope",
    [
        {},
        {"include_resources": True, "include_deprecated": True},
        {"where": {"auth": ["api-key"]}, "exclude": ["Plivo"]},
        {"constraints": ["no key"]},
    ],
)
def test_filter_counts_are_the_numbers_of_results(server, scope):
    counts = server.http.post("/v1/filters", json=scope).json()["filters"]
    assert ("stars" in counts["tag"]) == ("include_resources" in scope)
    assert "SMS" not in counts["tag"]
    for key, values in counts.items():
        for value, count in values.items():
            query = scope | {"text": "any", "k": 99, "where": scope.get("where", {}) | {key: value}}
            assert len(server.http.post("/v1/recommend", json=query).json()["results"]) == count


def test_static_files_have_their_own_media_types(odd_model, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    http = TestClient(create_app(Settings(odd_model)))
    reply = http.get("/static/app.js")
    assert reply.headers["content-type"] == "text/javascript; charset=utf-8"
    again = http.get("/static/app.js", headers={"If-None-Match": reply.headers["etag"]})
    assert again.status_code == 304


def test_the_summary_counts_examples_apart_and_lists_filters(server):
    summary = server.http.get("/v1/catalog").json()
    counts = [summary[name] for name in ("apis", "operations", "apps", "examples")]
    assert counts == [22, 16, 120, 1]
    assert summary["filters"]["auth"] == {"api-key": 13, "none": 1}


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("recommend", {}, "Nothing to go on"),
        ("recommend", {"txt": "maps"}, "'txt'"),
        ("recommend", {"text": "x" * 100_001}, "100000"),
        ("recommend", {"uses": ["stripe"] * 501}, "500"),
        ("recommend", {"text": "maps", "where": {"colour": ["red"]}}, "'colour'"),
        *[("recommend", {"text": "maps", "k": k}, "'k'") for k in (0, MAX_K + 1, True, 10**30)],
        ("plan", {"text": "maps", "k": 21}, "'k'"),
        ("alternatives", {}, "'api'"),
        ("batch", {"queries": [{}] * (MAX_BATCH + 1)}, str(MAX_BATCH)),
        ("recommend", b"", "Invalid JSON"),
        ("recommend", b'{"text": "\\ud800"}', "Invalid JSON"),
        ("recommend", b'{"text": "\xff"}', "Invalid JSON"),
        ("recommend", b'{"text": "maps", "k": NaN}', "'k'"),
        pytest.param("batch", b'{"queries": ' + b"[" * 100_000, "recursion", id="nested"),
        pytest.param("recommend", b'{"k": ' + b"9" * 5000 + b"}", "out of range", id="digits"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(server, path, body, named):
    content = body if isinstance(body, bytes) else json.dumps(body)
    reply = server.http.post(f"/v1/{path}", content=content)
    assert reply.status_code == 422
    assert named in reply.json()["error"]
    assert len(reply.content) < 500


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(MAX_BODY_BYTES, 200), (MAX_BODY_BYTES + 1, 413)])
def test_the_body_limit(server, chunked, size, status):
    body = b'\xef\xbb\xbf{"text": "maps"}'.ljust(size)
    content = iter([body[:1000], body[1000:]]) if chunked else body
    reply = server.http.post("/v1/recommend", content=content)
    assert reply.status_code == status
    assert ("error" in reply.json()) == (status != 200)


@pytest.mark.parametrize(
    "path", ["/docs", "/redoc", "/v1/plan/", "/static/%00", "/static/%2e%2e/app.py", "/v1/apis/%ff"]
)
def test_other_paths_are_not_found(server, path):
    reply = server.http.get(path)
    assert (reply.status_code, list(reply.json())) == (404, ["error"])


@given(st.text(st.characters() | st.sampled_from("\0\ud800\u202e ,"), max_size=30))
def test_any_text_is_answered_or_refused(server, text):
    for path, body in [
        ("recommend", {"text": text}),
        ("plan", {"text": f"maps, {text} and SMS"}),
        ("alternatives", {"api": "stripe", "where": {"tag": text}}),
        ("batch", {"queries": [{"uses": [text]}, {"app": text}, {text: text}]}),
    ]:
        assert server.http.post(f"/v1/{path}", content=json.dumps(body)).status_code in (200, 422)
    typed = quote(text, errors="surrogatepass")
    assert server.http.get(f"/v1/apis?q={typed}").status_code == 200


def test_schemathesis_finds_no_fault(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--url", server.url, "--checks", f"{checks},response_schema_conformance"),
            *("--seed", "1", "--max-examples", "15", "--generation-database", "none"),
            *("--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"Tested: {len(server.http.get('/openapi.json').json()['paths'])}" in done.stdout
