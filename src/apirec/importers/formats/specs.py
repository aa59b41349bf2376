"""What OpenAPI and AsyncAPI documents have in common."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from xxhash import xxh32_hexdigest

from apirec.importers.documents import Broken
from apirec.importers.entries import Entry, Release, says_retired
from apirec.importers.formats.servers import host_patterns
from apirec.importers.limits import MAX_LINE, MAX_REFERENCE_CHAIN, MAX_SPEC_PARTS
from apirec.importers.source import Format, Source
from apirec.importers.tidy import first_sentence, items, mapping, prose, spell_out, text
from apirec.text.hosts import sites, without_version
from apirec.text.names import name_key
from apirec.text.secrets import is_secret_name
from apirec.text.words import stems

# What frameworks call a spec whose author gave it no title.
_DEFAULT_TITLES = {"", "api", "openapidefinition", "fastapi", "apidocumentation", "myapi", "title"}
_DEFAULT_FILES = re.compile(r"(open|async)?api|swagger|apidefinition|apidocs|spec|index", re.I)
_GENERATED_TAG = re.compile(r"^[A-Z]\w*(V\d|\d{4})[A-Z][a-z]")  # Api20100401Account
_AUTH_NAMES = {
    "apikey": "api-key",
    "httpapikey": "api-key",
    "oauth2": "oauth",
    "openidconnect": "oauth",
    "mutualtls": "mtls",
    "x509": "mtls",
    "userpassword": "basic",
}


class Node(NamedTuple):
    """An object of a spec, and the file that its own `$ref`s start from."""

    fields: dict[str, Any]
    file: Path


class Operation(NamedTuple):
    route: str
    node: Node
    line: str

    @property
    def deprecated(self) -> bool:
        fields = self.node.fields
        flags = (fields.get("deprecated"), fields.get("x-deprecated"))
        return True in flags or says_retired(self.line)


class Spec:
    def __init__(self, document: dict[str, Any], source: Source) -> None:
        self.root, self.source = Node(document, source.path), source
        self._files: dict[Path, Any] = {source.path: document}
        self._parts = 0

    def at(self, node: Node, *keys: str) -> Node:
        for key in keys:
            node = self.resolve(node.fields.get(key), node.file)
        return node

    def children(self, node: Node, *keys: str) -> dict[str, Node]:
        parent = self.at(node, *keys)
        return {key: self.resolve(value, parent.file) for key, value in parent.fields.items()}

    def listed(self, node: Node, key: str) -> list[Node]:
        return [self.resolve(item, node.file) for item in items(node.fields.get(key))]

    def resolve(self, value: object, file: Path) -> Node:
        fields = mapping(value)
        beside: dict[str, Any] = {}
        for _ in range(MAX_REFERENCE_CHAIN):
            self._parts += 1
            if self._parts > MAX_SPEC_PARTS:
                raise Broken(f"expands past the limit of {MAX_SPEC_PARTS:,} parts. Split it")
            if not (reference := text(fields.get("$ref"))):
                return Node({**fields, **beside} if beside else fields, file)
            beside = {key: item for key, item in fields.items() if key != "$ref"} | beside
            name, _, pointer = reference.partition("#")
            target = self.source.follow(name, file) if name else file
            if target is None:
                return Node(beside, file)
            fields, file = _point(self._load(target), pointer), target
        self.source.note("left out a $ref that leads back to itself")
        return Node(beside, file)

    def entry(self, operations: list[Operation], urls: list[str], auth: Iterable[str]) -> Entry:
        info = self.at(self.root, "info")
        if not info.fields and not operations:
            raise Broken("the spec has no 'info' and no operations. Is the file complete?")
        tags = [*self.listed(self.root, "tags"), *self.listed(info, "tags")]
        names = [text(tag.fields.get("name")) for tag in tags]
        names += [
            text(tag) or text(self.resolve(tag, operation.node.file).fields.get("name"))
            for operation in current(operations)
            for tag in items(operation.node.fields.get("tags"))
        ]
        urls = [f"https:{url}" if url.startswith("//") else url for url in urls]
        secure = {url.replace("https:", "http:", 1) for url in urls if url.startswith("https:")}
        urls = [url for url in urls if url not in secure]
        version = text(info.fields.get("version"))
        about = [prose(info.fields.get(key)) for key in ("summary", "description")]
        docs = [text(self.at(node, "externalDocs").fields.get("url")) for node in (self.root, info)]
        fields: dict[str, Any] = {
            "name": self._title(text(info.fields.get("title"))),
            "description": "\n".join(about),
            "url": next((url for url in [*urls, *docs] if sites(url)), ""),
            "hosts": host_patterns(urls, (each.route for each in operations)),
            "tags": [*items(info.fields.get("x-apisguru-categories")), *names],
            "operations": [operation.line for operation in current(operations)],
            "attributes": {"auth": ", ".join(sorted(set(auth) - {""})), "version": version},
        }
        fields["tags"] = [
            tag for tag in map(text, fields["tags"]) if tag and not _GENERATED_TAG.search(tag)
        ]
        flagged = True in (info.fields.get("x-deprecated"), info.fields.get("deprecated"))
        retired = flagged or says_retired(fields["name"])
        if operations or retired:
            fields["deprecated"] = retired or all(each.deprecated for each in operations)
        routes = {without_version(re.sub(r"\{.*?\}", "", each.route[:500])) for each in operations}
        return Entry(
            kind="api",
            fields=fields,
            hosts=sites(*urls),
            routes=tuple(sorted(xxh32_hexdigest(each.encode(errors="replace")) for each in routes)),
            release=Release.of(version, live=not fields.get("deprecated")),
        )

    def _title(self, title: str) -> str:
        if name_key(title) not in _DEFAULT_TITLES:
            return title
        path = self.source.path
        stem = path.name.partition(".")[0]
        return path.parent.name if _DEFAULT_FILES.fullmatch(name_key(stem)) else stem

    def _load(self, file: Path) -> Any:
        if file not in self._files:
            self._files[file] = self.source.document(file)
        return self._files[file]


def spec_format(recognises: Callable[[Any, Source], bool], read: Callable[[Spec], Entry]) -> Format:
    def read_all(documents: list[Any], source: Source) -> Iterator[Entry]:
        for document in documents:
            entry = read(Spec(document, source))
            entry.spec_file = "" if documents[1:] else str(source.path)
            yield entry

    return Format(3, recognises, read_all, merges_by_content=True)


def current(operations: list[Operation]) -> list[Operation]:
    """Those that are not deprecated, or all of them where the whole API is."""
    return [each for each in operations if not each.deprecated] or operations


def describe(operation: Node, otherwise: str) -> str:
    """A readable line on what an operation does, with its id where that adds a word."""
    fields = operation.fields
    line = prose(fields.get("summary")) or prose(fields.get("title"))
    identifier = text(fields.get("operationId"))[:100]
    if " " not in line and line.isascii():
        named, sentence = spell_out(line or identifier), first_sentence(fields.get("description"))
        if line and sentence and name_key(line) not in name_key(sentence):
            line = f"{named}: {sentence}"
        else:
            line = sentence or named or otherwise
    if set(stems(spell_out(identifier))) <= set(stems(line)):
        return line
    return f"{line[: MAX_LINE - len(identifier) - 3]} ({identifier})"


def auth_name(scheme: Node) -> str:
    kind = text(scheme.fields.get("type")).lower()
    if kind == "http":
        return text(scheme.fields.get("scheme")).lower()
    return _AUTH_NAMES.get(kind, kind)


def fill_variables(url: str, server: Node) -> str:
    declared = mapping(server.fields.get("variables"))
    variables = {name: each for name, each in declared.items() if not is_secret_name(name)}
    return re.sub(
        r"\{([^{}]{1,100})\}",
        lambda name: text(mapping(variables.get(name[1])).get("default"))[:100] or name[0],
        url[:1000],
    )


def _point(document: Any, pointer: str) -> dict[str, Any]:
    for part in unquote(pointer).split("/")[1:]:
        if isinstance(document, list) and re.fullmatch(r"[0-9]{1,9}", part):
            document = next(iter(document[int(part) : int(part) + 1]), None)
        else:
            document = mapping(document).get(part.replace("~1", "/").replace("~0", "~"))
    return mapping(document)
