"""`apirec serve`."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from apirec.cli import options
from apirec.errors import ApirecError

_TOKEN_VARIABLE = "APIREC_TOKEN"


def serve(
    model: options.Model = None,
    encoder: options.Encoder = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    open_page: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"Holds the bearer token. Or set {_TOKEN_VARIABLE}."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A Host name that a proxy on this machine passes on."),
    ] = None,
    workers: Annotated[
        int, typer.Option(min=1, max=256, metavar="N", help="Processes, each with the model.")
    ] = 1,
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Log each request, without its query.")
    ] = False,
) -> None:
    """Serve the web page and the HTTP API."""
    for name in allow_host or ():
        if not re.fullmatch(r"[\w.:\[\]-]+", name):
            raise ApirecError(f"--allow-host takes a name such as apis.example.com, not {name!r}.")
    token = _read_token(token_file)
    options.open_llm(llm, llm_url)  # a mistake is told once, not by every worker
    # Requests run side by side already; NumPy's own threads would only spin in their way.
    for library in ("OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")

    from apirec.server.run import run
    from apirec.server.settings import Settings

    folder = options.model_folder(model)
    settings = Settings(
        folder,
        folder is None,
        encoder,
        token,
        access_log=access_log,
        llm=(llm, llm_url) if llm and llm_url else None,
    )
    run(settings, host, port, allowed_hosts=allow_host or (), workers=workers, open_page=open_page)


def _read_token(file: Path | None) -> str | None:
    if file:
        source, token = str(file), file.read_text("utf-8-sig", errors="replace")
    elif _TOKEN_VARIABLE in os.environ:
        source, token = _TOKEN_VARIABLE, os.environ[_TOKEN_VARIABLE]
    else:
        return None
    # An empty one is a mistake too: whoever set it meant to lock the server.
    if not re.fullmatch(r"[!-~]{1,1000}", token := token.strip()):
        raise ApirecError(
            f"{source} must hold one token of ASCII letters, digits and signs, without spaces. "
            "Make one with: openssl rand -hex 32"
        )
    return token
