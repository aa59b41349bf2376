"""The settings of `hybrid`."""

from pydantic import Field, field_validator

from apirec.methods.base import EncoderSettings
from apirec.methods.hybrid.features import GROUPS


class HybridSettings(EncoderSettings):
    candidates: int = Field(48, ge=1, le=500, description="How many APIs the ranker weighs.")
    practice_apps: int = Field(
        4000, ge=0, description="How many apps the ranker learns from; 0 keeps the shared weights."
    )
    without: tuple[str, ...] = Field(
        (), description=f"Signals to switch off, for ablation: any of {', '.join(GROUPS)}."
    )

    @field_validator("without", mode="before")
    @classmethod
    def _known_groups(cls, given: object) -> object:
        groups = given.replace(",", " ").split() if isinstance(given, str) else given
        if isinstance(groups, list | tuple) and any(str(name) not in GROUPS for name in groups):
            raise ValueError(f"must be any of {', '.join(GROUPS)}")
        return groups
