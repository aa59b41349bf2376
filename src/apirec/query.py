"""Queries and answers, the same in every interface."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from apirec.errors import ApirecError, describe_invalid
from apirec.nulls import without_nulls

MAX_TEXT_LENGTH = 100_000
MAX_NAMES = 500
MAX_FILTERS = 50
MAX_NEEDS = 100
MAX_PHRASE_LENGTH = 500


@dataclass(frozen=True)
class Metavar:
    """Marks a field with the placeholder that a command's help shows for its value."""

    name: str
    flag: str = ""
    """The option, where it is not the field's name."""


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else [] if value is None else value


Names = Annotated[list[str], BeforeValidator(_listed), Field(max_length=MAX_NAMES)]
Phrases = Annotated[
    list[Annotated[str, Field(max_length=MAX_PHRASE_LENGTH, pattern=r"\S")]],
    BeforeValidator(_listed),
    Field(max_length=MAX_NEEDS),
]
ToolFormat = Literal["openai", "anthropic", "mcp"]
Status = Literal["picked", "met", "unmet"]


class Scope(BaseModel):
    """Which APIs may be offered."""

    model_config = ConfigDict(extra="forbid")

    exclude: Annotated[Names, Metavar("API")] = Field(default=[], description="APIs to leave out.")
    where: Annotated[dict[str, Names], Metavar("KEY=VALUE")] = Field(
        default={},
        max_length=MAX_FILTERS,
        description="Filters on tag or an attribute, such as auth. An API must pass every key, "
        "with any of its values.",
    )
    include_deprecated: bool = Field(default=False, description="Also offer deprecated APIs.")
    include_resources: bool = Field(
        default=False, description="Also offer resources, such as databases."
    )

    _null_is_absent = model_validator(mode="before")(without_nulls)

    @classmethod
    def parse(cls, fields: bytes | dict[str, Any]) -> Self:
        """A query from a JSON line or a dict, or an `ApirecError` that names the bad field."""
        try:
            if isinstance(fields, bytes):
                return cls.model_validate_json(fields)
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ApirecError(describe_invalid(error)) from error


class Query(Scope):
    """What an app is, what it already uses, and which APIs may be offered."""

    # `kw_only=False` marks a field that functions and commands take by position.
    text: str = Field(
        default="", kw_only=False, max_length=MAX_TEXT_LENGTH, description="What the app does."
    )
    uses: Annotated[Names, Metavar("API")] = Field(
        default=[], description="Ids, names or aliases of the APIs that it already uses."
    )
    app: Annotated[str | None, Metavar("ID")] = Field(
        default=None, description="An app in the catalog: its text and its APIs."
    )
    constraints: Annotated[Phrases, Metavar("TEXT", "--constraint")] = Field(
        default=[],
        description='What an API must satisfy, such as "no key" or "EU data residency". In a plan, '
        '"NEED: TEXT" holds for one need.',
    )


class LabelledQuery(Query):
    """A query with its right answer, for evaluation."""

    expect: Names = Field(default=[], description="The APIs that a right answer holds.")


class BatchQuery(Query):
    """One query of a batch."""

    expect: Any = Field(default=None, description="Ignored, so that labelled queries can be sent.")


class BatchPlanQuery(BatchQuery):
    """One query of a batch of plans."""

    needs: Phrases = []


class Reference(BaseModel):
    """An API or app in the catalog."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str


class Connection(BaseModel):
    """A path behind a result: `app` uses the result, and also each of the query's APIs in `via`."""

    model_config = ConfigDict(frozen=True)  # answers share them

    app: Reference
    example: bool = False
    via: list[Reference] = Field(default=[], description="In a plan, other picks count too.")
    similar: bool = Field(default=False, description="The app's text resembles the query's.")


class Sdk(BaseModel):
    """A client library that the catalog records as the provider's own."""

    language: str
    ecosystem: str = Field(description="The package's registry, such as npm or pypi.")
    package: str
    install: str = Field(description="The command that adds it; empty where there is none.")


