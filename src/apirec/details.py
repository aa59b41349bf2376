"""All that is known of one API, the same in every interface."""

from pydantic import Field

from apirec.query import Reference, Start

MAX_APPS = 100


class AppReference(Reference):
    example: bool = Field(description="Written to teach the model, so not real usage.")


class ApiDetails(Reference):
    """An API's record, how to start with it, and who uses it."""

    description: str
    url: str
    tags: list[str]
    aliases: list[str]
    operations: list[str]
    attributes: dict[str, str]
    quality: float | None
    deprecated: bool
    resource: bool
    start: Start
    usage: int = Field(description="How many apps use it. Examples are not counted.")
    used_by: list[AppReference] = Field(
        description=f"Up to {MAX_APPS} of the apps that use it, with the examples last."
    )
    substitutes: list[Reference] = Field(description="If it is deprecated, what can replace it.")
