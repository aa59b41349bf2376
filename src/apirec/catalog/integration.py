"""How code reaches an API: its packages, hosts, variables, official SDKs and documentation.

These are read from an API's extra fields instead of being declared on the record. A catalog may
hold fields of its owner's under the same names, and must still open whole.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from apirec.catalog.records import Api


class Ecosystem(NamedTuple):
    language: str
    install: str
    """The command that adds a package, or empty where that takes an edit to the manifest."""


ECOSYSTEMS = {
    "npm": Ecosystem("javascript", "npm install"),
    "pypi": Ecosystem("python", "pip install"),
    "gem": Ecosystem("ruby", "bundle add"),
    "go": Ecosystem("go", "go get"),
    "composer": Ecosystem("php", "composer require"),
    "maven": Ecosystem("java", ""),
    "nuget": Ecosystem("dotnet", "dotnet add package"),
    "cargo": Ecosystem("rust", "cargo add"),
    "pub": Ecosystem("dart", "dart pub add"),
    "hex": Ecosystem("elixir", ""),
    "swift": Ecosystem("swift", ""),
    "cocoapods": Ecosystem("swift", ""),
}
ANY_ECOSYSTEM = "*"

# An SDK's name goes into a command that people paste: nothing in it may be special to a shell.
_PACKAGE = rf"(?:{'|'.join(ECOSYSTEMS)}):[\w@][\w@./:+-]*"
_HOST = r"(?:\*\.)?[\w-]+(?:(?:\.\*)?\.[\w-]+)*(?:/[^\s?#]*)?"
_VARIABLE = r"[A-Z][A-Z0-9_]*(?:_\*)?"
_SHAPES = {
    "packages": re.compile(rf"{_PACKAGE}(?:\*|\[[\w-]+\])?|!{_PACKAGE}|\*:\w[\w-]*", re.ASCII),
    "sdks": re.compile(_PACKAGE, re.ASCII),
    "hosts": re.compile(_HOST, re.ASCII),
    "symbols": re.compile(r"(?=.{6}).*[A-Z./:(_].*", re.ASCII),
    "variables": re.compile(_VARIABLE),
    "shares": re.compile(rf"{_HOST}|{_VARIABLE}", re.ASCII),
}
FIELDS = tuple(_SHAPES)
_ADDRESS = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Integration:
    """The values of an API's integration fields that have the right form."""

    packages: tuple[str, ...]
    sdks: tuple[str, ...]
    hosts: tuple[str, ...]
    symbols: tuple[str, ...]
    variables: tuple[str, ...]
    shares: tuple[str, ...]
    """Hosts and variables of other APIs that this one needs too."""
    docs: str

    @classmethod
    def of(cls, api: Api) -> Integration:
        docs = (api.model_extra or {}).get("docs")
        return cls(
            **{field: tuple(v for v, fits in _values(api, field) if fits) for field in _SHAPES},
            docs=docs if isinstance(docs, str) and _ADDRESS.fullmatch(docs) else "",
        )


def malformed_fields(api: Api) -> list[str]:
    """The integration fields that hold a value of another form, which is ignored."""
    return [field for field in _SHAPES if not all(fits for _, fits in _values(api, field))]


def is_host(pattern: str) -> bool:
    return bool(_SHAPES["hosts"].fullmatch(pattern))


def _values(api: Api, field: str) -> Iterator[tuple[str, bool]]:
    given = (api.model_extra or {}).get(field, ())
    for value in given if isinstance(given, list | tuple) else [given]:
        yield value, isinstance(value, str) and bool(_SHAPES[field].fullmatch(value))
