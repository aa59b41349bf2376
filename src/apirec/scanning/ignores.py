"""Ignore files, read as Git reads them."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import batched
from typing import NamedTuple

import re2
from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from apirec.scanning.report import Unreadable

NAMES = (".gitignore", ".ignore", ".apirecignore")
MAX_PATTERNS = 10_000
MAX_PATTERN_LENGTH = 500
_COMPILED_TOGETHER = 256

# Git tests each folder and file by itself, where pathspec lets a pattern match all below it too.
# That loses `src` under `*` and `!src`. So paths and patterns both get a last segment of their own.
_FILE, _FOLDER, _EITHER = "/\x01f", "/\x01d", "/\x01?"


class Ignores(NamedTuple):
    """The rules in force in a folder."""

    rules: tuple[tuple[int, GitIgnoreSpec], ...] = ()
    """Last first, each with the length of its folder's path."""

    def within(self, folder: str, lines: Iterable[str]) -> Ignores:
        """These rules, and the lines of an ignore file in a folder."""
        globs = [glob for line in lines if (glob := _for_one_entry(line.rstrip()))]
        if len(globs) > MAX_PATTERNS or any(len(glob) > MAX_PATTERN_LENGTH for glob in globs):
            limit = f"{MAX_PATTERNS:,} patterns of {MAX_PATTERN_LENGTH} characters"
            raise Unreadable(f"not applied, since it is past the limit of {limit}")
        patterns = []
        for glob in globs:
            # Git passes over a bad pattern too.
            with suppress(ValueError, re.error), warnings.catch_warnings(action="ignore"):
                patterns.append(GitIgnoreSpecPattern(glob))
        # RE2 takes linear time whatever the patterns, but compiles only so many at once.
        batches = batched(patterns, _COMPILED_TOGETHER, strict=False)
        try:
            specs = [GitIgnoreSpec(batch, backend="re2") for batch in batches]
        except re2.error as error:
            raise Unreadable("not applied, since its patterns are too complex") from error
        return Ignores((*((len(folder), spec) for spec in reversed(specs)), *self.rules))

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
