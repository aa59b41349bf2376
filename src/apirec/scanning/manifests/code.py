"""Manifests that are programs, or have a syntax of their own. Their literal lines are read."""

import re
from collections.abc import Iterator

from apirec.scanning.comments import C_LIKE, SCRIPT
from apirec.scanning.manifests.base import Dependency, numbered

_GEM = re.compile(r"""\s*(?:gem|pod|\w+\.add_(?:runtime_)?dependency)[\s(]+["']([\w./+-]+)["']""")
_MOBILE_TOOLING = re.compile(r"""^gem ["'](?:fastlane|cocoapods)["']""", re.MULTILINE)
_BLOCK = re.compile(r"\s*(?:if|unless|case|begin|def)\b|.*\bdo\s*(?:\|[^|]*\|)?\s*$")
_GROUPS = re.compile(r"\b(?:groups?|only)\b(.*)")
_NOT_SHIPPED = re.compile(r"\b(?:dev|development|test)\b")
_SHIPPED = re.compile(r"\b(?:prod|production|default)\b")
_GO_MODULE = re.compile(r"""\s*(require\s+)?"?([^\s"]+)"?\s+v\d""")
_COORDINATES = re.compile(
    r"""["']([\w.-]+)(?::|["']\s*(?:,\s*name\s*[:=]|%%?)\s*["'])([A-Za-z][\w.-]*)[:"']"""
)
_GRADLE_TOOLING = re.compile(r"\s*(?:\w*[tT]est\w*|classpath|kapt|ksp|exclude)\b|.*% *Test\b")
_MIX = re.compile(r"\{\s*:(\w+)\s*,\s*((?:\"[~>=<\d]|git(?:hub)?:)[^{}]{0,500})\}")
_SWIFT = re.compile(
    r"""(?:url:|repositoryURL =)\s*"(?:https://|git@)(?:[^"@]*@)?([\w.-]+)[:/]([\w./-]+?)(?:\.git)?/?\""""
)


def gemfile(text: str) -> Iterator[Dependency]:
    """Also a gemspec and a Podfile, which are Ruby too."""
    if _MOBILE_TOOLING.search(text):
        return
    shipped = [True]  # for the file, and each open block
    for number, line in numbered(SCRIPT.without_comments(text)):
        line = line[:1000]
        if gem := _GEM.match(line):
            if shipped[-1] and _is_shipped(line[gem.end() :]):
                yield Dependency(gem[1], number)
        elif _BLOCK.match(line):
            is_test = re.search(r"target .*Tests", line)
            shipped.append(shipped[-1] and _is_shipped(line) and not is_test)
        elif line.strip() == "end" and shipped[1:2]:
            shipped.pop()


def mix_exs(text: str) -> Iterator[Dependency]:
    text = SCRIPT.without_comments(text)
    for found, line in _with_lines(_MIX, text):
        if _is_shipped(found[2].replace("\n", " ")):
            yield Dependency(found[1], line)


def go_mod(text: str) -> Iterator[Dependency]:
    block = ""
    for number, line in numbered(text):
        if opened := re.match(r"\s*(\w+)\s*\(|\s*\)", line):
            block = opened[1] or ""
        found = _GO_MODULE.match(line)
        if found and (found[1] or block == "require") and "// indirect" not in line:
            yield Dependency(found[2], number)


def gradle(text: str) -> Iterator[Dependency]:
    for number, line in numbered(C_LIKE.without_comments(text)):
        if not _GRADLE_TOOLING.match(line := line[:1000]):
            yield from (Dependency(":".join(each), number) for each in _COORDINATES.findall(line))


def swift(text: str) -> Iterator[Dependency]:
    """Package.swift, and the packages of an Xcode project."""
    for found, line in _with_lines(_SWIFT, C_LIKE.without_comments(text)):
        yield Dependency(f"{found[1]}/{found[2]}", line)


def _is_shipped(options: str) -> bool:
    groups = _GROUPS.search(options)
    return not (groups and _NOT_SHIPPED.search(groups[1])) or bool(_SHIPPED.search(options))


def _with_lines(pattern: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], int]]:
    line, place = 1, 0
    for found in pattern.finditer(text):
        line, place = line + text.count("\n", place, found.start()), found.start()
        yield found, line
