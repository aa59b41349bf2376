"""GraphQL schemas. Each root field is an operation, whose id is such as `query user`."""

from typing import Any

from apirec.catalog.operations import Schema
from apirec.importers.formats.recorder import Recorder
from apirec.importers.formats.specs import Spec
from apirec.importers.source import Source
from apirec.importers.tidy import first_sentence, spell_out

_SCALARS = {"Int": "integer", "Float": "number", "Boolean": "boolean"}
_SCALARS |= {"String": "string", "ID": "string"}


def parse(sdl: str, source: Source) -> Recorder:
    from graphql import language

    definitions: Any = language.parse(sdl).definitions
    declared = [root for each in definitions for root in getattr(each, "operation_types", ()) or ()]
    roots = {name: name.title() for name in ("query", "mutation", "subscription")}
    roots |= {root.operation.value: root.type.name.value for root in declared}
    kinds = {name: kind for kind, name in roots.items()}
    types: dict[str, Schema] = {}
    for each in definitions:
        if "_type_" in each.kind:  # a definition, or an extension of one
            _add_type(types.setdefault(each.name.value, {}), each)
    recorder = Recorder(source, Spec(types, source))
    for each in definitions:
        is_root = each.kind.startswith("object_type") and each.name.value in kinds
        for field in each.fields or () if is_root else ():
            name, said = field.name.value, _description(field)
            recorder.add(
                f"{kinds[each.name.value]} {name}",
                name=name,
                summary=": ".join(filter(None, [spell_out(name), first_sentence(said)])),
                description=said,
                deprecated=any(each.name.value == "deprecated" for each in field.directives or ()),
                input_schema=recorder.inputs.resolve(_object(field.arguments), source.path),
                output_schema=recorder.outputs.resolve(_reference(field.type), source.path),
            )
    return recorder


def _add_type(schema: Schema, node: Any) -> None:
    if node.kind.startswith("enum"):
        schema["type"] = "string"
        schema.setdefault("enum", []).extend(each.name.value for each in node.values or ())
    elif node.kind.startswith("union"):
        schema.setdefault("anyOf", []).extend(map(_reference, node.types or ()))
    elif not node.kind.startswith("scalar"):
        schema.setdefault("allOf", []).append(_object(node.fields))


def _object(fields: Any) -> Schema:
    properties, required = {}, []
    for field in fields or ():
        properties[field.name.value] = _reference(field.type) | {"description": _description(field)}
        if field.type.kind == "non_null_type" and not getattr(field, "default_value", None):
            required.append(field.name.value)
    return {"type": "object", "properties": properties, "required": required}


def _reference(node: Any) -> Schema:
    if node.kind == "non_null_type":
        return _reference(node.type)
    if node.kind == "list_type":
        return {"type": "array", "items": _reference(node.type)}
    name = node.name.value
    return {"type": _SCALARS[name]} if name in _SCALARS else {"$ref": f"#/{name}"}


def _description(field: Any) -> str:
    above = field.loc.start_token.prev  # older schemas describe a field in a comment
    is_note = above.kind.name == "COMMENT" and above.prev.line < above.line
    said = field.description or (is_note and above)
    return said.value if said else ""
