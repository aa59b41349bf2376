"""Who may use the server, and what it tells its log."""

import json
import socket

import httpx2
import pytest
from starlette.testclient import TestClient

from apirec.engine import Engine
from apirec.progress import log
from apirec.server.app import create_app
from apirec.server.schemas import MAX_BODY_BYTES
from apirec.server.settings import Settings

QUERY = {"text": "send SMS"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "[::1]:80", "apis.example.com:443"])
def test_own_host_names_are_answered(server, host):
    assert server.http.get("/v1/catalog", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.example", "localhost:1@a.example"])
@pytest.mark.parametrize("path", ["/", "/healthz", "/v1/catalog"])
def test_other_host_names_are_refused_on_loopback(server, host, path):
    reply = server.http.get(path, headers={"Host": host, "X-Forwarded-Host": "localhost"})
    assert reply.status_code == 400
    assert "--allow-host" in reply.json()["error"]


def test_everything_but_the_page_and_health_needs_the_token(locked, token):
    right = {"Authorization": f"bearer {token}"}
    document = locked.http.get("/openapi.json", headers=right).json()
    assert document["security"] == [{"token": []}]
    routes = [(method, path) for path, item in document["paths"].items() for method in item]
    routes += [("get", "/metrics"), ("get", "/openapi.json")]
    routes.remove(("get", "/healthz"))
    for wrong in (b"", b"Bearer", b"Bearer \xe9", f"Bearer {token}x", f"Basic {token}", token):
        for method, path in routes:
            reply = locked.http.request(method, path, headers={"Authorization": wrong})
            assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    for path in ("/", "/static/app.js", "/healthz"):
        assert locked.http.get(path).status_code == locked.http.head(path).status_code == 200
    assert locked.http.get("/static/%2e%2e/v1/catalog").status_code == 404
    assert locked.http.post("/v1/recommend", json=QUERY, headers=right).status_code == 200


def test_the_openapi_document_holds_under_a_proxys_prefix(proxy, token):
    with httpx2.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:
        reply = http.get(f"{proxy}openapi.json")
        base = reply.url.join(reply.json()["servers"][0]["url"])
        assert http.post(f"{base}v1/recommend", json=QUERY).json()["results"]
        largest = json.dumps(QUERY).ljust(MAX_BODY_BYTES)
        assert http.post(f"{base}v1/recommend", content=largest).json()["results"]
        assert http.get(f"{base}v1/apis/team%2Fbilling%20v2%3F%23%25").json()["name"] == "Ledger"


@pytest.mark.parametrize(
    ("arguments", "env", "named"),
    [
        (["--host", "0.0.0.0"], {}, "APIREC_TOKEN"),
        ([], {"APIREC_TOKEN": " "}, "APIREC_TOKEN must hold one token"),
        (["--token-file", "absent"], {}, "absent"),
        (["--allow-host", "https://apis.example.com"], {}, "takes a name"),
        (["--model", "absent", "--workers", "2"], {}, "absent does not exist"),
    ],
)
def test_a_bad_start_names_the_fix(cli, arguments, env, named):
    assert named in cli("serve", "--port", 0, *arguments, env=env, status=2, timeout=120).stderr


def test_a_busy_port_names_the_fix(cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = cli("serve", "--port", busy.getsockname()[1], status=2, timeout=120)
    assert "another --port" in done.stderr


def test_what_users_type_is_in_no_log_or_metric(server, locked, token, eventually):
    for each in (server, locked):
        headers = {"Authorization": f"Bearer {token}"}
        each.http.post("/v1/plan", json={"text": "wombat"}, headers=headers)
        each.http.post("/v1/recommend", json={"uses": ["wombat"]}, headers=headers)
        for path in ("/v1/apis?q=wombat", "/wombat", "/v1/apis/wombat"):
            each.http.get(path, headers=headers)
        told = each.http.get("/metrics", headers=headers).text + each.log.read_text()
        assert 'route="/v1/apis/{api}",status="404"' in told
        assert "wombat" not in told and token not in told
    eventually(lambda: "127.0.0.1 GET /v1/apis/{api} 404" in server.log.read_text())
    assert "GET" not in locked.log.read_text()


def test_a_fault_is_logged_without_the_query(odd_model, monkeypatch, caplog):
    http = TestClient(create_app(Settings(odd_model)))
    monkeypatch.setattr(Engine, "resolve", lambda self, query: {}[query.text])
    monkeypatch.setattr(log, "propagate", True)
    reply = http.post("/v1/recommend", json={"text": "wombat"})
    assert (reply.status_code, list(reply.json())) == (500, ["error"])
    assert "KeyError" in caplog.text
    assert "wombat" not in caplog.text + reply.text
