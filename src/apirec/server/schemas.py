"""The limits of the HTTP API, and the bodies that only it has."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from apirec.query import Answer, BatchQuery, Phrases, Reference, Scope
from apirec.requests import DEFAULT_K, NOT_BOOLEAN

MAX_BODY_BYTES = 2 * 2**20
MAX_BATCH = 500
MAX_K = 100
MAX_PLAN_K = 20
MAX_NAME_LENGTH = 200


class BatchRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Checked one by one later, so that a bad query fails alone.
    queries: list[Annotated[Any, WithJsonSchema(BatchQuery.model_json_schema())]] = Field(
        max_length=MAX_BATCH
    )
    k: Annotated[int, Field(ge=1, le=MAX_K, description="How many results."), NOT_BOOLEAN] = (
        DEFAULT_K
    )


class Failure(BaseModel):
    error: str = Field(description="What is wrong, and how to mend it.")


class Batch(BaseModel):
    answers: list[Answer | Failure] = Field(description="One for each query, in order.")


class Completion(Reference):
    description: str
    alias: str | None = Field(description="The alias that matched, if the name did not.")
    deprecated: bool
    match: Literal["exact", "start", "near"] = Field(
        description="`q` is the whole name, starts it or a word of it, or only resembles it."
    )


class Completions(BaseModel):
    apis: list[Completion] = Field(description="Best first.")


class CatalogSummary(BaseModel):
    starter: bool = Field(description="Whether this is the built-in catalog.")
    method: str
    plans: bool = Field(description="Whether the method reads text, which a plan needs.")
    llm: bool = Field(description="Whether a language model reads the text of a plan.")
    apis: int
    deprecated: int = Field(description="How many of the APIs are deprecated.")
    resources: int = Field(description="How many of the APIs are resources.")
    operations: int = Field(description="How many operations the APIs have.")
    apps: int = Field(description="Apps that someone built.")
    examples: int = Field(description="Apps written to teach the model; never counted as usage.")
    filters: dict[str, dict[str, int]] = Field(
        description="The keys of `where`, their commonest values, and how many APIs have each."
    )


class FiltersRequest(Scope):
    constraints: Phrases = Field(default=[], description="As in a query.")


class FilterCounts(BaseModel):
    filters: dict[str, dict[str, int]] = Field(
        description="For each key of `where`, how many APIs each value would leave on offer."
    )


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    model: str = Field(description="Changes when a retrained model is picked up.")
    stale: bool = Field(description="The model folder is damaged, so an older model answers.")
