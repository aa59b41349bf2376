"""`apirec recommend`."""

import sys
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from apirec.cli import options
from apirec.cli.fields import takes
from apirec.cli.output import print_answer, print_json
from apirec.cli.scan import Repo, answer_for
from apirec.errors import ApirecError
from apirec.files import lines_or_errors
from apirec.query import BatchQuery, Query
from apirec.requests import RecommendRequest

if TYPE_CHECKING:
    from apirec import Recommender


@takes(RecommendRequest)
def recommend(
    request: RecommendRequest,
    batch: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Answer one JSON query a line; - is standard input."),
    ] = None,
    repo: Repo = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    if batch is not None:
        if repo or request.model_dump(exclude={"k"}, exclude_defaults=True):
            raise ApirecError("--batch reads whole queries: put the text and filters in the file.")
        with sys.stdin.buffer if batch == "-" else Path(batch).open("rb") as stream:
            name = "standard input" if batch == "-" else batch
            _answer_batch(options.open_model(model, encoder), stream, name, request.k)
        return
    if not (request.text.strip() or request.uses or request.app or repo):
        raise ApirecError('Describe the app, or give --uses or --app: apirec recommend "send SMS"')
    print_answer(answer_for(options.open_model(model, encoder), request, repo), as_json)


def _answer_batch(model: Recommender, stream: BinaryIO, name: str, k: int) -> None:
    lines, numbers = tee(lines_or_errors(stream))
    failures = 0
    for (number, _), answer in zip(numbers, model.answer_all(_parse(lines), k), strict=True):
        if isinstance(answer, ApirecError):
            failures += 1
            print_json({"error": f"{name}, line {number}: {answer}"})
        else:
            print_json(answer.model_dump())
    if failures:
        raise ApirecError(f'{failures} of the queries in {name} failed; see their "error" lines.')


def _parse(lines: Iterator[tuple[int, bytes | ApirecError]]) -> Iterator[Query | ApirecError]:
    for _, line in lines:
        try:
            yield BatchQuery.parse(line) if isinstance(line, bytes) else line
        except ApirecError as error:
            yield error
