"""What a scan finds, the same in every interface."""

from typing import Literal

from pydantic import BaseModel, Field

from apirec.query import Reference

MAX_EVIDENCE = 20
MAX_PROBLEMS = 100

type Kind = Literal["package", "symbol", "variable", "host"]


class Evidence(BaseModel):
    """A line that shows an API to be in use."""

    kind: Kind
    name: str = Field(description="The package or variable, or the catalog's host or symbol.")
    file: str = Field(description="Its path in the repository.")
    line: int


class Use(Reference):
    """An API that a repository uses."""

    evidence: list[Evidence] = Field(description=f"Up to {MAX_EVIDENCE} lines of each kind.")
    deprecated: bool = False
    substitutes: list[Reference] = Field(default=[], description="What can replace it, if so.")


class Problem(BaseModel):
    """A file that could not be read."""

    file: str
    line: int | None = None
    message: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.message}"


class Scan(BaseModel):
    """The APIs that a repository uses."""

    uses: list[Use] = Field(description="In the order of their names.")
    description: str = Field(description="What its README says that it is.")
    languages: list[str] = Field(description="Those with manifests, the most dependencies first.")
    files: int = Field(description="How many files were read.")
    problems: list[Problem] = Field(description=f"Up to {MAX_PROBLEMS} files that were skipped.")


class Unreadable(Exception):
    """A file cannot be read. The message never quotes it, since it may hold a secret."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
