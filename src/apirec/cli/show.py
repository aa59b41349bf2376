"""`apirec show`."""

from pathlib import Path
from typing import Annotated

import typer

from apirec.cli import options
from apirec.cli.output import print_json, print_labelled, print_start, printable
from apirec.cli.scan import keep_languages
from apirec.details import ApiDetails

_EXAMPLES = 5


def show(
    api: Annotated[str, typer.Argument(metavar="API", help="An id, name, alias or package.")],
    repo: Annotated[
        Path | None,
        typer.Option("--repo", metavar="PATH", help="List the SDKs for this repository only."),
    ] = None,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    """Show one API: what it does, how to start with it, and which apps use it."""
    recommender = options.open_model(model, encoder)
    details = recommender.show(api)
    if repo:
        keep_languages(details.start, recommender.scan(repo))
    if as_json:
        print_json(details.model_dump())
        return
    beside = printable("  ".join(filter(None, [details.id, details.url])))
    typer.echo(
        f"{typer.style(printable(details.name), bold=True)}  {typer.style(beside, dim=True)}"
    )
    print_labelled("", details.description)
    if details.deprecated:
        names = ", ".join(each.name for each in details.substitutes)
        print_labelled("Deprecated", f"use {names}" if names else "no clear substitute")
    print_labelled("Also called", ", ".join(details.aliases))
    print_labelled("Tags", ", ".join(details.tags))
    print_labelled("Attributes", "; ".join(f"{k}={v}" for k, v in details.attributes.items()))
    print_start(details.start)
    _print_apps(details)


def _print_apps(details: ApiDetails) -> None:
    apps = [app.name for app in details.used_by if not app.example]
    if more := details.usage - len(apps):
        apps.append(f"and {more:,} more")
    print_labelled("Used by", ", ".join(apps))
    examples = [app.name for app in details.used_by if app.example]
    print_labelled("Example apps", ", ".join(examples[:_EXAMPLES]))
