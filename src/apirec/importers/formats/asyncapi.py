"""AsyncAPI 2 and 3: one API a document."""

import re
from typing import Any

from apirec.importers.entries import Entry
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
from apirec.importers.tidy import first_sentence, spell_out, text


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
    return spec.entry(operations, list(map(_url, servers)), auth)


def _operation(spec: Spec, node: Node, channel: Node, name: str) -> Operation:
    node = _with_traits(spec, node)
    line = describe(node, spell_out(name))
    if not node.fields.keys() & {"summary", "title", "description"}:
        message = spec.at(node, "message")
        messages = spec.listed(message, "oneOf") or spec.listed(node, "messages")
        messages = messages or [message, *spec.children(channel, "messages").values()]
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