class Start(BaseModel):
    """How to make a first call to an API. What the catalog does not record is empty."""

    docs: str = Field(default="", description="The address of its documentation.")
    sdks: list[Sdk] = []
    variables: list[str] = Field(default=[], description="The environment variables to set.")


class Result(Reference):
    """A ranked API, with the reasons for its place."""

    score: float
    reasons: list[str]
    description: str = ""
    url: str = ""
    tags: list[str] = []
    attributes: dict[str, str] = {}
    deprecated: bool = False
    paths: list[Connection] = []


class Link(BaseModel):
    """An output of one operation that fits an input of another."""

    input: str
    output: str = Field(description="Such as `results[].id`. Empty if its schema does not say.")
    api: str
    operation: str = Field(description="The id of the operation with that output.")
    text: str = Field(description="All of this, for a person.")


class OperationResult(Result):
    """A ranked operation. `name` is its name as a tool; `url` and `attributes` are its API's."""

    api: str = Field(description="The id of its API.")
    api_name: str
    summary: str = ""
    input_schema: dict[str, Any] = {}
    output_schema: dict[str, Any] = {}
    links: list[Link] = Field(default=[], description="The inputs that other results supply.")
    missing: list[str] = Field(default=[], description="Required inputs that no link supplies.")


class InUse(Reference):
    """An API that the app already uses."""

    deprecated: bool = False
    successor: Reference | None = Field(default=None, description="What to move to, if deprecated.")
    can_replace: list[Reference] = Field(
        default=[], description="The APIs that the text wants replaced, and that this one can."
    )


class Constraint(BaseModel):
    """Something that an API must satisfy, from the text or from `constraints`."""

    text: str
    need: str | None = Field(default=None, description="The need that it is limited to.")
    applied: bool = Field(description="False when the catalog lacks the fact: it is not checked.")
    where: dict[str, list[str]] = Field(default={}, description="The filter that was applied.")


class Answer(BaseModel):
    """Ranked APIs, and whether they can be relied on."""

    results: list[Result] = Field(description="Best first.")
    confident: bool = Field(description="False when nothing in the catalog fits the query.")
    message: str = Field(default="", description="Why the answer is not confident, for a person.")
    ruled_out: list[Reference] = Field(default=[], description="APIs that the text rules out.")
    in_use: list[InUse] = Field(default=[], description="From `uses`, `app` and the text.")
    constraints: list[Constraint] = []


class OperationsAnswer(Answer):
    """The calls that a task needs."""

    results: list[OperationResult] = Field(  # type: ignore[assignment]
        description="Best first: the calls that the task asks for, their look-ups, then others."
    )
    steps: list[int] = Field(
        default=[], description="The places in `results` of the calls to make, in that order."
    )
    unmet: list[str] = Field(default=[], description="Parts of the task that no operation does.")
    tools: list[dict[str, Any]] = Field(
        default=[], description="With `format`, the definition of each result."
    )


class Need(BaseModel):
    """One thing that an app must do, and what does it."""

    text: str = Field(description="The need, in the words of the description.")
    status: Status = Field(
        description="picked: add `pick`. met: `met_by` is in use and does it. unmet: nothing fits."
    )
    implied: bool = Field(default=False, description="Not asked for, but usual in such an app.")
    pick: Result | None = None
    alternatives: list[Result] = Field(default=[], description="What could stand in for the pick.")
    met_by: Reference | None = None
    message: str = Field(default="", description="Why it is unmet, for a person.")
    operation: OperationResult | None = Field(
        default=None, description="The call for this need. Its links lead to other needs' calls."
    )
    unchecked: list[str] = Field(
        default=[], description="The constraints that the catalog cannot confirm for the pick."
    )
    start: Start | None = Field(default=None, description="How to start with the pick.")


class Plan(Answer):
    """One API for each need. `results` holds the picks."""

    needs: list[Need] = Field(description="In the order of the description.")
