"""`apirec enrich`."""

import shlex
from typing import Annotated

import typer

from apirec.cli import options
from apirec.cli.output import printable
from apirec.errors import ApirecError, LanguageModelError


def enrich(
    catalog: Annotated[str, typer.Argument(metavar="CATALOG", help="A catalog folder.")],
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    examples: Annotated[
        int, typer.Option(min=1, max=50, metavar="N", help="How many each API should have.")
    ] = 5,
    api: Annotated[
        list[str] | None, typer.Option("--api", metavar="API", help="Write for this API only.")
    ] = None,
    jobs: Annotated[
        int, typer.Option(min=1, max=64, metavar="N", help="Requests sent at once.")
    ] = 4,
) -> None:
    """Have a language model write example requests for a catalog's APIs."""
    from apirec.llm.examples import enrich

    model = options.open_llm(llm, llm_url)
    if model is None:
        raise ApirecError(f"enrich needs a language model, such as {options.LLM_EXAMPLE}")
    try:
        done = enrich(catalog, model, examples, api or (), jobs)
    except LanguageModelError as error:
        raise ApirecError(
            f"{error}\nAny examples so far are saved. Run it again to go on."
        ) from error
    if done.undescribed:
        typer.echo(
            f"APIs passed over for having no description or operations: {done.undescribed:,}"
        )
    if not done.examples:
        typer.echo("Nothing to add.")
        return
    typer.echo(f"Example apps added: {done.examples:,}. APIs enriched: {done.apis:,}.")
    typer.echo(printable(f"Next: apirec train {shlex.quote(catalog)} -o model"))
