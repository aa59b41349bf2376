import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from apirec import Api, App, Catalog, Recommender
from apirec.catalog.operations import Operation

expect.set_options(timeout=30_000)

MARKUP = '<img src="x" onerror="window.ran = 1"><script>window.ran = 1</script>'
ODD_APIS = [
    Api(
        id="team/billing v2?#%",
        name="Ledger",
        description="Bookkeeping journal entries",
        tags=["SMS"],
    ),
    Api(
        id="aviary",
        name="Ornithologically Birdwatch",
        description="Songbird habitats. " * 30,
        aliases=["Twilio Birds"],
        docs="https://example.com/birds",
        sdks=["pypi:birdwatch"],
        variables=["BIRDWATCH_KEY"],
        operations=[f"count flock {n}" for n in range(14)],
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
    Api(
        id="films",
        name="Films",
        description="Movies and their cast",
        operations=["Search for movies", "Get the cast of a movie"],
    ),
]


def _object(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


FILMS = [
    Operation(
        id="GET /movies",
        summary="Search for movies",
        input_schema=_object(title={"type": "string", "description": MARKUP}),
        output_schema=_object(results={"type": "array", "items": _object(id={"type": "string"})}),
    ),
    Operation(
        id="GET /movies/{movie_id}/cast",
        summary="Get the cast of a movie",
        input_schema=_object(movie_id={"type": "string"}),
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
    odd = Catalog([*catalog.apis, *ODD_APIS], [*catalog.apps, example], {"films": FILMS})
    Recommender.train(odd).save(folder)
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
    """Two workers on all addresses. Tests reach it on 127.0.0.1 alone."""
    folder = tmp_path_factory.mktemp("locked")
    (folder / "token").write_text(f"{token}\r\n", encoding="utf-8-sig")
    options = ["--model", odd_model, "--host", "0.0.0.0", "--token-file", folder / "token"]
    with _running(folder, *options, "--workers", 2) as running:
        yield running


@pytest.fixture(scope="session")
def proxy(locked, tmp_path_factory):
    """The URL of `locked` behind nginx, set up as docs/server.md says."""
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx:
        pytest.skip("needs nginx")
    manual = (Path(__file__).parents[2] / "docs/server.md").read_text("utf-8")
    location = re.search(r"^location .*?^}", manual, re.M | re.S)[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("nginx")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
            server {{
                listen 127.0.0.1:{port};
                {location.replace("http://127.0.0.1:8000", locked.url)}
            }}
        }}""")
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            _eventually(lambda: process.poll() is not None or (folder / "nginx.pid").exists())
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}/apirec/"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        # No name resolves, so the browser reaches nothing but the tests' own servers.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=found, args=[offline, "--disable-gpu"])


@pytest.fixture(scope="session")
def download():
    def text_of(page, kind):
        with page.expect_download() as started:
            page.get_by_role("button", name=f"Download {kind}").click()
        return started.value.path().read_text("utf-8")

    return text_of


@pytest.fixture
def visit(browser):
    """Open a page, and fail on a script error, a broken policy or a request to elsewhere."""
    faults, contexts = [], []

    def open_page(url, state=None, prepare=None, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        home = url.partition("#")[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "Security" in note.text and faults.append(note.text))
        page.on(
            "request",
            lambda sent: sent.url.removeprefix("blob:").startswith(home) or faults.append(sent.url),
        )
        if prepare:
            prepare(page)
        reply = page.goto(f"{url}#{urlencode(state, doseq=True)}" if state else url)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
