"""What every request passes: the Host check, the token, safety headers, metrics and the log."""

import re
import secrets
import time
import traceback
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from apirec.progress import log
from apirec.server.live import LiveModel
from apirec.server.metrics import Metrics
from apirec.server.settings import Settings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, headers)


def host_name(authority: str) -> str:
    """A Host header's name, without its port or case."""
    return re.sub(r":\d*$", "", authority).lower().removesuffix(".")


class AccessMiddleware:
    """ASGI middleware around the whole application."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics, live: LiveModel) -> None:
        self._live = live
        self._app = app
        self._settings = settings
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                model = (b"apirec-model", self._live.current.version.encode())
                message["headers"] = [*message["headers"], *_HEADERS, model]
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)
        except Exception as error:  # the app has answered 500
            # Without the error's own message, which may quote the query.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
        seconds = time.perf_counter() - started
        # The route's pattern: a URL can hold what a user typed, and has endless values.
        route = getattr(scope.get("route"), "path_format", "other")
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if self._settings.access_log:
            client = (scope.get("client") or ["-"])[0]
            access = log.getChild("access")
            access.info(
                "%s %s %s %d %.1f ms", client, scope["method"], route, status, seconds * 1e3
            )

    def _refusal(self, scope: Scope) -> Response | None:
        headers, hosts, token = Headers(scope=scope), self._settings.hosts, self._settings.token
        # Otherwise a web page could point its own name at 127.0.0.1 and read the catalog.
        if hosts is not None and (host := host_name(headers.get("host", ""))) not in hosts:
            return failure(
                400,
                f"This server does not answer to the host {host[:100]!r}. "
                "Behind a proxy, start it with --allow-host NAME.",
            )
        path = scope["path"]
        if token is None or path in ("/", "/healthz") or path.startswith("/static/"):
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = secrets.compare_digest(given.strip().encode(), token.encode())
        if right and scheme.lower() == "bearer":
            return None
        message = "Send this server's token in the header 'Authorization: Bearer TOKEN'."
        return failure(401, message, {"WWW-Authenticate": "Bearer"})
