"""What every method implements. A method sees APIs and apps by position only."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from apirec.arrays import Arrays, Floats, Indices, Mask, largest
from apirec.catalog import Catalog
from apirec.errors import ApirecError, describe_invalid, did_you_mean, quoted
from apirec.methods.evidence import Evidence
from apirec.text.encoder import DEFAULT_ENCODER, NO_ENCODER, Encoder

type Shape = Literal["text", "uses"]

NEAR_EQUAL = 0.05
"""The share of its score that an API of quality 0 gives up to one of quality 1."""


class Settings(BaseModel):
    """A method's settings: typed fields, each with a default and a description."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @property
    def encoder_name(self) -> str | None:
        """The sentence encoder that the method is handed, if any."""
        return None

    @classmethod
    def parse(cls, values: Mapping[str, object], method: str) -> Self:
        for key in sorted(values.keys() - cls.model_fields.keys()):
            raise ApirecError(
                f"{method} has no setting {quoted(key)}.{did_you_mean(key, cls.model_fields)} "
                f"Its settings: {', '.join(cls.model_fields) or 'none'}."
            )
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise ApirecError(f"Bad setting for {method}: {describe_invalid(error)}") from error


class EncoderSettings(Settings):
    """Settings of a method that is handed a sentence encoder."""

    encoder: str = Field(
        DEFAULT_ENCODER, description="A Hugging Face name or NAME@REVISION, a folder, or none."
    )

    @property
    def encoder_name(self) -> str | None:
        return None if self.encoder.lower() == NO_ENCODER else self.encoder


@dataclass(frozen=True)
class Request:
    """A query with its names resolved."""

    text: str = ""
    uses: tuple[int, ...] = ()
    app: int | None = None
    """The catalog's app that the request stands for; `text` and `uses` include that app's."""


@dataclass(frozen=True)
class Ranking:
    apis: Indices
    scores: Floats
    """Never rising."""
    explain: Callable[[int], list[Evidence]]
    """The evidence for one ranked API. A function, since evaluation never asks for it."""
    confident: bool = True


class Method[S: Settings](ABC):
    """`fit` makes plain arrays; an instance answers from them, freshly trained or loaded.

    The arrays are read-only, and `rank` may be called from several threads at once.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    shapes: ClassVar[frozenset[Shape]]
    """The parts of a request that it reads. It answers any request with one of them."""
    calibrated: ClassVar[bool] = False
    """Whether its scores are probabilities. If not, a plan uses only their order."""
    search_space: ClassVar[Mapping[str, Sequence[object]]] = {}
    """The values that `apirec tune` tries for each setting."""
    version: ClassVar[int] = 1
    """Raise it when the arrays change their meaning: older models are then fitted again."""

    def __init__(
        self, catalog: Catalog, settings: S, arrays: Arrays, encoder: Encoder | None
    ) -> None:
        self.catalog = catalog
        self.settings = settings
        self.arrays = arrays
        self.encoder = encoder

    @classmethod
    @abstractmethod
    def fit(cls, catalog: Catalog, settings: S, seed: int, encoder: Encoder | None) -> Arrays:
        """Learn from the catalog. The same seed must give the same arrays."""

    @abstractmethod
    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        """For each request, the best k of the APIs that its mask allows."""

    @property
    def reads_text(self) -> bool:
        """Whether a request's text can change its ranking, which a plan needs."""
        return "text" in self.shapes

    @property
    def api_vectors(self) -> Floats | None:
        """The encoder's unit vector of each API's own text, if the method keeps them."""
        return None

    def best(self, scores: Floats, allowed: Mask, k: int) -> tuple[Indices, Floats]:
        """The top k of one score per API. Among near equals, higher quality comes first."""
        apis = np.flatnonzero(allowed)
        return self.best_among(apis, scores[apis], k)

    def best_among(self, apis: Indices, scores: Floats, k: int) -> tuple[Indices, Floats]:
        """Like `best`, for the scores of some APIs only."""
        if self._quality_gap is not None:
            scores = scores - self._quality_gap[apis] * (NEAR_EQUAL * np.abs(scores) + 1e-12)
        order = largest(scores, k)
        return apis[order], scores[order]

    @cached_property
    def _quality_gap(self) -> Floats | None:
        qualities = [api.quality for api in self.catalog.apis]
        if not any(quality is not None for quality in qualities):
            return None
        return np.array([0.5 if quality is None else 1 - quality for quality in qualities])
