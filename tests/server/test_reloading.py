"""Following the model folder, with one worker and with several."""

import shutil
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil
import pytest

from apirec import Api, Catalog, Recommender
from apirec.server.live import LiveModel
from apirec.server.metrics import Metrics
from apirec.server.settings import Settings


def train(folder, name):
    apis = [Api(id=name, description="Send SMS"), Api(id="other", description="Draw maps")]
    Recommender.train(Catalog(apis), "keyword").save(folder)
    return folder


def best(server, connection="keep-alive"):
    reply = server.http.post(
        "/v1/recommend", json={"text": "SMS"}, headers={"Connection": connection}
    )
    return reply.raise_for_status().json()["results"][0]["id"]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_retrained_model_is_picked_up_under_load(serve, tmp_path, eventually, workers):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    folder = train(tmp_path / "model", "old")
    server = serve("--model", folder, "--workers", workers, env={"TMPDIR": str(scratch)})
    eventually(lambda: server.log.read_text().count("Serving the model") == workers)
    stop = threading.Event()

    def ask():
        seen = []
        while not stop.wait(0.01):
            seen.append(best(server, "close"))  # new connections reach every worker
        return seen

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(ask) for _ in range(4)]
        try:
            eventually(lambda: server.metric('apirec_requests_total{route="/v1/recommend"') > 20)
            train(folder, "new")
            eventually(lambda: server.metric('apirec_model_reloads_total{outcome="ok"}') == workers)
        finally:
            stop.set()
        seen = [name for client in clients for name in client.result()] + [best(server)]
    assert (seen[0], seen[-1]) == ("old", "new")
    answered = 'apirec_requests_total{route="/v1/recommend",status="200"}'
    eventually(lambda: server.metric(answered) == len(seen), 10)

    (folder / "manifest.json").write_text("{")
    eventually(lambda: server.metric('apirec_model_reloads_total{outcome="failed"}') == workers)
    assert best(server) == "new"
    assert server.http.get("/healthz").json()["stale"]
    assert "damaged" in server.log.read_text()

    children = psutil.Process(server.process.pid).children()
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    eventually(lambda: all(_gone(child) for child in children), 10)
    assert not list(scratch.glob("apirec-*"))
    with pytest.raises(httpx2.TransportError):
        best(server)


def _gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("damage", ["cut short", "missing", "no folder"])
def test_a_damaged_model_is_passed_over_until_it_is_whole(tmp_path, damage):
    folder, whole = train(tmp_path / "model", "old"), train(tmp_path / "whole", "new")
    live = LiveModel(Settings(folder), Metrics())
    shutil.copytree(whole, folder, dirs_exist_ok=True)
    part = folder / next(whole.glob("data-*/apis.jsonl")).relative_to(whole)
    match damage:
        case "cut short":
            part.write_bytes(part.read_bytes()[:-9])
        case "missing":
            part.unlink()
        case "no folder":
            shutil.rmtree(folder)
    live.refresh()
    assert (live.stale, live.current.model.recommend("SMS").results[0].id) == (True, "old")
    shutil.copytree(whole, folder, dirs_exist_ok=True)
    live.refresh()
    assert (live.stale, live.current.model.recommend("SMS").results[0].id) == (False, "new")


def test_a_replaced_model_is_let_go(model, tmp_path, eventually):
    model.save(tmp_path)
    live = LiveModel(Settings(tmp_path), Metrics())
    old = [weakref.ref(part) for part in (live.current.model.method, live.current.model.catalog)]
    with live.following():
        train(tmp_path, "new")
        eventually(lambda: not any(part() for part in old), 30)
    assert live.current.model.recommend("SMS").results[0].id == "new"


def test_a_model_of_format_1_is_served(serve):
    server = serve("--model", Path(__file__).parents[1] / "released/format-1/model")
    answer = server.http.post("/v1/recommend", json={"text": "send SMS reminders"}).json()
    assert answer["results"][0]["id"] == "twilio"
