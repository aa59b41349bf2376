"""The operations in the definition of a Backstage API, whatever its type."""

import re
from collections.abc import Iterator
from typing import Any

from apirec.importers import documents, limits
from apirec.importers.documents import Broken
from apirec.importers.entries import Entry
from apirec.importers.formats import asyncapi, openapi
from apirec.importers.source import Source
from apirec.importers.tidy import first_sentence, spell_out

_SPEC = re.compile(r"""(?:^[ \t]{0,20}|")(?:openapi|swagger|asyncapi)["']?[ \t]?:""", re.M)
_PROTO = re.compile(r"^\s{0,20}(syntax|edition)\s*=|\brpc\s+\w+\s*\(", re.M)
_GRAPHQL = re.compile(r"\b(type\s+\w+|schema)\b[^{}]{0,200}\{")


def read_definition(definition: Any, source: Source) -> Entry | None:
    if isinstance(definition, str) and _SPEC.search(definition):
        definition = next(iter(documents.parse(definition)), None)
    for spec in (openapi.FORMAT, asyncapi.FORMAT) if isinstance(definition, dict) else ():
        if spec.recognises(definition, source):
            return next(iter(spec.read([definition], source)))
    for mark, parse in ((_PROTO, _rpcs), (_GRAPHQL, _root_fields)):
        if isinstance(definition, str) and mark.search(definition):
            if len(definition) > limits.MAX_SCHEMA_CHARACTERS:
                raise Broken(f"longer than {limits.MAX_SCHEMA_CHARACTERS:,} characters")
            try:
                found = [
                    (spell_out(name), first_sentence(said)) for name, said in parse(definition)
                ]
            except Exception as error:  # neither parser keeps to errors of its own
                raise Broken(f"cannot be parsed: {str(error).splitlines()[0][:200]}") from error
            lines = [": ".join(filter(None, parts)) for parts in found]
            return Entry(kind="api", fields={"operations": lines})
    return None


def _root_fields(schema: str) -> Iterator[tuple[str, str]]:
    from graphql import language as gql

    definitions: Any = gql.parse(schema).definitions
    declared = [root for each in definitions for root in getattr(each, "operation_types", ()) or ()]
    roots = {name: name.title() for name in ("query", "mutation", "subscription")}
    roots |= {root.operation.value: root.type.name.value for root in declared}
    for each in definitions:
        is_root = each.kind.startswith("object_type") and each.name.value in roots.values()
        for field in each.fields or () if is_root else ():
            above = field.loc.start_token.prev  # older schemas describe a field in a comment
            is_note = above.kind is gql.TokenKind.COMMENT and above.prev.line < above.line
            if all(directive.name.value != "deprecated" for directive in field.directives or ()):
                said = field.description or (is_note and above)
                yield field.name.value, said.value if said else ""


def _rpcs(proto: str) -> Iterator[tuple[str, str]]:
    from antlr4.error.ErrorListener import ErrorListener
    from proto_schema_parser import Parser, ast

    class Strict(ErrorListener):  # type: ignore[misc]
        def syntaxError(self, *fault: Any) -> None:
            raise ValueError(f"line {fault[2]}: {fault[4]}")

    def strict(stage: Any) -> None:
        stage.removeErrorListeners()
        stage.addErrorListener(Strict())

    file = Parser(setup_lexer=strict, setup_parser=strict).parse(proto)
    for service in (each for each in file.file_elements if isinstance(each, ast.Service)):
        comments = []
        for element in service.elements:
            if isinstance(element, ast.Comment):
                comments += [] if element.inline else [element.text]
                continue
            deprecated = ast.Option("deprecated", True)
            if isinstance(element, ast.Method) and deprecated not in element.elements:
                said = "\n".join(each for each in comments if not _PROTO.search(each))
                yield element.name, re.sub(r"(?m)\*+/|^\s*(?:/[/*]+|\*)", "", said)
            comments = []
