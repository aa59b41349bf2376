"""`--batch`: one JSON query a line in, and one JSON answer or error a line out."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from apirec.cli.output import print_json
from apirec.errors import ApirecError
from apirec.files import lines_or_errors

Batch = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Answer one JSON query a line; - is standard input."),
]


def answer_batch[Q](
    file: str,
    parse: Callable[[bytes], Q],
    answer_all: Callable[[Iterator[Q | ApirecError]], Iterable[BaseModel | ApirecError]],
) -> None:
    """Print each line's answer. A bad line gets an error in its place, and fails the command."""
    name, failures = "standard input" if file == "-" else file, 0
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
        lines, numbers = tee(lines_or_errors(stream))
        answers = answer_all(each_or_error(parse, (line for _, line in lines)))
        for (number, _), answer in zip(numbers, answers, strict=True):
            if isinstance(answer, ApirecError):
                failures += 1
                print_json({"error": f"{name}, line {number}: {answer}"})
            else:
                print_json(answer.model_dump())
    if failures:
        raise ApirecError(f'{failures} of the queries in {name} failed; see their "error" lines.')


def each_or_error[A, B](
    function: Callable[[A], B], items: Iterable[A | ApirecError]
) -> Iterator[B | ApirecError]:
    """The function's result for each item, or its error. An error among the items is passed on."""
    for item in items:
        try:
            yield item if isinstance(item, ApirecError) else function(item)
        except ApirecError as error:
            yield error


def refuse_query(request: BaseModel, *allowed: str) -> None:
    """Refuse a command line that holds any part of a query, other than these fields."""
    if request.model_dump(exclude={*allowed}, exclude_defaults=True):
        raise ApirecError("--batch reads whole queries: put the text and filters in the file.")
