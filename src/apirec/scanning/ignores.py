"""Ignore files, read as Git reads them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

NAMES = (".gitignore", ".ignore", ".apirecignore")

# Git tests each folder and file by itself, where pathspec lets a pattern match all below it too.
# That loses `src` under `*` and `!src`. So paths and patterns both get a last segment of their own.
_FILE, _FOLDER, _EITHER = "/\x01f", "/\x01d", "/\x01?"


class Ignores(NamedTuple):
    """The rules in force in a folder."""

    rules: tuple[tuple[int, GitIgnoreSpec], ...] = ()
    """Innermost first, each with the length of its folder's path."""

    def within(self, folder: str, lines: Iterable[str]) -> Ignores:
        """These rules, and the lines of the ignore files in a folder."""
        patterns = []
        for line in lines:
            with suppress(ValueError, re.error):  # Git passes over a bad pattern too
                patterns.append(GitIgnoreSpecPattern(_for_one_entry(line.rstrip())))
        spec = GitIgnoreSpec(patterns, backend="re2")  # linear in time, whatever the patterns
        return Ignores(((len(folder), spec), *self.rules))

    def match(self, path: str, is_folder: bool = False) -> bool:
        for start, spec in self.rules:
            name = path[start:].encode(errors="replace").decode()
            ignored = spec.check_file(name + (_FOLDER if is_folder else _FILE)).include
            if ignored is not None:
                return ignored
        return False


def _for_one_entry(line: str) -> str:
    negation = "!" * line.startswith("!")
    glob = line.removeprefix("!").removesuffix("/")
    if not glob or line.startswith("#"):
        return ""
    glob = ("**/" * ("/" not in glob)) + glob + ("/*" * glob.endswith("**"))
    return negation + glob + (_FOLDER if line.endswith("/") else _EITHER)
