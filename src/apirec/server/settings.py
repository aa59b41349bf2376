"""How one server is set up. Every worker gets a copy."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    model: Path | None = None
    """The model folder to follow. None stands for the starter model."""
    starter: bool = False
    encoder: str | None = None
    token: str | None = field(default=None, repr=False)
    hosts: frozenset[str] | None = None
    """The names that a Host header may hold, or None for any."""
    access_log: bool = False
    llm: tuple[str, str] | None = field(default=None, repr=False)
    """The name and address of the language model that reads the text of a plan."""
