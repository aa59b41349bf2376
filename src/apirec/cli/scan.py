"""`apirec scan`, and the option `--repo` of other commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apirec.cli import options
from apirec.cli.output import print_json, printable
from apirec.errors import ApirecError
from apirec.progress import log
from apirec.query import MAX_NAMES, Answer, Plan, Start
from apirec.requests import PlanRequest, RecommendRequest
from apirec.scanning.report import Scan, Use

if TYPE_CHECKING:
    from apirec import Recommender

Repo = Annotated[
    Path | None,
    typer.Option(
        "--repo",
        metavar="PATH",
        help="A repository: its APIs are in use, and its README is the text if none is given.",
    ),
]
_LINES_SHOWN = 3


def scan(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The repository's folder.")],
    fail_on_deprecated: Annotated[
        bool,
        typer.Option("--fail-on-deprecated", help="Exit with status 1 if one is deprecated."),
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List more evidence.")] = False,
    model: options.Model = None,
    encoder: options.Encoder = None,
    as_json: options.AsJson = False,
) -> None:
    """List the APIs that a repository uses, with evidence by file and line."""
    if model and options.model_folder(model):
        found = options.open_model(model, encoder).scan(path)
    else:
        found = _scan_with_starter(path, encoder)
    _warn(found)
    if as_json:
        print_json(found.model_dump())
    else:
        for use in found.uses:
            _print_use(use, verbose)
        log.info("APIs found: %s. Files read: %s.", len(found.uses), f"{found.files:,}")
    if fail_on_deprecated and (old := [use.name for use in found.uses if use.deprecated]):
        log.warning("Deprecated APIs are in use: %s.", ", ".join(old))
        raise typer.Exit(1)


def answer_for(
    model: Recommender, request: RecommendRequest | PlanRequest, path: Path | None
) -> Answer:
    """Answer a request for a repository, if given. A plan's SDKs are those for its languages."""
    if path is None:
        return model.run(request)
    found = model.scan(path)
    _warn(found)
    text = request.text.strip() or found.description
    if not (text or request.app or getattr(request, "needs", found.uses or request.uses)):
        raise ApirecError(f"{path} has no README that describes it. Add a description of the app.")
    log.info("In use in %s: %s.", path, ", ".join(use.name for use in found.uses) or "no known API")
    uses = [*request.uses, *(use.id for use in found.uses)][:MAX_NAMES]
    answer = model.run(request.model_copy(update={"text": text, "uses": uses}))
    for need in answer.needs if isinstance(answer, Plan) else ():
        if need.start:
            keep_languages(need.start, found)
    return answer


def keep_languages(start: Start, found: Scan) -> None:
    """Keep the SDKs for a repository's languages, its main one first, if any is known."""
    if found.languages:
        start.sdks = [sdk for each in found.languages for sdk in start.sdks if sdk.language == each]


def _scan_with_starter(path: Path, encoder: str | None) -> Scan:
    """Only substitutes need the model, which a fresh CI job would have to train first."""
    from apirec.catalog import storage
    from apirec.catalog.records import Api
    from apirec.scanning.scanner import Scanner

    apis = storage.read_records(storage.STARTER_FOLDER / storage.APIS_FILE, Api).records
    found = Scanner(apis).scan(path)
    if not any(use.deprecated for use in found.uses):
        return found
    from apirec.tasks.scan import add_substitutes

    return add_substitutes(options.open_model(None, encoder).engine, found)


def _warn(found: Scan) -> None:
    for problem in found.problems:
        log.warning("%s.", printable(str(problem)))


def _print_use(use: Use, verbose: bool) -> None:
    line = typer.style(printable(use.name), bold=True)
    if use.deprecated:
        names = ", ".join(each.name for each in use.substitutes)
        flag = f"deprecated: use {names}" if names else "deprecated"
        line += f"  {typer.style(printable(flag), fg='yellow')}"
    typer.echo(line)
    shown = use.evidence if verbose else use.evidence[:_LINES_SHOWN]
    for each in shown:
        typer.echo(printable(f"    {each.file}:{each.line}  {each.kind} {each.name}"))
    if more := len(use.evidence) - len(shown):
        typer.secho(f"    and {more} more", dim=True)
