import socket
import threading

import pytest
from pydantic import BaseModel

from apirec import ApirecError, LanguageModel
from apirec.llm import client

KEY = "made-up-key-for-tests"
GOOD = '{"colour": "red"}'


class Reply(BaseModel):
    colour: str


def ask(llm):
    return llm.ask("Name its colour.", "A tomato", Reply).colour


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(client.time, "sleep", seconds.append)
    return seconds


@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/chat/completions", "/chat/completions"),
        ("/openai/small?api-version=1", "/openai/small/chat/completions?api-version=1"),
    ],
)
def test_an_address_as_people_type_it(endpoint, given, called):
    endpoint.replies = [GOOD]
    assert ask(LanguageModel("small", endpoint.url.removesuffix("/v1") + given)) == "red"
    (request,) = endpoint.received
    assert (request["path"], request["body"]["model"]) == (called, "small")


@pytest.mark.parametrize(
    ("url", "hint"),
    [
        ("localhost:11434", "must look like http://"),
        ("http://localhost:port", "must look like http://"),
        ("http://me:hunter2@localhost/v1", "APIREC_LLM_KEY"),
    ],
)
def test_a_bad_address_is_refused(url, hint):
    with pytest.raises(ApirecError, match=hint) as caught:
        LanguageModel("small", url)
    assert "hunter2" not in str(caught.value)


def test_only_its_own_key_is_sent_and_it_is_never_shown(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-service")
    endpoint.replies = [GOOD, (401, f"Incorrect key {KEY}", {})]
    ask(LanguageModel("small", endpoint.url))
    monkeypatch.setenv("APIREC_LLM_KEY", f"{KEY}\n")
    llm = LanguageModel("small", f"{endpoint.url}?key=in-the-query")
    with pytest.raises(ApirecError, match=r"401.*Incorrect key.*APIREC_LLM_KEY") as caught:
        ask(llm)
    sent = [request["headers"]["Authorization"] for request in endpoint.received]
    assert sent == [None, f"Bearer {KEY}"]
    assert not any(secret in f"{caught.value} {llm!r}" for secret in (KEY, "in-the-query"))


def test_a_local_model_is_not_reached_through_a_proxy(endpoint, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", endpoint.url.removesuffix("/v1"))
    endpoint.replies = [GOOD]
    ask(LanguageModel("small", endpoint.url))
    assert endpoint.received[0]["path"].startswith("/")  # a proxy is sent the whole URL


@pytest.mark.parametrize(
    "reply",
    [f"```json\n{GOOD}\n```", f"Sure! {GOOD} Anything else?", f"<think>{{hm}}</think>\n{GOOD}"],
)
def test_json_is_found_in_a_wordy_reply(endpoint, llm, reply):
    endpoint.replies = [reply]
    assert ask(llm) == "red"
    assert len(endpoint.received) == 1


@pytest.mark.parametrize("bad", ["red", '{"colour": ["red"]}', '{"colour": "re', None])
def test_an_invalid_reply_is_corrected_once_and_then_an_error(endpoint, llm, bad):
    endpoint.replies = [bad, GOOD, bad]
    assert ask(llm) == "red"
    assert "not valid" in endpoint.received[1]["body"]["messages"][-1]["content"]
    with pytest.raises(ApirecError, match="twice gave a reply that is not valid"):
        ask(llm)
    assert len(endpoint.received) == 4


def test_rate_limits_are_waited_out(endpoint, llm, waits):
    endpoint.replies = [(429, "", {"Retry-After": "7"}), (503, "", {}), (429, "", {}), GOOD]
    assert ask(llm) == "red"
    assert waits[0] == 7
    assert 2 <= waits[1] < waits[2] <= 5


@pytest.mark.parametrize(("headers", "requests"), [({}, 7), ({"Retry-After": "86400"}, 1)])
def test_a_lasting_rate_limit_is_an_error(endpoint, llm, waits, headers, requests):
    endpoint.replies = [(429, "Quota used up", headers)]
    with pytest.raises(ApirecError, match=r"429.*Quota used up"):
        ask(llm)
    assert len(endpoint.received) == len(waits) + 1 == requests


def test_an_option_that_the_endpoint_refuses_is_left_out_from_then_on(endpoint, llm):
    def choosy(body):
        refused = sorted(body.keys() & {"max_tokens", "response_format"})
        return (400, f"Unsupported parameter: '{refused[0]}'", {}) if refused else GOOD

    endpoint.replies = [choosy]
    assert ask(llm) == ask(llm) == "red"
    assert len(endpoint.received) == 4
    assert endpoint.received[-1]["body"].keys() == {"model", "messages", "temperature"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((404, "no such model", {}), "404.*no such model.*Check the model's name"),
        ((400, "The text is too long", {}), "400.*too long"),
        ((307, "", {"Location": "/elsewhere"}), "status 307"),
        ((200, "<html>Welcome</html>", {}), "OpenAI-compatible"),
        ((200, " " * 2**21, {}), "more than 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_and_not_retried(endpoint, llm, reply, message):
    endpoint.replies = [reply]
    with pytest.raises(ApirecError, match=message):
        ask(llm)
    assert len(endpoint.received) == 1


def test_a_server_that_is_down_or_silent_is_an_error(endpoint):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ApirecError, match="cannot be reached"):
            ask(LanguageModel("small", f"http://127.0.0.1:{unused.getsockname()[1]}"))
    over = threading.Event()
    endpoint.replies = [lambda _: over.wait(60) and GOOD]
    with pytest.raises(ApirecError, match=r"did not answer in 0\.3 seconds"):
        ask(LanguageModel("small", endpoint.url, timeout=0.3))
    over.set()
