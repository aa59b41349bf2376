"""`/mcp`: the MCP tools over streamable HTTP, behind the server's own checks and queues."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from apirec.errors import ApirecError
from apirec.query import Answer
from apirec.requests import TaskRequest
from apirec.server.mcp import over_http
from apirec.server.middleware import failure, host_name
from apirec.server.pool import Pools
from apirec.server.schemas import MAX_BODY_BYTES


class McpEndpoint:
    def __init__(self, pools: Pools) -> None:
        self._pools = pools
        self.sessions = over_http(self._answer, MAX_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        origin = headers.get("origin", host).rpartition("//")[2]
        if host_name(origin) != host_name(host):  # the protocol requires this check
            await failure(403, "A page on another site may not call /mcp.")(scope, receive, send)
        else:
            await self.sessions.handle_request(scope, receive, send)

    async def _answer(self, request: TaskRequest) -> Answer:
        try:
            return await self._pools.answer(request)
        except HTTPException as error:  # the queue is full
            raise ApirecError(error.detail) from error
