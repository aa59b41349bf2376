import os
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from apirec import Api, App, Catalog, Recommender

MARKUP = '<img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'
ODD_APIS = [
    Api(
        id="team/billing v2?#%",
        name="Ledger",
        description="Bookkeeping journal entries",
        tags=["SMS"],
    ),
    Api(id="twin-a", name="Twin", description="Horoscopes", url="https://example.com/twin"),
    Api(id="twin-b", name="Twin", description="Horoscopes", tags=["stars"], resource=True),
    Api(
        id="markup",
        name=f"Quokka {MARKUP}",
        description=f"Quokka sightings {MARKUP} {'w' * 300}",
        url=" JaVa\tscript:window.ran = 1",
        tags=[MARKUP],
        attributes={"constructor": MARKUP},
    ),
]


def _eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@dataclass
class Server:
    url: str
    http: httpx2.Client
    process: subprocess.Popen
    log: Path

    def metric(self, series):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(series))


@contextmanager
def _running(folder, *arguments, env=None):
    log = folder / "server.log"
    command = [sys.executable, "-m", "apirec", "serve", "--port", "0", *map(str, arguments)]
    inherited = {name: value for name, value in os.environ.items() if name != "APIREC_TOKEN"}
    with log.open("w") as stream:
        process = subprocess.Popen(
            command, stdout=stream, stderr=stream, env=inherited | (env or {})
        )

    def announced():
        assert process.poll() is None, log.read_text()
        return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

    try:
        url = _eventually(announced, 300)[0]
        with httpx2.Client(base_url=url, timeout=120, trust_env=False) as http:
            yield Server(url, http, process, log)
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in log.read_text()
    assert "A request failed" not in log.read_text()


@pytest.fixture(scope="session")
def eventually():
    return _eventually


@pytest.fixture
def serve(tmp_path_factory):
    """Start the real command on a free port, until the test ends."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(
            _running(tmp_path_factory.mktemp("server"), *arguments, **options)
        )


@pytest.fixture(scope="session")
def odd_model(catalog, tmp_path_factory):
    """The folder of a model whose catalog also has awkward ids, names and links."""
    example = App(
        id="zoo",
        name=MARKUP,
        description="Quokka sightings",
        apis=["markup", "deepl"],
        example=True,
    )
    folder = tmp_path_factory.mktemp("odd")
    Recommender.train(Catalog([*catalog.apis, *ODD_APIS], [*catalog.apps, example])).save(folder)
    return folder


@pytest.fixture(scope="session")
def server(odd_model, tmp_path_factory):
    options = ["--model", odd_model, "--allow-host", "Apis.Example.com", "--access-log"]
    with _running(tmp_path_factory.mktemp("server"), *options) as running:
        yield running


@pytest.fixture(scope="session")
def token():
    return "a-token-for-these-tests"


@pytest.fixture(scope="session")
def locked(odd_model, token, tmp_path_factory):
    """A server on all addresses. Tests reach it on 127.0.0.1 alone."""
    folder = tmp_path_factory.mktemp("locked")
    (folder / "token").write_text(f"{token}\r\n", encoding="utf-8-sig")
    options = ["--model", odd_model, "--host", "0.0.0.0", "--token-file", folder / "token"]
    with _running(folder, *options) as running:
        yield running


@pytest.fixture
def proxy(locked):
    """The URL of a reverse proxy that offers `locked` under a path prefix, and nothing else."""
    prefix = "/tools/apirec"

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(f"{prefix}/"):
                self.send_error(404)
                return
            reply = locked.http.request(
                self.command,
                self.path.removeprefix(prefix),
                headers={**self.headers, "Host": "portal.example.com"},
                content=self.rfile.read(int(self.headers.get("Content-Length", 0))),
            )
            self.send_response_only(reply.status_code)
            for header in reply.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply.content)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as forwarder:
        threading.Thread(target=forwarder.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{forwarder.server_port}{prefix}/"
        forwarder.shutdown()
