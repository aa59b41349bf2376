"""`apirec operations`."""

import json
from typing import Any

import typer

from apirec.cli import options
from apirec.cli.batch import Batch, answer_batch, each_or_error, refuse_query
from apirec.cli.fields import takes
from apirec.cli.output import print_json, print_notes, print_operation, printable
from apirec.errors import ApirecError
from apirec.progress import log
from apirec.query import OperationsAnswer
from apirec.requests import OperationsRequest


class _Line(OperationsRequest):
    expect: Any = None  # ignored, so that labelled queries can be sent


@takes(OperationsRequest)
def operations(
    request: OperationsRequest,
    batch: Batch = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    if batch is not None:
        refuse_query(request, "k", "format")
        opened = options.open_model(model, encoder)

        def parse(line: bytes) -> OperationsRequest:
            given = _Line.parse(line).model_dump(exclude={"expect"}, exclude_unset=True)
            return request.model_copy(update=given)

        answer_batch(batch, parse, lambda each: each_or_error(opened.run, each))
        return
    if not request.text.strip():
        raise ApirecError('Describe the task: apirec operations "send an SMS"')
    answer = options.open_model(model, encoder).run(request)
    assert isinstance(answer, OperationsAnswer)
    if request.format:
        if answer.message:
            log.warning(answer.message)
        print(json.dumps(answer.tools, indent=None if as_json else 2), flush=True)
    elif as_json:
        print_json(answer.model_dump())
    else:
        _print(answer)


def _print(answer: OperationsAnswer) -> None:
    print_notes(answer)
    for clause in answer.unmet:
        typer.secho(printable(f'No operation fits "{clause}".'), fg="yellow")
    steps = [answer.results[place] for place in answer.steps]
    if steps:
        typer.secho("Calls, in order:" if steps[1:] else "Call:", fg="cyan")
    for place, step in enumerate(steps, 1):
        print_operation(step, f"{place:2}. ", in_full=True)
    others = [each for place, each in enumerate(answer.results) if place not in answer.steps]
    if steps and others:
        typer.secho("\nOther candidates:", fg="cyan")
    for other in others:
        print_operation(other, "  - ", in_full=False)
