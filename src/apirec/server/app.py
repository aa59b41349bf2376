"""The web application: the endpoints, the page, health and metrics."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp

from apirec.errors import ApirecError, LanguageModelError
from apirec.server.live import LiveModel
from apirec.server.mcp_http import McpEndpoint
from apirec.server.metrics import Metrics
from apirec.server.middleware import AccessMiddleware, failure
from apirec.server.page import add_page
from apirec.server.pool import Pools
from apirec.server.routes import add_routes
from apirec.server.schemas import Health
from apirec.server.settings import Settings


def create_app(settings: Settings) -> ASGIApp:
    metrics = Metrics()
    live = LiveModel(settings, metrics)

    pools = Pools(live)
    mcp = McpEndpoint(pools)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with live.following():
            async with mcp.sessions.run():
                yield

    app = FastAPI(
        title="apirec",
        summary="Which Web APIs should this app use?",
        version=version("apirec"),
        servers=[{"url": "."}],  # relative, so it holds under a proxy's path prefix
        redirect_slashes=False,  # a redirect would lose that prefix
        docs_url=None,  # these two pages load scripts from elsewhere
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it can record queries
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    for kind in (ApirecError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    add_routes(app, live, pools, metrics)
    app.router.routes.append(Route("/mcp", mcp, methods=["POST"], name="mcp"))

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", openapi_extra={"security": []})
    async def health() -> Health:
        """Answers once a model is loaded. It needs no token."""
        return Health(model=live.current.version, stale=live.stale)

    @app.get("/metrics", include_in_schema=False)
    def prometheus() -> Response:
        return Response(metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    add_page(app)
    if settings.token:
        document = app.openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"token": []}]
    return AccessMiddleware(app, settings, metrics, live)


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case LanguageModelError():
            return failure(502, str(error))
        case ApirecError():
            return failure(422, str(error))
        case HTTPException():
            return failure(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            fault = error.errors()[0]
            return failure(422, f"parameter {fault['loc'][-1]!r}: {fault['msg']}")
        case _:
            return failure(500, "apirec has a fault. The server's log says where.")
