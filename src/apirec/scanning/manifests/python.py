"""Python's manifests."""

import ast
import configparser
import re
import warnings
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement

from apirec.scanning.manifests.base import (
    Dependency,
    from_toml,
    from_yaml,
    numbered,
    strings,
    table,
)
from apirec.scanning.report import Unreadable

DEVELOPMENT = re.compile(
    r"(?<![a-z])(?:dev(?:elop(?:ment)?)?|test(?:s|ing)?|docs?|lint(?:ing)?|ci|typing|mypy|build)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_NOT_THE_NAME = re.compile(r"(?:^|\s)#.*|\s--\w.*|\\$")


def requirements(text: str) -> Iterator[Dependency]:
    lines = text.split("\n")
    bad = None
    for number, line in numbered(text):
        if not (spec := _NOT_THE_NAME.sub("", line).strip()):
            continue
        if egg := re.search(r"#egg=([\w.-]+)", spec):
            spec = egg[1]
        elif re.match(r"[-./]|[\w+]+://", spec):  # an option, a path or an address
            continue
        if not (found := list(_parse([spec], line=number))):
            bad = bad or number
        elif _is_direct(lines, number):
            yield from found
    if bad:
        raise Unreadable("not a requirement; the other lines were read", bad)


def _is_direct(lines: list[str], number: int) -> bool:
    """A compiled file says what asked for each package: an input file, or only other packages."""
    end = number
    while end < len(lines) and lines[end].lstrip().startswith(("#", "--")) and lines[end][0] == " ":
        end += 1
    via = " ".join(lines[number - 1 : end]).partition("# via")[2]
    return not via or "-r " in via or "(" in via


def pyproject(text: str) -> Iterator[Dependency]:
    document = from_toml(text)
    project = table(document, "project")
    yield from _parse(strings(project.get("dependencies")), "dependencies")
    for groups in (table(project, "optional-dependencies"), table(document, "dependency-groups")):
        for name, group in groups.items():
            if not DEVELOPMENT.search(name):
                yield from _parse(strings(group), f"\n{name} =")
    poetry = table(document, "tool", "poetry")
    groups = {k: v for k, v in table(poetry, "group").items() if not DEVELOPMENT.search(k)}
    for holder in (poetry, *groups.values()):
        yield from _keyed(table(holder, "dependencies"), "dependencies]")


def pipfile(text: str) -> Iterator[Dependency]:
    return _keyed(table(from_toml(text), "packages"), "[packages]")


def setup_py(text: str) -> Iterator[Dependency]:
    """The literal strings of `install_requires`. The file is parsed, and never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, MemoryError) as error:
        raise Unreadable("not valid Python", getattr(error, "lineno", None)) from error
    assigned = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            value = assigned.get(getattr(node.value, "id", ""), node.value)
            for item in getattr(value, "elts", ()):
                if isinstance(item, ast.Constant) and isinstance(item.value, str):
                    yield from _parse([item.value], line=item.lineno)


def setup_cfg(text: str) -> Iterator[Dependency]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise Unreadable("not a valid INI file", getattr(error, "lineno", None)) from error
    listed = parser.get("options", "install_requires", fallback="")
    return _parse(listed.split("\n"), "install_requires")


def conda(text: str) -> Iterator[Dependency]:
    listed = table(from_yaml(text)).get("dependencies")
    names = [re.split("[=<> ]", each)[0] for each in strings(listed)]
    for each in listed if isinstance(listed, list) else ():
        names += strings(table(each).pop("pip", None))  # once, however many aliases it has
    return _parse(names, "dependencies")


def _keyed(packages: dict[str, object], section: str) -> Iterator[Dependency]:
    for name, options in packages.items():
        yield from _with_extras(name, strings(table(options).get("extras")), section, 0)


def _parse(specs: Iterable[str], section: str = "", line: int = 0) -> Iterator[Dependency]:
    for spec in specs:
        try:
            requirement = Requirement(spec)
        except InvalidRequirement:
            continue
        yield from _with_extras(requirement.name, requirement.extras, section, line)


def _with_extras(name: str, extras: Iterable[str], section: str, line: int) -> Iterator[Dependency]:
    # An extra often names the service: django-anymail[mailgun].
    yield Dependency(name, line, section)
    yield from (Dependency(f"{name}[{extra}]", line, section) for extra in sorted(extras))
