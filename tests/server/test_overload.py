"""Long work and stalled clients, against a real server in this process."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest
import uvicorn

from apirec import Recommender
from apirec.query import MAX_TEXT_LENGTH
from apirec.server import connections, routes, run
from apirec.server.app import create_app
from apirec.server.settings import Settings

LONG = {"text": "maps and SMS, ".ljust(MAX_TEXT_LENGTH, "x")}
HEAD = "POST /v1/{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n"


@pytest.fixture(scope="module")
def address(odd_model):
    app = create_app(Settings(odd_model))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uvicorn.Config, "configure_logging", lambda self: None)
        server = uvicorn.Server(run._config(lambda: app, 1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.fixture
def http(address):
    base = "http://{}:{}".format(*address)
    with httpx2.Client(base_url=base, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def held(monkeypatch):
    """Long plans wait until `release` is set, and are then short. `started` lists them."""
    real, release, started = Recommender.run, threading.Event(), []

    def slow(self, request):
        if request.text == LONG["text"]:
            started.append(request.k)
            release.wait(60)
        return real(self, request.model_copy(update={"text": "maps"}))

    monkeypatch.setattr(Recommender, "run", slow)
    yield release, started
    release.set()


@pytest.fixture
def impatient(monkeypatch):
    for name in ("HEAD_SECONDS", "BODY_SECONDS", "IDLE_SECONDS", "_GRACE_SECONDS"):
        monkeypatch.setattr(connections, name, 0.15)
    monkeypatch.setattr(routes, "BODY_SECONDS", 0.01)


def test_long_work_has_a_bounded_queue_of_its_own(http, held, eventually):
    release, started = held
    with ThreadPoolExecutor(17) as clients:
        plans = [clients.submit(http.post, "/v1/plan", json=LONG) for _ in range(17)]
        eventually(lambda: any(plan.done() for plan in plans))
        for task in ("recommend", "plan"):
            assert http.post(f"/v1/{task}", json={"text": "SMS"}).json()["results"]
        assert http.post("/v1/batch", json={"queries": [{"text": "SMS"}]}).json()["answers"]
        assert len(started) == 1
        release.set()
    assert sorted(plan.result().status_code for plan in plans) == [200] * 16 + [429]


def test_long_work_is_dropped_when_its_client_leaves(address, http, held, eventually):
    release, started = held
    with ThreadPoolExecutor() as clients:
        clients.submit(http.post, "/v1/plan", json=LONG | {"k": 1})
        eventually(lambda: started)
        with socket.create_connection(address) as leaver:
            body = json.dumps(LONG | {"k": 2})
            leaver.sendall((HEAD.format("plan", len(body)) + body).encode())
            http.get("/healthz")
        eventually(lambda: 'route="/v1/plan",status="499"' in http.get("/metrics").text, 20)
        release.set()
    http.post("/v1/plan", json=LONG | {"k": 3})
    assert started == [1, 3]


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ("", b""),
        ("GET /healthz HTTP/1.1\r\nHost: loc", b""),
        (HEAD.format("plan", 99) + "{", b"408"),
        (HEAD.format("absent", 99) + "{", b"404"),
        ("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", b"200"),
    ],
    ids=["silent", "half a head", "half a body", "refused, with half a body", "idle"],
)
def test_a_stalled_connection_is_closed(address, impatient, sent, status):
    received = b""
    with socket.create_connection(address, timeout=20) as client, suppress(ConnectionError):
        client.sendall(sent.encode())
        while chunk := client.recv(9999):
            received += chunk
            client.sendall(b"\n")  # this ends Uvicorn's own time limit
    assert received[9:12] == status


def test_a_slow_answer_keeps_its_connection(http, held, impatient, monkeypatch):
    monkeypatch.setattr(routes, "BODY_SECONDS", 9)
    threading.Timer(0.8, held[0].set).start()
    assert http.post("/v1/plan", json=LONG).status_code == 200
