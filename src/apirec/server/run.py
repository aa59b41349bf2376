"""Starting the server: the socket, who may use it, and the workers."""

import ipaddress
import logging
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from apirec.errors import ApirecError
from apirec.progress import log
from apirec.recommender import Recommender
from apirec.server.app import create_app
from apirec.server.connections import IDLE_SECONDS, TimedProtocol
from apirec.server.metrics import SHARED_FOLDER_VARIABLE
from apirec.server.middleware import host_name
from apirec.server.settings import Settings

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def run(
    settings: Settings,
    host: str,
    port: int,
    *,
    allowed_hosts: Sequence[str],
    workers: int,
    open_page: bool,
) -> None:
    """Serve until interrupted."""
    family, address = _resolve(host)
    name = _name_in_url(address)
    if address.is_loopback:
        names = (*_LOOPBACK_NAMES, name, host, *allowed_hosts)
        settings = replace(settings, hosts=frozenset(map(host_name, names)))
    elif settings.token is None:
        raise ApirecError(
            f"Other machines could reach {host}, so it needs a token. "
            "Put a long random one in APIREC_TOKEN, or in a file named by --token-file."
        )
    elif allowed_hosts:
        raise ApirecError(f"--allow-host is for loopback only. On {host} the token is the guard.")
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise ApirecError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from error
    # Headers and body are written apart, and must not wait for each other's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://{name}:{listener.getsockname()[1]}/"

    def announce() -> None:
        print(f"apirec is at {url} (Ctrl+C stops it)", file=sys.stderr)
        if open_page:  # on a thread, since a browser may not return until it is closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with listener, suppress(KeyboardInterrupt):
        if workers == 1:
            app = create_app(settings)
            config = _config(lambda: app, workers)
            announce()
            uvicorn.Server(config).run([listener])
        else:
            _run_workers(settings, listener, workers, announce)


def _run_workers(
    settings: Settings, listener: socket.socket, workers: int, announce: Callable[[], None]
) -> None:
    with TemporaryDirectory(prefix="apirec-") as scratch:
        # Opened here first, so that a fault is told once, and training or a download done once.
        if settings.model:
            Recommender.load(settings.model, settings.encoder)
        else:
            folder = Path(scratch, "model")
            Recommender.starter(settings.encoder).save(folder, bundle_encoder=True)
            settings = replace(settings, model=folder)
        os.environ[SHARED_FOLDER_VARIABLE] = scratch
        supervisor = Multiprocess(_config(partial(_worker_app, settings), workers), [listener])
        announce()
        supervisor.run()
        if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
            raise ApirecError("A worker could not start, for the reason above.")


def _worker_app(settings: Settings) -> ASGIApp:
    try:
        return create_app(settings)
    except ApirecError as error:
        log.error("%s", error)
        sys.exit(STARTUP_FAILURE)  # any other status would have it restarted without end


def _config(factory: Callable[[], ASGIApp], workers: int) -> uvicorn.Config:
    def logger(level: int) -> dict[str, object]:
        return {"handlers": ["stderr"], "level": level, "propagate": False}

    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        lifespan="on",
        http=TimedProtocol,
        ws="none",
        server_header=False,
        access_log=False,  # it prints URLs, which hold what users type
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=30,
        timeout_worker_healthcheck=60,
        log_config={
            "version": 1,
            "disable_existing_loggers": False,
            "formatters": {"timed": {"format": "%(asctime)s %(message)s"}},
            "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
            "loggers": {
                "uvicorn": logger(logging.WARNING),
                "apirec": logger(log.getEffectiveLevel()),
                "apirec.access": logger(logging.INFO),
            },
        },
    )


def _resolve(
    host: str,
) -> tuple[socket.AddressFamily, ipaddress.IPv4Address | ipaddress.IPv6Address]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ApirecError(f"--host {host!r} is not an address, such as 127.0.0.1.") from error
    family, *_, (address, *_) = min(found, key=lambda entry: entry[0])  # IPv4 first
    return family, ipaddress.ip_address(address)


def _name_in_url(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> str:
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)
