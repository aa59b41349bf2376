"""`apirec reproduce`."""

import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import typer

from apirec.cli import options
from apirec.cli.fetch import Mirror
from apirec.errors import ApirecError, did_you_mean
from apirec.progress import log


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="ngcf or topic-bayes.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE.html", help="The report. Default: PAPER.html."
        ),
    ] = None,
    mirror: Mirror = None,
    folder: Annotated[
        str | None,
        typer.Option("--catalog", metavar="CATALOG", help="Use this instead of downloading."),
    ] = None,
    seed: options.Seed = 0,
    quick: Annotated[
        bool, typer.Option("--quick", help="A tiny run that only checks the set-up.")
    ] = False,
) -> None:
    """Run a paper's experiments on its data, and write a report with its figures beside ours."""
    from apirec.catalog import public
    from apirec.evaluation.papers import PAPERS
    from apirec.evaluation.report import write_page

    if paper not in PAPERS:
        raise ApirecError(
            f"No paper is called {paper!r}.{did_you_mean(paper, PAPERS)} "
            f"The papers are {' and '.join(PAPERS)}."
        )
    if folder is not None and mirror is not None:
        raise ApirecError("--catalog needs no download. Give it or --mirror, not both.")
    output = output or Path(f"{paper}.html")
    _check_destination(output)
    started = time.perf_counter()
    if folder is None:
        catalog = public.fetch(PAPERS[paper].data_set, mirror)
    else:
        catalog = options.open_catalog([folder])
    report = resolve_name(PAPERS[paper].reproduce)(catalog, seed, quick)
    write_page(output, report.title, report.blocks)
    log.info(f"Reproduced {paper} in {time.perf_counter() - started:.0f} s. The report:")
    print(output)


def _check_destination(output: Path) -> None:
    """Check that the report can be written, before minutes of training."""
    from tempfile import TemporaryFile

    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise ApirecError(f"The report is one HTML file: give -o FILE.html, not {output}.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=output.parent).close()
    except OSError as error:
        raise ApirecError(f"Cannot write {output}: {error.strerror}.") from error
