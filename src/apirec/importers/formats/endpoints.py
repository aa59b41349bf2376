"""The record of an OpenAPI operation: its parameters, body and response as two schemas."""

from apirec.catalog.operations import Schema
from apirec.importers.formats.recorder import Recorder
from apirec.importers.formats.schemas import LOCATION, MAX_INPUT_TEXT, arguments, is_plain_name
from apirec.importers.formats.specs import Node, Operation, Spec
from apirec.importers.tidy import first_sentence, mapping, text

BODY = "body"
SET_BY_CLIENT = {"accept", "content-type", "content-length", "authorization"}


def record(recorder: Recorder, spec: Spec, operation: Operation, item: Node) -> None:
    """Add an operation of the path `item`."""
    node, fields = operation.node, operation.node.fields
    method, _, path = operation.route.partition(" ")
    name, summary = text(fields.get("operationId")), text(fields.get("summary"))
    description = fields.get("description") or item.fields.get("description")
    if " " not in summary and summary.isascii():  # an identifier, which says less than a sentence
        name, summary = name or summary, first_sentence(description) or summary
    recorder.add(
        f"{method.upper()} {path}",
        name=name,
        summary=summary or ("" if name else operation.line),
        description=description,
        deprecated=operation.deprecated,
        input_schema=_input(recorder, spec, item, node),
        output_schema=_output(recorder, spec, node),
    )


def _input(recorder: Recorder, spec: Spec, item: Node, node: Node) -> Schema:
    listed = [*spec.listed(item, "parameters"), *spec.listed(node, "parameters")]
    parameters = {(text(p.fields.get("in")), text(p.fields.get("name"))): p for p in listed}
    properties: dict[str, Schema] = {}
    form: dict[str, Schema] = {}
    required: list[str] = []
    required_in_form: list[str] = []
    body = spec.at(node, "requestBody")
    for (place, name), parameter in parameters.items():
        if place == "body":
            body = parameter
        elif is_plain_name(name) and not (place == "header" and name.lower() in SET_BY_CLIENT):
            schema = _described(recorder, parameter, name)
            is_required = place == "path" or parameter.fields.get("required") is True
            if place == "formData":
                form[name] = schema
                required_in_form += [name] * is_required
            else:
                key = f"{name}_{place}" if name in properties or name == BODY else name
                properties[key] = schema | {LOCATION: recorder.clean(place, 20)}
                required += [key] * is_required
    if form or body.fields:
        whole = arguments(form, required_in_form) if form else _described(recorder, body, "")
        properties[BODY] = whole
        # Many specs leave out that the body is required, and say so of its fields.
        required += [BODY] * (body.fields.get("required") is True or "required" in whole)
    return arguments(properties, required)


def _described(recorder: Recorder, holder: Node, name: str) -> Schema:
    """The schema of a parameter or body. In version 2 a parameter is its own schema."""
    fields = holder.fields
    about = recorder.clean(fields.get("description"), MAX_INPUT_TEXT)
    own = _content_schema(fields) or (fields if name else None)
    schema = recorder.inputs.resolve(own, holder.file, f"{name} {about}" if name else "")
    return schema | {"description": about} if about else schema


def _output(recorder: Recorder, spec: Spec, node: Node) -> Schema:
    responses = spec.at(node, "responses")
    codes = sorted(code for code in responses.fields if code.startswith("2")) or ["default"]
    for code in codes:
        response = spec.at(responses, code)
        if schema := _content_schema(response.fields):
            return recorder.outputs.resolve(schema, response.file)
    return {}


def _content_schema(fields: Schema) -> object:
    content = mapping(fields.get("content"))
    kinds = sorted(content, key=lambda kind: "json" not in kind)
    schemas = (mapping(content[kind]).get("schema") for kind in kinds)
    return fields.get("schema") or next(filter(None, schemas), None)
