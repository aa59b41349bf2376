"""The Model Context Protocol server: a read-only tool for each task, over stdio or HTTP."""

import os
import textwrap
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Annotated, Any, Self

import anyio
from mcp import MCPError, stdio_server, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import AfterValidator, BaseModel, Field, model_validator

from apirec.errors import ApirecError
from apirec.query import (
    Answer,
    Constraint,
    InUse,
    Link,
    OperationsAnswer,
    Plan,
    Reference,
    Start,
    Status,
)
from apirec.recommender import Recommender
from apirec.requests import REQUESTS, TaskRequest
from apirec.scanning.report import Evidence, Problem, Scan, Use

MAX_K = 50

_FEW = 5  # every result costs an agent tokens
_DESCRIPTION_LENGTH = 240
_READ_ONLY = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_INSTRUCTIONS = (
    "Chooses Web APIs from a catalog. Use plan for an app with several needs, recommend for one "
    "need or for what goes with the APIs in use, alternatives to replace an API, and operations "
    "for the endpoints or tools that do a task. When "
    "confident is false, nothing in the catalog clearly fits: say so rather than use the results."
)


def _shorten(text: str) -> str:
    return textwrap.shorten(text[: 4 * _DESCRIPTION_LENGTH], _DESCRIPTION_LENGTH, placeholder="...")


# The fields of an answer that an agent needs. Validating a full answer drops the others.
class BriefResult(Reference):
    score: float
    reasons: list[str]
    description: Annotated[str, AfterValidator(_shorten)] = ""
    url: str = ""
    attributes: dict[str, str] = Field(default_factory=dict)
    deprecated: bool = False


class BriefAnswer(BaseModel):
    results: list[BriefResult]
    confident: bool
    message: str = ""
    ruled_out: list[Reference] = []
    in_use: list[InUse] = []
    constraints: list[Constraint] = []


class BriefOperation(BaseModel):
    id: str
    name: str
    api: str
    summary: str = ""
    links: list[Link] = []
    missing: list[str] = []


class BriefCall(BriefOperation):
    score: float
    reasons: list[str]
    description: Annotated[str, AfterValidator(_shorten)] = ""
    url: str = ""
    deprecated: bool = False
    input_schema: dict[str, Any] = {}


class BriefOperations(BaseModel):
    results: list[BriefCall]
    confident: bool
    message: str = ""
    steps: list[int] = []
    unmet: list[str] = []
    tools: list[dict[str, Any]] = []

    @model_validator(mode="after")
    def _each_schema_once(self) -> Self:
        for result in self.results if self.tools else ():
            result.input_schema = {}
        return self


class BriefNeed(BaseModel):
    text: str
    status: Status
    implied: bool = False
    pick: Reference | None = None
    alternatives: list[Reference] = []
    met_by: Reference | None = None
    message: str = ""
    start: Start | None = None
    operation: BriefOperation | None = None
    unchecked: list[str] = []


class BriefPlan(BriefAnswer):
    needs: list[BriefNeed]


class BriefUse(Use):
    evidence: Annotated[list[Evidence], AfterValidator(lambda lines: lines[:_FEW])]


class BriefScan(BaseModel):
    uses: list[BriefUse]
    description: str = ""
    languages: list[str] = []
    problems: list[Problem] = []


_SCAN = types.Tool(
    name="scan",
    description=(
        "List the APIs that a local repository uses, each with evidence by file and line. To learn "
        "what the app should add, give its description and these ids to plan as text and uses."
    ),
    input_schema={
        "type": "object",
        "properties": {"path": {"type": "string", "description": "The repository's full path."}},
        "required": ["path"],
        "additionalProperties": False,
    },
    output_schema=BriefScan.model_json_schema(),
    annotations=_READ_ONLY,
)
_BRIEF: dict[type[Answer], type[BaseModel]] = {
    Answer: BriefAnswer,
    Plan: BriefPlan,
    OperationsAnswer: BriefOperations,
}
_TOOLS = {
    kind.task: kind.limited(MAX_K, min(kind.model_fields["k"].default, _FEW)) for kind in REQUESTS
}


def create_server(open_model: Callable[[], Recommender]) -> Server[Any]:
    """Each call asks `open_model` for the model, so training never holds up the handshake."""
    opening = anyio.Lock()

    async def model() -> Recommender:
        async with opening:
            return await anyio.to_thread.run_sync(open_model)

    async def run(request: TaskRequest) -> Answer:
        return await anyio.to_thread.run_sync((await model()).run, request)

    async def scan(path: str) -> Scan:
        return await anyio.to_thread.run_sync((await model()).scan, os.path.expanduser(path))  # noqa: PTH111

    return _server(run, scan)


def over_http(
    run: Callable[[TaskRequest], Awaitable[Answer]], max_body_bytes: int
) -> StreamableHTTPSessionManager:
    """All but `scan`, over streamable HTTP. It keeps no sessions, so any worker can answer."""
    return StreamableHTTPSessionManager(
        _server(run), json_response=True, stateless=True, max_request_body_size=max_body_bytes
    )


def _server(
    run: Callable[[TaskRequest], Awaitable[Answer]],
    scan: Callable[[str], Awaitable[Scan]] | None = None,
) -> Server[Any]:
    """Only a server that its client started is given `scan`, which reads this machine's files."""
    tools = [*map(_declare, _TOOLS.values()), *([_SCAN] if scan else [])]

    async def answer(name: str, arguments: dict[str, Any]) -> BaseModel:
        if scan and name == _SCAN.name:
            path = arguments.get("path")
            if not (path and isinstance(path, str) and len(arguments) == 1):
                raise ApirecError("Give one argument: path, the repository's folder.")
            return BriefScan.model_validate((await scan(path)).model_dump())
        if (tool := _TOOLS.get(name)) is None:
            names = ", ".join(each.name for each in tools)
            message = f"No tool is called {name[:100]!r}. The tools: {names}."
            raise MCPError(types.INVALID_PARAMS, message)
        whole = await run(_parse(tool, arguments))
        return _BRIEF[tool.answer_type].model_validate(whole.model_dump())

    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            brief = await answer(params.name, params.arguments or {})
        except ApirecError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=brief.model_dump_json(exclude_defaults=True))],
            structured_content=brief.model_dump(exclude_defaults=True),
        )

    return Server(
        "apirec",
        version=version("apirec"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(open_model: Callable[[], Recommender]) -> None:
    """Answer until the client closes standard input. Stray output goes to stderr meanwhile."""

    async def run() -> None:
        server = create_server(open_model)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _declare(tool: type[TaskRequest]) -> types.Tool:
    return types.Tool(
        name=tool.task,
        description=tool.description(),
        input_schema=tool.model_json_schema(),
        output_schema=_BRIEF[tool.answer_type].model_json_schema(),
        annotations=_READ_ONLY,
    )


def _parse(tool: type[TaskRequest], arguments: dict[str, Any]) -> TaskRequest:
    try:
        return tool.parse(arguments)
    except ApirecError as error:
        known = ", ".join(tool.model_fields)
        raise ApirecError(f"{error}. The arguments: {known}.") from error
