"""`apirec evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from apirec.cli import options
from apirec.cli.output import print_json, printable
from apirec.errors import ApirecError
from apirec.methods import DEFAULT_METHOD
from apirec.progress import log

_USUAL_METHODS = ("keyword", "semantic", DEFAULT_METHOD)


class SplitName(StrEnum):
    describe = "describe"
    complete = "complete"


Splits = Annotated[
    list[SplitName] | None,
    typer.Option(
        "--split", metavar="NAME", help="describe holds out apps, complete links. Default: both."
    ),
]
Cutoff = Annotated[
    int, typer.Option("-k", min=1, max=1000, metavar="N", help="Judge the top N of each list.")
]
MaxQueries = Annotated[
    int | None,
    typer.Option(
        "--max-queries",
        min=5,
        metavar="N",
        help="Ask a seeded sample of at most N queries a task. Default: 2000 of those held out.",
    ),
]


def evaluate(
    sources: options.Sources,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar="NAME",
            help=f"A method or module:Class to compare with popular. "
            f"Default: {', '.join(_USUAL_METHODS)}.",
        ),
    ] = None,
    queries: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Test on these labelled queries, holding nothing out."),
    ] = None,
    names: Splits = None,
    of_operations: Annotated[
        bool, typer.Option("--operations", help="Score operations, on logged tasks or --queries.")
    ] = False,
    k: Cutoff = 5,
    max_queries: MaxQueries = None,
    values: options.Set = None,
    settings_file: options.SettingsFile = None,
    encoder: options.Encoder = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    report_file: Annotated[
        Path | None,
        typer.Option("--report", metavar="FILE.html", help="Also write tables and plots."),
    ] = None,
    export_folder: Annotated[
        Path | None,
        typer.Option("--export", metavar="FOLDER", help="Also write the splits and rankings."),
    ] = None,
) -> None:
    """Compare methods on held-out apps and links, or on your own labelled queries."""
    from apirec.evaluation import export, operations, report, splits, views
    from apirec.evaluation.comparison import compare
    from apirec.evaluation.labelled import labelled_split
    from apirec.text.encoder import NO_ENCODER

    if queries and names:
        raise ApirecError("--queries holds nothing out, so it takes no --split. Drop one of them.")
    if report_file and (
        report_file.is_dir() or report_file.suffix.lower() not in (".html", ".htm")
    ):
        raise ApirecError(f"--report takes a file whose name ends in .html, not {report_file}.")
    if export_folder:
        export.check_folder(export_folder)
    chosen = [*(methods or _USUAL_METHODS), *[operations.METHOD] * of_operations]
    settings = options.settings_per_method(chosen, values, settings_file, encoder)
    if not methods and str(settings["semantic"].get("encoder", "")).lower() == NO_ENCODER:
        del settings["semantic"]
    opened = options.open_catalog(sources)
    catalog = operations.operations_catalog(opened) if of_operations else opened
    if of_operations:
        names = names or (None if queries else [SplitName.describe])
    if queries:
        tests = [labelled_split(catalog, queries, max_queries)]
    else:
        limit = max_queries or splits.MAX_QUERIES
        tests = splits.make_splits(catalog, names or splits.SPLITS, splits.TEST_SEED, limit)

    comparison = operations.with_short_name(compare(catalog, tests, settings, seed, k))
    if as_json:
        print_json(comparison.to_json())
        for warning in comparison.warnings:
            log.warning(warning)
    else:
        print("\n".join(map(printable, views.text_lines(comparison))))
    if export_folder:
        export.export(comparison, export_folder)
        log.info(f"Wrote the splits and rankings to {export_folder}.")
    if report_file:
        title = f"Evaluation of {', '.join(Path(source).resolve().name for source in sources)}"
        report.write_page(report_file, title, views.report_blocks(comparison))
        log.info(f"Wrote the report to {report_file}.")
    if comparison.failures:
        raise ApirecError("\n".join(comparison.failures))
