"""The links among a few calls: what feeds each input, and what nothing does."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from apirec.operations.clauses import Given
from apirec.operations.fields import Field, Interface
from apirec.operations.links import best_output
from apirec.operations.wording import Action


class Call(NamedTuple):
    api: str
    interface: Interface
    suppliers: Container[str] = ()
    """The other APIs that keep records whose handles it takes."""


class Feed(NamedTuple):
    input: str
    source: int
    """Its place among the calls that were offered."""
    output: str
    """Empty if the source's schema does not say where the value is."""


def feeds(call: Call, earlier: Sequence[Call], stated: Given) -> tuple[list[Feed], list[str]]:
    """What the earlier calls give to a call's inputs, and its required inputs that are left."""
    found, missing = [], []
    for field in call.interface.inputs:
        if field.kind and field.nouns[-1] in stated.nouns:
            continue
        # An optional input with a common name is a filter, and needs nothing.
        options = [
            (place, output)
            for place, source in enumerate(earlier if field.is_main or field.kind else ())
            if (output := _output(source, call, field))
        ]
        if options:
            place, output = max(options, key=lambda o: (bool(o[1].path), o[1].is_main, o[0]))
            found.append(Feed(field.path, place, output.path))
        elif field.is_main:
            missing.append(field.path)
    return found, missing


def _output(source: Call, call: Call, wanted: Field) -> Field | None:
    if source.interface.action == Action.DELETE:
        return None
    # What a call must be given, it does not supply.
    if any(each.is_main and each.key == wanted.key for each in source.interface.inputs):
        return None
    shares_records = source.api == call.api or source.api in call.suppliers
    output = best_output(source.interface, wanted, shares_records)
    return output if output and (wanted.is_main or output.is_main) else None
