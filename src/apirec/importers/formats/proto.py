"""Protocol Buffers services. Each rpc is an operation, whose id is such as `Orders/GetOrder`."""

import re
from collections.abc import Iterator
from typing import Any

from apirec.catalog.operations import Schema
from apirec.importers.formats.recorder import Recorder
from apirec.importers.formats.specs import Spec
from apirec.importers.source import Source
from apirec.importers.tidy import first_sentence, spell_out

MARK = re.compile(r"^\s{0,20}(syntax|edition)\s*=|\brpc\s+\w+\s*\(", re.M)

_SCALARS = {"string": "string", "bytes": "string", "bool": "boolean"}
_SCALARS |= {"float": "number", "double": "number", "google.protobuf.Timestamp": "string"}
_INTEGER = re.compile(r"([su]?int|s?fixed)(32|64)")


def parse(proto: str, source: Source) -> Recorder:
    from antlr4.error.ErrorListener import ErrorListener
    from proto_schema_parser import Parser, ast

    class Strict(ErrorListener):  # type: ignore[misc]
        def syntaxError(self, *fault: Any) -> None:
            raise ValueError(f"line {fault[2]}: {fault[4]}")

    def strict(stage: Any) -> None:
        stage.removeErrorListeners()
        stage.addErrorListener(Strict())

    elements = Parser(setup_lexer=strict, setup_parser=strict).parse(proto).file_elements
    declared = dict(_declarations(elements, ""))
    package = next((each.name for each in elements if isinstance(each, ast.Package)), "")

    def reference(name: str, scope: str) -> Schema:
        if name in _SCALARS or _INTEGER.fullmatch(name):
            return {"type": _SCALARS.get(name, "integer")}
        name = name.removeprefix(".").removeprefix(f"{package}.")
        while scope and f"{scope}.{name}" not in declared:  # the innermost scope that has it
            scope = scope.rpartition(".")[0]
        return {"$ref": f"#/{scope}.{name}" if scope else f"#/{name}"}

    def schema(name: str, node: Any) -> Schema:
        if isinstance(node, ast.Enum):
            values = [each.name for each in node.elements if isinstance(each, ast.EnumValue)]
            return {"type": "string", "enum": values}
        properties: dict[str, Schema] = {}
        for field, said in _commented(node.elements):
            if isinstance(field, ast.MapField):
                values_ = reference(field.value_type, name)
                properties[field.name] = {"type": "object", "additionalProperties": values_}
            elif isinstance(field, ast.Field):
                one = reference(field.type, name)
                if field.cardinality == ast.FieldCardinality.REPEATED:
                    one = {"type": "array", "items": one}
                is_required = "REQUIRED" in f"{field.cardinality} {field.options}"
                is_required |= said.strip().startswith("Required.")
                properties[field.name] = one | {"description": said, "required": is_required}
        return {"type": "object", "properties": properties}

    types = {name: schema(name, node) for name, node in declared.items()}
    recorder = Recorder(source, Spec(types, source))
    for service in (each for each in elements if isinstance(each, ast.Service)):
        for rpc, said in _commented(service.elements):
            if isinstance(rpc, ast.Method):
                request, reply = (reference(e.type, "") for e in (rpc.input_type, rpc.output_type))
                recorder.add(
                    f"{service.name}/{rpc.name}",
                    name=rpc.name,
                    summary=": ".join(filter(None, [spell_out(rpc.name), first_sentence(said)])),
                    description=said,
                    deprecated=ast.Option("deprecated", True) in rpc.elements,
                    input_schema=recorder.inputs.resolve(request, source.path),
                    output_schema=recorder.outputs.resolve(reply, source.path),
                )
    return recorder


def _declarations(elements: list[Any], prefix: str) -> Iterator[tuple[str, Any]]:
    from proto_schema_parser import ast

    for each in elements:
        if isinstance(each, ast.Message | ast.Enum):
            yield prefix + each.name, each
            yield from _declarations(each.elements, f"{prefix}{each.name}.")


def _commented(elements: list[Any]) -> Iterator[tuple[Any, str]]:
    """Each element, those of a `oneof` too, with the comment above it."""
    from proto_schema_parser import ast

    comments: list[str] = []
    for element in elements:
        if isinstance(element, ast.Comment):
            comments += [] if element.inline or MARK.search(element.text) else [element.text]
            continue
        if isinstance(element, ast.OneOf):
            yield from _commented(element.elements)
        else:
            yield element, re.sub(r"(?m)\*+/|^\s*(?:/[/*]+|\*)", "", "\n".join(comments))
        comments = []
