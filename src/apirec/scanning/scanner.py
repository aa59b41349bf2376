"""A repository's files to evidence of the APIs that it uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation

from apirec.catalog.integration import ECOSYSTEMS, Integration, malformed_fields
from apirec.catalog.packages import PackageIndex
from apirec.catalog.records import Api
from apirec.errors import ApirecError, quoted
from apirec.files import PathLike
from apirec.progress import log
from apirec.scanning import boilerplate, comments, manifests, readme, walk
from apirec.scanning.hosts import HostIndex
from apirec.scanning.report import (
    MAX_EVIDENCE,
    MAX_PROBLEMS,
    Evidence,
    Kind,
    Problem,
    Scan,
    Unreadable,
    Use,
)
from apirec.scanning.variables import VariableIndex, is_settings_file
from apirec.text.names import name_key

_MAX_HITS = 2000  # in one file
_MAX_DATA_BYTES = 100_000  # past this, JSON, YAML or XML is data rather than configuration
_SPEC = re.compile(r"""^[\s{]{0,9}["']?(?:openapi|swagger|asyncapi)["']?\s*:\s*["']?\d""", re.M)
_SHELL = (".sh", ".bash", ".ps1")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".vue", ".svelte", ".astro")

type Hit = tuple[Kind, int, str, int]
"""A kind of evidence, the API, the name to show, and the place in the text."""


class Scanner:
    """Finds these APIs in repositories. Threads may share it."""

    def __init__(self, apis: Sequence[Api]) -> None:
        self.apis = apis
        self.facts = facts = [Integration.of(api) for api in apis]
        self.packages = PackageIndex(facts)
        self._hosts, self._variables = HostIndex(facts), VariableIndex(facts)
        self._symbols = {
            spelt: (api, symbol)
            for api, each in enumerate(facts)
            for symbol in each.symbols
            for spelt in (symbol, symbol.replace('"', "'"))
        }
        self._needles: list[tuple[Kind, str]] = [
            *(("host", needle) for needle in self._hosts.needles),
            *(("variable", needle) for needle in self._variables.needles),
            *(("symbol", needle) for needle in self._symbols),
        ]
        self._in_bytes = BytesAhoCorasick(
            [needle.encode() for _, needle in self._needles], implementation=Implementation.DFA
        )
        self._in_text = AhoCorasick([needle for _, needle in self._needles])
        self._warn(facts)

    def scan(self, path: PathLike) -> Scan:
        """The APIs in use under a folder."""
        root = Path(path)
        if not root.is_dir():
            problem = "is not a folder" if root.exists() else "does not exist"
            raise ApirecError(f"{quoted(str(root))} {problem}. Give a repository's folder.")
        found = _Findings(self)
        for file in walk.walk(root, is_source, found.skip):
            try:
                found.read(file)
            except Unreadable as error:
                found.skip(file.path, error)
        return found.report(readme.read(root))

    def has_needle(self, data: bytes) -> bool:
        """False of most files, which then need no decoding."""
        return bool(self._in_bytes.find_matches_as_indexes(data))

    def hits(self, name: str, text: str) -> Iterator[Hit]:
        """The evidence in the text of a file with this name, once its comments are cut out."""
        searched = set()
        addresses = self._hosts.within(text)
        for index, start, end in self._in_text.find_matches_as_indexes(text, True)[:_MAX_HITS]:
            kind, needle = self._needles[index]
            if kind == "host" and (address := text[start : end + 60]) not in searched:
                searched.add(address)
                yield from ((kind, *each) for each in addresses(needle, end))
            elif kind == "variable":
                yield from ((kind, *each) for each in self._variables.at(text, start))
            elif kind == "symbol" and _stands_alone(text, start, end):
                yield kind, *self._symbols[needle], start
        if is_settings_file(name):
            yield from (("variable", *each) for each in self._variables.in_settings(name, text))

    def _warn(self, facts: list[Integration]) -> None:
        if not any(each.packages or each.sdks for each in facts) and not self._needles:
            log.warning(
                "No API in this catalog has packages, hosts or variables, so none can be found. "
                "Import its specs again, or add the starter: apirec import starter -o CATALOG"
            )
        faults = [f"{field} of {api.id}" for api in self.apis for field in malformed_fields(api)]
        if faults:
            log.warning("Ignored values of another form in: %s.", ", ".join(faults[:5]))


class _Findings:
    """What one scan has found so far. It does not grow with the number of files."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._evidence: dict[int, dict[Kind, list[Evidence]]] = defaultdict(dict)
        self._unconfirmed: dict[str, tuple[list[int], Evidence]] = {}
        self._languages: Counter[str] = Counter()
        self._problems: list[Problem] = []
        self._files = 0

    def skip(self, path: str, error: Unreadable) -> None:
        if len(self._problems) < MAX_PROBLEMS:
            self._problems.append(Problem(file=_shown(path), line=error.line, message=str(error)))

    def read(self, file: walk.File) -> None:
        self._files += 1
        reader = manifests.reader_of(file)
        try:
            data = walk.read(file.location)
        except Unreadable as error:
            if reader or error.__cause__:
                raise
            return  # a source file so large is generated
        if reader:
            self._read_manifest(file, reader, _decode(data))
        elif syntax := _syntax(file):
            self._read_source(file, syntax, data)

    def report(self, about: readme.Readme) -> Scan:
        uses = [
            Use(
                id=(api := self._scanner.apis[index]).id,
                name=api.title,
                evidence=[each for kind in _ORDER for each in by_kind.get(kind, ())],
                deprecated=api.deprecated,
            )
            for index, by_kind in self._evidence.items()
            if self._is_used(index, about)
        ]
        return Scan(
            uses=sorted(uses, key=lambda use: (use.name.casefold(), use.id)),
            description=about.description,
            languages=[language for language, _ in self._languages.most_common()],
            files=self._files,
            problems=self._problems,
        )

    def _is_used(self, api: int, about: readme.Readme) -> bool:
        """False if the rest of the repository accounts for all of an API's evidence."""
        by_kind = self._evidence[api]
        if "package" in by_kind:
            return True
        if _is_source_of(self._scanner.apis[api], about):
            return False
        others = (self._scanner.facts[other] for other in self._evidence if other != api)
        shared = {name_key(pattern) for other in others for pattern in other.shares}
        return any(
            # Beside a manifest, a shell script builds, deploys or maintains the product.
            not (self._languages and each.file.endswith(_SHELL))
            and (each.kind == "symbol" or not any(key in name_key(each.name) for key in shared))
            for each in chain.from_iterable(by_kind.values())
        )

    def _read_manifest(self, file: walk.File, reader: manifests.Reader, text: str) -> None:
        language = ECOSYSTEMS[reader.ecosystem].language
        self._languages[language] += 1
        listed: Counter[int] = Counter()
        for dependency in reader.dependencies(text):
            self._languages[language] += not dependency.development
            apis = self._scanner.packages.find(reader.ecosystem, dependency.name)
            listed.update(apis)
            if any(listed[api] <= MAX_EVIDENCE for api in apis):  # each is a search of the text
                name, line = dependency.name[:300], dependency.locate(text)
                evidence = Evidence(kind="package", name=name, file=_shown(file.path), line=line)
                if dependency.development:
                    self._unconfirmed.setdefault(name, (apis, evidence))
                else:
                    self._add(apis, evidence)

    def _read_source(self, file: walk.File, syntax: comments.Syntax, data: bytes) -> None:
        imported = []
        if self._unconfirmed and file.name.endswith(_JAVASCRIPT) and ".config." not in file.name:
            imported = [name for name in self._unconfirmed if name.encode() in data]
        is_wanted = imported or is_settings_file(file.name)
        if not (is_wanted or self._scanner.has_needle(data)):
            return
        if boilerplate.is_library(file, data) or (
            not syntax.is_code and len(data) > _MAX_DATA_BYTES
        ):
            return
        text = _decode(data)
        # Cutting comments out is the slow step, so it waits for something that may be evidence.
        hits = self._scanner.hits(file.name, text)
        if not (is_wanted or any(self._has_room(api, kind) for kind, api, *_ in hits)):
            return
        text = syntax.without_comments(text)
        if not syntax.is_code and _SPEC.search(text):
            return  # its servers are what the repository offers
        # Bundled front ends list what they ship among the development dependencies.
        for name in imported:
            if re.search(rf"""(?:from|import|require)\s*\(?["']{re.escape(name)}["'/]""", text):
                self._add(*self._unconfirmed.pop(name))
        seen = set()
        for kind, api, name, place in self._scanner.hits(file.name, text):
            if boilerplate.is_default_setting(file, name):
                continue
            if (api, name) not in seen and self._has_room(api, kind):
                seen.add((api, name))
                line = text.count("\n", 0, place) + 1
                self._add([api], Evidence(kind=kind, name=name, file=_shown(file.path), line=line))

    def _has_room(self, api: int, kind: Kind) -> bool:
        return len(self._evidence.get(api, {}).get(kind, ())) < MAX_EVIDENCE

    def _add(self, apis: Iterable[int], evidence: Evidence) -> None:
        for api in apis:
            listed = self._evidence[api].setdefault(evidence.kind, [])
            if len(listed) < MAX_EVIDENCE and evidence not in listed:
                listed.append(evidence)


_ORDER: tuple[Kind, ...] = ("package", "symbol", "host", "variable")


def _syntax(file: walk.File) -> comments.Syntax | None:
    return comments.syntax_of(file.name) or (comments.SETTINGS if file.is_example_env else None)


def is_source(file: walk.File) -> bool:
    """Whether a file is code, configuration or a manifest."""
    return bool(_syntax(file) or manifests.reader_of(file))


def _is_source_of(api: Api, about: readme.Readme) -> bool:
    """An open source service names its own hosts and variables throughout its repository."""
    names = {name_key(name) for name in (api.title, *api.aliases)}
    return api.attributes.get("open-source") == "yes" and name_key(about.title) in names


def _stands_alone(text: str, start: int, end: int) -> bool:
    before = re.fullmatch(r"[\w-]\w", text[max(start - 1, 0) : start + 1])
    return not (before or re.fullmatch(r"\w[\w-]", text[end - 1 : end + 1]))


def _decode(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def _shown(path: str) -> str:
    return path.encode(errors="replace").decode()  # a file's name need not be UTF-8
