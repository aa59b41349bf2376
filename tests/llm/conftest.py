import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from apirec import LanguageModel


class Endpoint(ThreadingHTTPServer):
    """A chat endpoint on loopback. It gives its `replies` in turn, and then repeats the last.

    A reply is the message's content, a tuple of status, body and headers, or a function from the
    request's body to either.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.received = [], []

    def handle_error(self, *_):
        pass  # a client may hang up early

    def sent(self):
        """The text of every request so far."""
        return [request["body"]["messages"][1]["content"] for request in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append({"path": self.path, "headers": self.headers, "body": body})
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(body) if callable(reply) else reply
        if not isinstance(reply, tuple):
            content = json.dumps(reply) if isinstance(reply, dict) else reply
            reply = (200, json.dumps({"choices": [{"message": {"content": content}}]}), {})
        status, text, headers = reply
        self.send_response(status)
        for header in {"Content-Length": len(text.encode()), **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.delenv("APIREC_LLM_KEY", raising=False)
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def llm(endpoint):
    return LanguageModel("small", endpoint.url)
