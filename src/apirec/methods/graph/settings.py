"""The settings that the six graph methods share."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field, field_validator

from apirec.methods.base import Settings

# Each method's defaults for these are what benchmarks/graph_settings.py found.
Size = Annotated[int, Field(ge=2, le=1024, description="The length of an embedding.")]
Rate = Annotated[float, Field(gt=0, le=10, description="Adam's learning rate.")]
L2 = Annotated[
    float, Field(ge=0, le=1e6, description="Lambda of eq. 12, whose loss is a sum over the links.")
]
Negatives = Annotated[
    int, Field(ge=1, le=64, description="Unused APIs drawn for each link in each epoch.")
]
Layers = Annotated[int, Field(ge=1, le=16, description="How many links a message travels.")]
NodeDropout = Annotated[
    float, Field(ge=0, lt=1, description="The share of nodes that send nothing in a step.")
]
MessageDropout = Annotated[
    float, Field(ge=0, lt=1, description="The share of each layer's entries zeroed in a step.")
]

SEARCH: Mapping[str, Sequence[object]] = {
    "size": (32, 64, 128),
    "rate": (0.01, 0.03, 0.1),
    "l2": (0.01, 0.03, 0.1, 0.3, 1.0),
    "negatives": (1, 4),
}
DROPOUT_SEARCH = {**SEARCH, "node_dropout": (0.0, 0.1, 0.3), "message_dropout": (0.0, 0.1, 0.3)}


class GraphSettings(Settings):
    size: Size
    rate: Rate
    l2: L2
    negatives: Negatives
    batch_size: int = Field(0, ge=0, description="Links in one step of Adam; 0 takes them all.")
    epochs: int = Field(300, ge=1, description="The most passes over the links.")
    patience: int = Field(60, ge=1, description="Stop after this many epochs without a gain.")
    validation: float = Field(
        0.1, ge=0, le=0.5, description="The share of links that finds when to stop; 0 never stops."
    )
    device: str = Field("cpu", description="Where to train: cpu, cuda or cuda:N.")

    @field_validator("device")
    @classmethod
    def _known_device(cls, name: str) -> str:
        if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name.lower()):
            raise ValueError("must be cpu, cuda or cuda:N")
        return name.lower()


class PropagationSettings(GraphSettings):
    node_dropout: NodeDropout
    message_dropout: MessageDropout


class LayerSettings(PropagationSettings):
    layers: Layers
