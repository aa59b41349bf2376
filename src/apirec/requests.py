"""The one declaration of each request.

The library's methods, the commands, the HTTP endpoints and the MCP tools are all made from these
classes. A field added here appears in all four, with its description. The first paragraph of a
class's docstring is its summary.
"""

import inspect
from inspect import Parameter
from typing import Annotated, Any, ClassVar, Self, get_type_hints

from pydantic import BeforeValidator, ConfigDict, Field, create_model
from pydantic.fields import FieldInfo

from apirec.query import (
    MAX_TEXT_LENGTH,
    Answer,
    Metavar,
    Names,
    OperationsAnswer,
    Phrases,
    Plan,
    Query,
    Scope,
    ToolFormat,
)

DEFAULT_K = 10
DEFAULT_ALTERNATIVES = 3


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


NOT_BOOLEAN = BeforeValidator(_not_boolean)
K = Annotated[int, Field(ge=1, description="How many results."), NOT_BOOLEAN, Metavar("N")]


class TaskRequest(Scope):
    """Everything that one task is asked."""

    task: ClassVar[str]
    """The name of its method, command, endpoint and tool."""
    answer_type: ClassVar[type[Answer]] = Answer

    @classmethod
    def description(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "")

    @classmethod
    def parameters(cls) -> dict[str, FieldInfo]:
        """The fields in a function's order: those given by position first, the filters last."""
        fields = cls.model_fields
        order = sorted(fields, key=lambda n: (fields[n].kw_only is None, n in Scope.model_fields))
        return {name: fields[name] for name in order}

    @classmethod
    def signature(cls) -> inspect.Signature:
        """The signature of a method that takes the fields."""
        types = get_type_hints(cls)
        parameters = [Parameter("self", Parameter.POSITIONAL_ONLY)]
        for name, field in cls.parameters().items():
            kind = (
                Parameter.KEYWORD_ONLY if field.kw_only is None else Parameter.POSITIONAL_OR_KEYWORD
            )
            default = Parameter.empty if field.is_required() else field.default
            parameters.append(Parameter(name, kind, default=default, annotation=types[name]))
        return inspect.Signature(parameters, return_annotation=cls.answer_type)

    @classmethod
    def limited(cls, max_k: int, default_k: int | None = None) -> type[Self]:
        """The same request with an upper limit on `k`, for an interface that others share."""
        k = cls.model_fields["k"]
        limit = Field(le=max_k, description=k.description)
        annotation: Any = Annotated[int, limit, *k.metadata]
        field = (annotation, k.default if default_k is None else default_k)
        return create_model(cls.__name__, __base__=cls, __doc__=cls.__doc__, k=field)


class RecommendRequest(Query, TaskRequest):
    """Rank APIs for a description, for the APIs in use, or for both.

    Each result has reasons. APIs that the text rules out ("without Stripe") are left out.
    """

    task = "recommend"
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "send SMS reminders for bookings", "k": 5}]}
    )

    k: K = DEFAULT_K


class PlanRequest(Query, TaskRequest):
    """Pick one API for each need of an app.

    If you can list the needs yourself, give `needs` and `constraints`: that is more reliable than
    having them read from `text`. A need is picked, with alternatives; met by an API in use; or
    unmet by the catalog. The answer's results hold the details of the picks.
    """

    task = "plan"
    answer_type = Plan
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "A shop with card payments and SMS reminders"}]}
    )

    needs: Annotated[Phrases, Metavar("NEED", "--need")] = Field(
        default=[],
        description='Each need in a few words, such as "card payments". The text is then not read.',
    )
    k: Annotated[
        int,
        Field(ge=0, description="How many alternatives for each need."),
        NOT_BOOLEAN,
        Metavar("N"),
    ] = DEFAULT_ALTERNATIVES


class AlternativesRequest(TaskRequest):
    """List the APIs that can be used in place of one, such as Vonage for Twilio."""

    task = "alternatives"
    model_config = ConfigDict(json_schema_extra={"examples": [{"api": "Twilio"}]})

    api: str = Field(kw_only=False, description="The id, name or alias of the API to replace.")
    uses: Annotated[Names, Metavar("API")] = Field(
        default=[], description="APIs in use. A substitute among them comes first, and says so."
    )
    k: K = DEFAULT_K


class OperationsRequest(TaskRequest):
    """Find the calls that a task needs: endpoints or tools, in order, with their look-ups.

    Each call has its input schema, where its inputs come from, and the required ones that are
    left to you. Nothing is called.
    """

    task = "operations"
    answer_type = OperationsAnswer
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "send an SMS", "k": 5}]})

    text: str = Field(
        default="",
        kw_only=False,
        max_length=MAX_TEXT_LENGTH,
        description="What to do, or an operation's name.",
    )
    api: Annotated[Names, Metavar("API")] = Field(
        default=[], description="Look only in these APIs: ids, names or aliases."
    )
    k: K = DEFAULT_K
    format: Annotated[ToolFormat | None, Metavar("SDK")] = Field(
        default=None, description="Give tool definitions for this SDK: openai, anthropic or mcp."
    )


REQUESTS: tuple[type[TaskRequest], ...] = (
    RecommendRequest,
    PlanRequest,
    AlternativesRequest,
    OperationsRequest,
)
