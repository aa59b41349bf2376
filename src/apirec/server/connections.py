"""Time limits on connections. Uvicorn alone keeps a silent or half-sent one for ever."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_SECONDS = 10.0
"""For a request's line and headers, from the connection's start or the request's first byte."""
BODY_SECONDS = 30.0
IDLE_SECONDS = 75
"""Between requests. It is longer than proxies keep an idle connection."""

_GRACE_SECONDS = 1.0  # lets an endpoint answer 408 first


class TimedProtocol(HttpToolsProtocol):
    """HTTP/1.1 that drops a connection once it has waited too long for the client."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(HEAD_SECONDS)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._allow(HEAD_SECONDS)

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._allow(BODY_SECONDS + _GRACE_SECONDS)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if not self.cycle.more_body:
            self._allow(IDLE_SECONDS + _GRACE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def _allow(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._expire)

    def _expire(self) -> None:
        cycle = self.cycle
        answering = self.pipeline or (cycle and not cycle.more_body and not cycle.response_complete)
        if answering and not self.flow.write_paused:
            self._allow(BODY_SECONDS)
        else:
            self.transport.abort()  # close() would wait for a client that does not read
