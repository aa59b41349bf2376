"""AsyncAPI 2 and 3: one API a document."""

import re
from typing import Any

from apirec.importers.entries import Entry
from apirec.importers.formats.recorder import Recorder
from apirec.importers.formats.schemas import arguments
from apirec.importers.formats.specs import (
    Node,
    Operation,
    Spec,
    auth_name,
    current,
    describe,
    fill_variables,
    spec_format,
)
from apirec.importers.source import Source
from apirec.importers.tidy import first_sentence, mapping, spell_out, text


def recognises(item: Any, source: Source) -> bool:
    return bool(re.match(r"\d\.\d", text(item.get("asyncapi"))))


def read(spec: Spec) -> Entry:
    # Version 2 keeps operations inside their channels; in version 3 they point to them.
    found = [
        (spec.at(channel, action), channel, f"{action} {name}")
        for name, channel in spec.children(spec.root, "channels").items()
        for action in ("publish", "subscribe")
        if action in channel.fields
    ] + [
        (operation, spec.at(operation, "channel"), name)
        for name, operation in spec.children(spec.root, "operations").items()
    ]
    operations = [_operation(spec, *each) for each in found]
    servers = list(spec.children(spec.root, "servers").values())
    declared = spec.children(spec.root, "components", "securitySchemes")
    holders = [*servers, *(each.node for each in current(operations))]
    required = [
        scheme
        for holder in holders
        for each in spec.listed(holder, "security")
        for scheme in [declared[name] for name in each.fields if name in declared] or [each]
    ]
    auth = list(map(auth_name, required or declared.values()))
    if servers and not required and all(each.fields.get("security") == [] for each in servers):
        auth = ["none"]
    entry = spec.entry(operations, list(map(_url, servers)), auth)
    recorder = Recorder(spec.source, spec)
    for operation, (_, channel, _) in zip(operations, found, strict=True):
        _record(recorder, spec, operation, channel)
    entry.operations = recorder.finish()
    return entry


def _record(recorder: Recorder, spec: Spec, operation: Operation, channel: Node) -> None:
    """A message that the application receives is a caller's input, and one it sends an output."""
    node, inputs = operation.node, recorder.inputs
    properties = {
        name: inputs.resolve(each.fields.get("schema") or each.fields, each.file, name)
        for name, each in spec.children(channel, "parameters").items()
    }
    is_input = node.fields.get("action") == "receive" or operation.route.startswith("publish ")
    payloads = []
    for fields, file in _messages(spec, node, channel):
        if given := mapping(fields.get("payload")):
            schema = given.get("schema") if "schemaFormat" in given else given
            payloads.append((inputs if is_input else recorder.outputs).resolve(schema, file))
    payload = {"anyOf": payloads} if payloads[1:] else next(iter(payloads), {})
    properties |= {"payload": payload} if is_input and payload else {}
    recorder.add(
        operation.route,
        name=text(node.fields.get("operationId")),
        summary=operation.line,
        description=node.fields.get("description"),
        deprecated=operation.deprecated,
        input_schema=arguments(properties, properties),
        output_schema={} if is_input else payload,
    )


def _messages(spec: Spec, node: Node, channel: Node) -> list[Node]:
    message = spec.at(node, "message")
    messages = spec.listed(message, "oneOf") or spec.listed(node, "messages")
    return messages or [message, *spec.children(channel, "messages").values()]


def _operation(spec: Spec, node: Node, channel: Node, name: str) -> Operation:
    node = _with_traits(spec, node)
    line = describe(node, spell_out(name))
    if not node.fields.keys() & {"summary", "title", "description"}:
        messages = _messages(spec, node, channel)
        about, *of_messages = (
            first_sentence(fields.get("summary") or fields.get("description"))
            for fields, _ in (channel, *(_with_traits(spec, each) for each in messages))
        )
        line = ": ".join(filter(None, [line, about or "; ".join(filter(None, of_messages))]))
    return Operation(name, node, line)


def _with_traits(spec: Spec, node: Node) -> Node:
    traits = {k: v for trait in spec.listed(node, "traits") for k, v in trait.fields.items()}
    return Node(traits | node.fields, node.file)


def _url(server: Node) -> str:
    fields = server.fields
    url = text(fields.get("url")) or text(fields.get("host")) + text(fields.get("pathname"))
    if url and "//" not in url:
        url = f"{text(fields.get('protocol')) or 'https'}://{url}"
    return fill_variables(url, server)


FORMAT = spec_format(recognises, read)
