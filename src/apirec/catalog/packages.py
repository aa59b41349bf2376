"""Which API a package calls."""

import re
from collections import defaultdict
from collections.abc import Iterable

from apirec.catalog.integration import ANY_ECOSYSTEM, ECOSYSTEMS, Integration

_WORD = re.compile(r"[a-z0-9]+")
_MAJOR_VERSION = re.compile(r"[/.]v\d+$")
# Packages that are named after a service, and never call it.
_NO_CLIENT = re.compile(
    r"^@types/|^types-|(?<![a-z])(?:stubs?|types|mocks?|fakes?|test|testing|pytest|eslint|lint|"
    r"icons?|theme|emoji|markdown|cli|emulator|testcontainers|deploy|webpack|storybook|mypy|"
    r"commitlint|semantic-release|playwright|testkit|codegen)(?![a-z])"
)
MAX_NAME_LENGTH = 300


class PackageIndex:
    """Matches a package by its whole name, else its longest prefix, else the words in its name."""

    def __init__(self, apis: Iterable[Integration]) -> None:
        self._patterns: dict[tuple[str, str], list[int]] = defaultdict(list)
        sdks: dict[tuple[str, str], list[int]] = defaultdict(list)
        for api, facts in enumerate(apis):
            for index, patterns in ((self._patterns, facts.packages), (sdks, facts.sdks)):
                for pattern in set(map(_split, patterns)):
                    index[pattern].append(api)
        self._shared = {sdk: users for sdk, users in sdks.items() if len(users) > 1}
        for sdk, users in sdks.items():  # one that serves several APIs is evidence of none
            self._patterns.setdefault(sdk, [] if sdk in self._shared else users)

    def find(self, ecosystem: str, package: str) -> list[int]:
        """The APIs that a dependency calls."""
        name = _normalise(ecosystem, package[:MAX_NAME_LENGTH])
        if (ecosystem, name) in self._patterns:
            return self._patterns[ecosystem, name]
        if _NO_CLIENT.search(name) or (f"!{ecosystem}", name) in self._patterns:
            return []
        for length in range(len(name), 0, -1):
            if prefixed := self._patterns.get((ecosystem, f"{name[:length]}*")):
                return prefixed
        # The owner is left out, since vendors also publish libraries that call nothing.
        words = _WORD.findall(re.split("[/:]", name)[-1])
        for length in range(min(len(words), 4), 0, -1):
            runs = ("-".join(words[at : at + length]) for at in range(len(words) - length + 1))
            if found := {a for run in runs for a in self._patterns.get((ANY_ECOSYSTEM, run), ())}:
                return sorted(found)
        return []

    def named(self, package: str) -> list[int]:
        """As `find`, for a name that a person typed, with or without `ECOSYSTEM:` before it."""
        ecosystem, _, name = package.strip().partition(":")
        if ecosystem in ECOSYSTEMS:
            return self.find(ecosystem, name)
        if not re.fullmatch(r"[\w@./:-]+", name := package.strip()):
            return []
        keys = [(each, _normalise(each, name)) for each in ECOSYSTEMS]
        exact = [self._patterns.get(key) or self._shared.get(key, []) for key in keys]
        found = exact if any(exact) else [self.find(each, name) for each in ECOSYSTEMS]
        return sorted({api for apis in found for api in apis})


def _split(pattern: str) -> tuple[str, str]:
    ecosystem, _, name = pattern.partition(":")
    return ecosystem, _normalise(ecosystem.removeprefix("!"), name)


def _normalise(ecosystem: str, name: str) -> str:
    """One spelling for all that a registry takes as the same name."""
    name = name.lower().replace("_", "-")
    if ecosystem == "pypi":
        return name.replace(".", "-")
    return _MAJOR_VERSION.sub("", name) if ecosystem == "go" else name
