"""`apirec import`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from apirec.cli import options
from apirec.cli.output import print_json, printable
from apirec.errors import ApirecError
from apirec.progress import log


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


class ImportCommand(TyperCommand):
    """Lets `--repos` take several folders, as a shell gives them for `clones/*`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for each in args:
            if spelt[-2:-1] == ["--repos"] and not each.startswith("-") and each != "starter":
                spelt.append("--repos")
            spelt.append(each)
        return super().parse_args(ctx, spelt)


def import_(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="CATALOG", help="The folder to create or update."),
    ],
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=]SOURCE...", help="Files, folders, or starter."),
    ] = None,
    repos: Annotated[
        list[str] | None,
        typer.Option(
            "--repos", metavar="FOLDER...", help="Repositories, or folders of them: each is an app."
        ),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--as",
            metavar="[TABLE=]KIND",
            help="apis, apps or skip: for the file or sheet TABLE, or for any unclear table.",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="FIELD=HEADER", help="Read a field from this column."),
    ] = None,
    dropped: Annotated[
        list[str] | None,
        typer.Option("--drop-column", metavar="HEADER", help="Keep this column out."),
    ] = None,
    kept: Annotated[
        list[str] | None,
        typer.Option("--keep-column", metavar="HEADER", help="Store this column as an attribute."),
    ] = None,
    dates: Annotated[
        DateOrder | None, typer.Option(help="Whether 01/02/2024 has its day or month first.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The code page of files that are not Unicode."),
    ] = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="Remove what was imported from this source."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a broken file.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, but write nothing.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List everything.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Build or update a catalog from tables, OpenAPI, AsyncAPI, Backstage, n8n and MCP files."""
    from apirec.importers import TableOptions, import_sources

    if not (sources or repos or forget):
        raise ApirecError("Give the files or folders to import: apirec import specs/ -o catalog")
    tables = TableOptions(
        _parse_kinds(kinds or ()),
        {field.lower(): header for field, header in options.pairs("--column", columns)},
        dates.value if dates else None,
        encoding,
        dropped or (),
        kept or (),
    )
    report = import_sources(
        sources or (), output, tables, strict, forget or (), dry_run, options.workers(), repos or ()
    )
    for remark in report.broken:
        log.warning("Skipped %s.", remark)
    if as_json:
        print_json(report.model_dump())
    else:
        typer.echo("\n".join(map(printable, report.lines(verbose))))
    log.info("Wrote nothing: this was a dry run." if dry_run else f"Saved the catalog in {output}.")


def _parse_kinds(values: Sequence[str]) -> dict[str, str]:
    kinds = {}
    for value in values:
        table, _, kind = value.rpartition("=")
        if kind.lower() not in ("apis", "apps", "skip"):
            raise ApirecError(
                f"--as takes apis, apps or skip, alone or after TABLE=, not {value!r}."
            )
        kinds[Path(table).name] = kind.lower()
    return kinds
