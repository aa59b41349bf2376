"""API definitions held as text: a Backstage API's, or a GraphQL or proto file."""

import re
from typing import Any

from apirec.importers import documents, limits
from apirec.importers.documents import Broken
from apirec.importers.entries import Entry
from apirec.importers.formats import asyncapi, graphql, openapi, proto
from apirec.importers.source import Source

_SPEC = re.compile(r"""(?:^[ \t]{0,20}|")(?:openapi|swagger|asyncapi)["']?[ \t]?:""", re.M)
_GRAPHQL = re.compile(r"\b(type\s+\w+|schema)\b[^{}]{0,200}\{")


def read_definition(definition: Any, source: Source) -> Entry | None:
    if isinstance(definition, str) and _SPEC.search(definition):
        definition = next(iter(documents.parse(definition)), None)
    for spec in (openapi.FORMAT, asyncapi.FORMAT) if isinstance(definition, dict) else ():
        if spec.recognises(definition, source):
            return next(iter(spec.read([definition], source)))
    return _read_schema(definition, source) if isinstance(definition, str) else None


def read_file(schema: str, source: Source) -> Entry | None:
    """The API in a GraphQL or proto file, unless that holds only types or queries."""
    is_proto = source.path.suffix.lower() == ".proto"
    if is_proto and not re.search(r"\brpc\b", schema):
        return None  # most have no service, and the parser is slow
    entry = _read_schema(schema, source)
    if not (entry and entry.operations):
        return None
    stem = source.path.name.partition(".")[0]
    is_generic = stem.lower() in ("schema", "api", "service", "index")
    entry.fields["name"] = source.path.parent.name if is_generic else stem
    entry.spec_file = str(source.path)
    return entry


def _read_schema(schema: str, source: Source) -> Entry | None:
    for mark, parse in ((proto.MARK, proto.parse), (_GRAPHQL, graphql.parse)):
        if mark.search(schema):
            if len(schema) > limits.MAX_SCHEMA_CHARACTERS:
                raise Broken(f"longer than {limits.MAX_SCHEMA_CHARACTERS:,} characters")
            try:
                recorder = parse(schema, source)
            except Exception as error:  # neither parser keeps to errors of its own
                raise Broken(f"cannot be parsed: {str(error).splitlines()[0][:200]}") from error
            fields = {"operations": recorder.summaries}
            return Entry(kind="api", fields=fields, operations=recorder.finish())
    return None
