"""`apirec plan`."""

import typer

from apirec.cli import options
from apirec.cli.batch import Batch, answer_batch, each_or_error, refuse_query
from apirec.cli.fields import takes
from apirec.cli.output import (
    print_call,
    print_json,
    print_labelled,
    print_notes,
    print_results,
    print_start,
    printable,
)
from apirec.cli.scan import Repo, answer_for
from apirec.errors import ApirecError
from apirec.query import BatchPlanQuery, Need, Plan
from apirec.requests import PlanRequest


@takes(PlanRequest)
def plan(
    request: PlanRequest,
    batch: Batch = None,
    repo: Repo = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    as_json: options.AsJson = False,
) -> None:
    if batch is not None:
        if repo:
            raise ApirecError("--batch reads whole queries: it takes no --repo.")
        refuse_query(request, "k")
        opened = options.open_model(model, encoder).with_llm(options.open_llm(llm, llm_url))

        def answer_line(query: BatchPlanQuery) -> Plan:
            return opened.plan(**query.model_dump(exclude={"expect"}), k=request.k)

        answer_batch(batch, BatchPlanQuery.parse, lambda each: each_or_error(answer_line, each))
        return
    if not (request.text.strip() or request.app or request.needs or repo):
        raise ApirecError('Describe the app: apirec plan "shop with card payments and SMS alerts"')
    reader = options.open_llm(llm, llm_url)
    answer = answer_for(options.open_model(model, encoder).with_llm(reader), request, repo)
    assert isinstance(answer, Plan)
    if as_json:
        print_json(answer.model_dump())
        return
    print_notes(answer)
    picks = 0
    for need in answer.needs:
        picks += need.pick is not None
        _print_need(need, picks)


def _print_need(need: Need, place: int) -> None:
    typer.secho(printable(need.text) + " (implied)" * need.implied, fg="cyan")
    if need.pick:
        print_results([need.pick], place)
        print_labelled("Not checked", "; ".join(need.unchecked))
    elif need.met_by:
        typer.echo(printable(f"    Already met by {need.met_by.name}."))
    else:
        typer.secho(printable(f"    {need.message}"), fg="yellow")
    if need.operation:
        print_call(need.operation)
    if need.start:
        print_start(need.start, brief=True)
    if need.alternatives:
        names = ", ".join(api.name for api in need.alternatives)
        typer.echo(printable(f"    Alternatives: {names}"))
    typer.echo()
