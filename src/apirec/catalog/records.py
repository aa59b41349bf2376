"""The two kinds of record in a catalog."""

import datetime
import re
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from apirec.nulls import without_nulls

ENRICHED = "apirec enrich"
"""The source of an example app that a language model wrote for one API."""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _iso_date(value: object) -> object:
    if isinstance(value, datetime.datetime):
        return value.date()
    if isinstance(value, datetime.date) or value is None:
        return value
    if value == "":
        return None
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value):
        return datetime.datetime.fromisoformat(value).date()
    raise ValueError("must be an ISO date, such as 2024-03-31")


class Record(BaseModel):
    """What APIs and apps share. Fields of the user's own are kept, and otherwise ignored."""

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)

    id: Annotated[str, AfterValidator(_not_blank)]
    name: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()

    _null_is_absent = model_validator(mode="before")(without_nulls)

    @model_validator(mode="after")
    def _refuse_misspelt_fields(self) -> Self:
        for field in self.__pydantic_extra__ or ():
            meant = _field_like(type(self), field)
            if meant and meant not in self.model_fields_set:
                raise ValueError(f"unknown field {field!r}. Did you mean {meant!r}?")
        return self

    @property
    def title(self) -> str:
        return self.name or self.id


@cache
def _field_like(kind: type[Record], field: str) -> str | None:
    close = get_close_matches(field.strip().lower(), kind.model_fields, 1, cutoff=0.85)
    return close[0] if close else None


class Api(Record):
    url: str = ""
    aliases: tuple[str, ...] = ()
    operations: tuple[str, ...] = ()
    deprecated: bool = False
    resource: bool = False
    """Infrastructure, such as another team's database: evidence, returned only on request."""
    quality: float | None = Field(default=None, ge=0, le=1)
    attributes: dict[str, str] = Field(default_factory=dict)

    @property
    def text(self) -> str:
        return ". ".join(filter(None, [self.title, self.description, ", ".join(self.tags)]))


class App(Record):
    apis: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    created: Annotated[datetime.date | None, BeforeValidator(_iso_date)] = None
    example: bool = False
    """Written to teach the model rather than built by someone, so never counted as usage."""

    @property
    def called_operations(self) -> list[tuple[str, str]]:
        """The API and id of each operation in its field `calls`, if that has this shape."""
        calls = (self.model_extra or {}).get("calls")  # a user's own field may have the name
        by_api = calls.items() if isinstance(calls, dict) else ()
        return [(api, str(id_)) for api, ids in by_api if isinstance(ids, list) for id_ in ids]

    @property
    def text(self) -> str:
        return ". ".join(filter(None, [self.name, self.description]))
