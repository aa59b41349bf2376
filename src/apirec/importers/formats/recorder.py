"""Collecting the operation records of one API. All formats' records pass through here."""

from typing import Any

from apirec.catalog.operations import Operation, Operations, Schema, to_line
from apirec.importers.entries import says_retired
from apirec.importers.formats.schemas import Schemas, Scrubber, arguments
from apirec.importers.formats.specs import Spec
from apirec.importers.limits import MAX_DESCRIPTION, MAX_LINE
from apirec.importers.source import Source
from apirec.importers.tidy import first_sentence, plain, spell_out
from apirec.text import secrets

_MAX_ID = 1000


class Recorder:
    """Makes records with bounded text and no credentials, and reports what they lost."""

    def __init__(self, source: Source, spec: Spec | None = None) -> None:
        self._source, self._scrubber = source, Scrubber(source)
        self.clean = self._scrubber.clean
        self._lines: dict[str, bytes] = {}
        self._phrases: dict[bool, list[str]] = {False: [], True: []}
        self._cut = 0
        spec = spec or Spec({}, source)
        self.inputs = Schemas(spec, self._scrubber, inputs=True)
        self.outputs = Schemas(spec, self._scrubber, inputs=False)

    def add(
        self,
        id_: str,
        *,
        name: str = "",
        summary: object = "",
        description: object = "",
        deprecated: bool = False,
        input_schema: Schema | None = None,
        output_schema: Schema | None = None,
    ) -> None:
        """Record an operation, whose schemas come from `inputs` and `outputs`."""
        id_, name = (plain(secrets.scrub_known(each[:_MAX_ID])) for each in (id_, name))
        if not id_ or id_ in self._lines:
            self._source.note(f"left out an operation with {'a repeated' if id_ else 'no'} name")
            return
        line = self.clean(summary, MAX_LINE) or self.clean(first_sentence(description), MAX_LINE)
        about = self.clean(description, MAX_DESCRIPTION)
        operation = Operation.model_construct(
            id=id_,
            name="" if name == id_ else name,
            summary=line or spell_out(name or id_),
            description="" if about.rstrip(".") == line else about,
            deprecated=deprecated or says_retired(line),
            input_schema=arguments({}) | (input_schema or {}),
            output_schema=output_schema or {},
        )
        self._lines[id_] = to_line(operation)
        self._phrases[operation.deprecated].append(operation.summary)

    def standalone(self, schema: Any, inputs: bool) -> Schema:
        """Resolve a schema whose `$ref`s point into itself, as a tool's do."""
        if not isinstance(schema, dict) or not schema:
            return {}
        resolver = Schemas(Spec(schema, self._source), self._scrubber, inputs)
        resolved = resolver.resolve(schema, self._source.path)
        self._cut += inputs and resolver.cut
        return resolved

    @property
    def summaries(self) -> list[str]:
        """For `Api.operations`: those that are not deprecated, or all where all are."""
        return self._phrases[False] or self._phrases[True]

    def finish(self) -> bytes:
        """The records, as an entry holds them."""
        if cut := self._cut + self.inputs.cut:
            self._source.note(f"cut {cut:,} input schemas that are recursive or past the limits")
        return Operations.of_lines(self._lines.values()).data

    def __contains__(self, id_: str) -> bool:
        return id_ in self._lines
