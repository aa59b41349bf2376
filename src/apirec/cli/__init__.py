"""The `apirec` command. Each subcommand imports the library only when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from apirec.cli import (
    alternatives,
    enrich,
    evaluate,
    fetch,
    import_,
    mcp,
    operations,
    plan,
    recommend,
    reproduce,
    scan,
    serve,
    show,
    train,
    tune,
)
from apirec.cli.output import printable
from apirec.errors import ApirecError

_COMMANDS: tuple[Callable[..., None], ...] = (
    recommend.recommend,
    plan.plan,
    alternatives.alternatives,
    operations.operations,
    show.show,
    scan.scan,
    import_.import_,
    fetch.fetch,
    enrich.enrich,
    train.train,
    evaluate.evaluate,
    tune.tune,
    reproduce.reproduce,
    serve.serve,
    mcp.mcp,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _command in _COMMANDS:
    _kind = import_.ImportCommand if _command is import_.import_ else None
    app.command(_command.__name__.removesuffix("_"), cls=_kind)(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"apirec {version('apirec')}")
        raise typer.Exit


@app.callback()
def _options(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Which Web APIs should this app use? Ranked answers with reasons, from any catalog."""
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    log = logging.getLogger("apirec")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.WARNING if quiet else logging.INFO)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), keep_lines=True)


def main() -> None:
    # Spinning thread pools make everything many times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and catalogs make many objects and no garbage: collect seldom, and not at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a catalog's characters
    try:
        app(prog_name="apirec")
    except (ApirecError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename and error.strerror:
            message = f"{error.filename}: {error.strerror}."
        print(f"apirec: {printable(message, keep_lines=True)}", file=sys.stderr)
        sys.exit(2)
