"""What the readers of manifests share."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import yaml

from apirec.scanning.report import Unreadable


class Dependency(NamedTuple):
    name: str
    line: int = 0
    """Zero where the parser keeps no lines."""
    section: str = ""
    """Text that comes before it in the file, from which to look for its line."""
    development: bool = False
    key: str = ""
    """What the file calls it, if not its name."""

    def locate(self, text: str) -> int:
        if self.line:
            return self.line
        name = re.escape(self.key or self.name.partition("[")[0])
        pattern = re.compile(
            rf"""(?:^[ \t-]*|["'.:]){name}(?:["'\[@]|[ \t]*[=<>~!;:.\]]|$)""", re.M
        )
        found = pattern.search(text, max(text.find(self.section), 0)) or pattern.search(text)
        return text.count("\n", 0, found.end() - 1) + 1 if found else 1


class Reader(NamedTuple):
    ecosystem: str
    parse: Callable[[str], Iterable[Dependency]]

    def dependencies(self, text: str) -> Iterable[Dependency]:
        try:
            yield from self.parse(text)
        except RecursionError as error:
            raise Unreadable("nested too deeply") from error


def from_json(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except ValueError as error:
        raise Unreadable("not valid JSON", getattr(error, "lineno", None)) from error
    if not isinstance(document, dict):
        raise Unreadable("not a JSON object")
    return document


def from_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise Unreadable("not valid TOML", getattr(error, "lineno", None)) from error


def from_yaml(text: str) -> Any:
    try:
        return yaml.load(text, yaml.BaseLoader)  # the C parser has no limit on nesting
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable("not valid YAML", mark.line + 1 if mark else None) from error


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, or an empty one if there is anything else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def numbered(text: str) -> Iterable[tuple[int, str]]:
    return enumerate(text.split("\n"), 1)
