"""Manifests in JSON, TOML, YAML and XML."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from apirec.scanning.manifests.base import Dependency, from_json, from_toml, from_yaml, table
from apirec.scanning.report import Unreadable

_MAX_NESTING = 100


def package_json(text: str) -> Iterator[Dependency]:
    document = from_json(text)
    for section in ("dependencies", "optionalDependencies", "peerDependencies", "devDependencies"):
        for name, version in table(document, section).items():
            if str(version).startswith(("workspace:", "file:", "link:")):
                continue
            if alias := re.match(r"npm:(@?[^@]+)", str(version)):
                name = alias[1]
            yield Dependency(name, 0, f'"{section}"', development=section == "devDependencies")


def composer_json(text: str) -> Iterator[Dependency]:
    return (Dependency(name, 0, '"require"') for name in table(from_json(text), "require"))


def cargo_toml(text: str) -> Iterator[Dependency]:
    document = from_toml(text)
    for holder in (document, table(document, "workspace"), *table(document, "target").values()):
        for name, options in table(holder, "dependencies").items():
            if "path" not in table(options):
                yield Dependency(str(table(options).get("package", name)), 0, "dependencies")


def version_catalog(text: str) -> Iterator[Dependency]:
    for alias, entry in table(from_toml(text), "libraries").items():
        fields = table(entry)
        module = fields.get("module") or (f"{fields.get('group')}:{fields.get('name')}")
        coordinates = ":".join(str(module if fields else entry).split(":")[:2])
        if not re.search("(?i)plugin|gradle", alias):
            yield Dependency(coordinates, 0, "[libraries]", key=alias)


def pubspec(text: str) -> Iterator[Dependency]:
    for name, options in table(from_yaml(text), "dependencies").items():
        if "path" not in table(options):
            yield Dependency(name, 0, "\ndependencies:")


def pom(text: str) -> Iterator[Dependency]:
    for element in _elements(text):
        fields = element.fields
        inside = {"dependencyManagement", "plugin"}.intersection(element.parents)
        if element.name == "dependency" and not inside and fields.get("scope") != "test":
            yield Dependency(f"{fields.get('groupId')}:{fields.get('artifactId')}", element.line)


def msbuild(text: str) -> Iterator[Dependency]:
    found = [
        Dependency(element.fields.get("Include") or element.fields.get("id", ""), element.line)
        for element in _elements(text)
        if element.name in ("PackageReference", "package")
    ]
    if all(each.name != "Microsoft.NET.Test.Sdk" for each in found):
        yield from found


class _Element(NamedTuple):
    name: str
    line: int
    parents: tuple[str, ...]
    fields: dict[str, str]
    """Its attributes, and the text of its children."""


def _elements(text: str) -> list[_Element]:
    parser = expat.ParserCreate()
    closed: list[_Element] = []
    stack: list[_Element] = []
    characters: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > _MAX_NESTING:
            raise Unreadable("nested too deeply", parser.CurrentLineNumber)
        parents = tuple(each.name for each in stack)
        stack.append(_Element(name, parser.CurrentLineNumber, parents, attributes))
        characters.clear()

    def end(name: str) -> None:
        if (element := stack.pop()).fields:
            closed.append(element)
        if stack:
            stack[-1].fields[name] = "".join(characters).strip()
        characters.clear()

    def refuse(*_: object) -> None:
        raise Unreadable("declares XML entities, which are not read", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = characters.append, refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise Unreadable("not valid XML", error.lineno) from error
    return closed
