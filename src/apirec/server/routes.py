"""The endpoints under /v1. Each reads a body, calls the model on a thread, and sends its answer."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, Any

import fastapi
from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from apirec.details import ApiDetails
from apirec.errors import ApirecError, describe_invalid
from apirec.query import Answer, BatchQuery, Query
from apirec.requests import REQUESTS, PlanRequest, TaskRequest
from apirec.server import schemas
from apirec.server.connections import BODY_SECONDS
from apirec.server.live import LiveModel, Served
from apirec.server.metrics import Metrics
from apirec.server.pool import Pools


def add_routes(app: FastAPI, live: LiveModel, pools: Pools, metrics: Metrics) -> None:
    def counted(answer: Answer) -> Answer:
        if not answer.confident:
            metrics.unconfident.inc()
        return answer

    def add_task(kind: type[TaskRequest]) -> None:
        async def endpoint(request: Request) -> Response:
            body = await _read(request, kind)
            pool = pools.choose(body)
            work = pool.answer(body)
            answer = await (work if pool is pools.short else _unless_abandoned(request, work))
            return _json(counted(answer))

        documented = _documented(kind.answer_type, kind)
        app.post(f"/v1/{kind.task}", name=kind.task, description=kind.description(), **documented)(
            endpoint
        )

    for kind in REQUESTS:
        add_task(kind.limited(schemas.MAX_PLAN_K if kind is PlanRequest else schemas.MAX_K))

    @app.post("/v1/batch", **_documented(schemas.Batch, schemas.BatchRequest))
    async def batch(request: Request) -> Response:
        """Answer many queries. A bad query gets an error in its place; the rest are answered."""
        body = await _read(request, schemas.BatchRequest)

        def answer(served: Served) -> str:
            answers = served.model.answer_all(map(_query_or_error, body.queries), body.k)
            # One by one, since writing them in one call would hold Python's lock throughout.
            written = ",".join(
                (
                    counted(each) if isinstance(each, Answer) else schemas.Failure(error=str(each))
                ).model_dump_json()
                for each in answers
            )
            return f'{{"answers":[{written}]}}'

        content = await _unless_abandoned(request, pools.batches.run(answer))
        return Response(content, media_type="application/json")

    @app.get("/v1/apis", **_documented(schemas.Completions))
    async def complete(
        q: Annotated[str, fastapi.Query(max_length=schemas.MAX_NAME_LENGTH)] = "",
        k: Annotated[int, fastapi.Query(ge=1, le=schemas.MAX_K)] = 10,
    ) -> Response:
        """Complete the start of a name or alias. With no `q`, list the most used APIs."""
        found = await pools.short.run(lambda served: served.directory.complete(q, k))
        return _json(schemas.Completions(apis=found))

    @app.get("/v1/apis/{api:path}", **_documented(ApiDetails))
    async def look_up(api: str) -> Response:
        """One API, by id, name, alias or package. An unknown or ambiguous name gets 404."""
        try:
            return _json(await pools.short.run(lambda served: served.model.show(api)))
        except ApirecError as error:
            raise HTTPException(404, str(error)) from error

    @app.post("/v1/filters", **_documented(schemas.FilterCounts, schemas.FiltersRequest))
    async def filters(request: Request) -> Response:
        """How many APIs each filter value would leave on offer, beside the filters given."""
        body = await _read(request, schemas.FiltersRequest)
        counts = await pools.short.run(lambda served: served.directory.filter_counts(body))
        return _json(schemas.FilterCounts(filters=counts))

    @app.get("/v1/catalog", **_documented(schemas.CatalogSummary))
    async def catalog() -> Response:
        """The catalog's size, and what a query can filter on."""
        return _json(live.current.directory.summary)


def _json(body: BaseModel) -> Response:
    return Response(body.model_dump_json(), media_type="application/json")


def _documented(response: type[BaseModel], body: type[BaseModel] | None = None) -> dict[str, Any]:
    refused = {"model": schemas.Failure, "description": "The request is refused."}
    route: dict[str, Any] = {"response_model": response, "responses": {"4XX": refused}}
    if body:
        content = {"application/json": {"schema": body.model_json_schema()}}
        route["openapi_extra"] = {"requestBody": {"required": True, "content": content}}
    return route


async def _read[Body: BaseModel](request: Request, kind: type[Body]) -> Body:
    """The body, parsed as the command parses a query, so both refuse the same things alike.

    Unlike FastAPI's own parser, pydantic's bounds nesting and refuses lone surrogates.
    """
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, f"The body did not arrive in {BODY_SECONDS:g} seconds.") from error
    try:
        return kind.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise ApirecError(describe_invalid(error)) from error


async def _unless_abandoned[T](request: Request, work: Awaitable[T]) -> T:
    """The work's result. If the client leaves first, work that has not started is dropped."""
    task, left = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, left], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise HTTPException(499, "The client left.")
        return task.result()
    finally:
        task.cancel()
        left.cancel()


def _check_size(size: int) -> None:
    if size > schemas.MAX_BODY_BYTES:
        raise HTTPException(413, f"The body may hold up to {schemas.MAX_BODY_BYTES >> 20} MiB.")


def _query_or_error(fields: Any) -> Query | ApirecError:
    try:
        return BatchQuery.parse(fields)
    except ApirecError as error:
        return error
