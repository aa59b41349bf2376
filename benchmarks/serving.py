"""Load on `apirec serve`: many clients through a model swap, then short queries beside long plans.

    python benchmarks/serving.py DATA/pw-describe

The folder holds `catalog/` and `text.jsonl`. Clients write prepared bytes to plain sockets, since
they share the machine with the server. The exit status is 1 if a request or the swap failed.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from apirec import Catalog, Recommender
from apirec.files import read_lines
from apirec.query import MAX_TEXT_LENGTH

INTERVALS = 12
LONG_PLANS = 8


def request(path: str, body: object = None) -> bytes:
    content = b"" if body is None else json.dumps(body).encode()
    verb = "GET" if body is None else "POST"
    head = f"{verb} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
    return head.encode() + content


class Client:
    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, prepared: bytes) -> bytes | None:
        """The body of the response, or None if it is anything but a whole 200."""
        try:
            async with asyncio.timeout(60):
                self._streams = self._streams or await asyncio.open_connection(
                    "127.0.0.1", self._port
                )
                reader, writer = self._streams
                writer.write(prepared)
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        except OSError, asyncio.IncompleteReadError:
            self._streams = None
            return None
        return body if head.startswith(b"HTTP/1.1 200") else None


@contextmanager
def serving(model: Path, workers: int | None) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "apirec", "serve", "--port", "0", "--model", str(model)]
    command += ["--workers", str(workers)] if workers else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            told = ""
            while "http://" not in told or told.count("Serving the model") < (workers or 1):
                told += server.stderr.readline() or sys.exit(f"The server stopped:\n{told}")
            yield psutil.Process(server.pid), int(re.search(r"127\.0\.0\.1:(\d+)", told)[1])
        finally:
            server.terminate()


def usage(server: psutil.Process) -> tuple[float, float]:
    """Resident megabytes and CPU seconds, with all workers."""
    family = [server, *server.children()]
    memory = sum(process.memory_info().rss for process in family)
    return memory / 1e6, sum(sum(process.cpu_times()[:2]) for process in family)


def percentiles(seconds: list[float]) -> str:
    values = np.percentile(seconds or [np.nan], [50, 99, 100]) * 1000
    return " | ".join(f"{value:.1f}" for value in values)


async def swap_model(port: int, model: Recommender, folder: Path, text: str) -> float | None:
    """Save the model over the served one. Returns the time at which its own answer came back."""
    client, probe = Client(port), request("/v1/recommend", {"text": text})
    expected = model.recommend(text).model_dump_json().encode()
    if await client.send(probe) == expected:
        sys.exit("The two models answer alike, so a swap would not show.")
    await asyncio.to_thread(model.save, folder)
    for _ in range(300):
        if await client.send(probe) == expected:
            return time.perf_counter()
        await asyncio.sleep(0.1)
    return None


async def load(
    server: psutil.Process,
    port: int,
    texts: list[str],
    swap: tuple[Recommender, Path],
    options: argparse.Namespace,
) -> bool:
    queries = cycle([request("/v1/recommend", {"text": text}) for text in texts])
    latencies: list[float] = []
    errors, running = 0, True

    async def ask(client: Client) -> None:
        nonlocal errors
        while running:
            sent = time.perf_counter()
            body = await client.send(next(queries))
            if body and body.startswith(b'{"results":[{'):
                latencies.append(time.perf_counter() - sent)
            else:
                errors += 1

    print("| until (s) | requests/s | p50 (ms) | p99 (ms) | max (ms) | errors | memory (MB) |")
    print("| --- " * 7 + "|")
    start, own_cpu, (_, server_cpu) = time.perf_counter(), time.process_time(), usage(server)
    tasks = [asyncio.create_task(ask(Client(port))) for _ in range(options.clients)]
    last, seen, failed = start, 0, 0
    for interval in range(1, INTERVALS + 1):
        await asyncio.sleep(start + options.seconds * interval / INTERVALS - time.perf_counter())
        now, recent = time.perf_counter(), latencies[seen:]
        print(
            f"| {now - start:.1f} | {len(recent) / (now - last):.0f} | {percentiles(recent)} "
            f"| {errors - failed} | {usage(server)[0]:.0f} |"
        )
        last, seen, failed = now, len(latencies), errors
        if interval == INTERVALS // 2:
            swapping = asyncio.create_task(swap_model(port, *swap, texts[0]))
    running = False
    await asyncio.gather(*tasks)
    elapsed, answered = time.perf_counter() - start, len(latencies)
    print(f"| all | {answered / elapsed:.0f} | {percentiles(latencies)} | {errors} | |\n")
    print(
        f"CPU for each of {answered:,} requests: "
        f"server {(usage(server)[1] - server_cpu) / answered * 1000:.2f} ms, "
        f"clients {(time.process_time() - own_cpu) / answered * 1000:.2f} ms."
    )
    swapped = await swapping
    if swapped is None:
        print("The model saved midway NEVER answered.\n")
    else:
        when = "under load" if swapped < start + elapsed else "AFTER the load"
        print(f"The model saved midway first answered at {swapped - start:.1f} s, {when}.\n")
    return swapped is not None and not errors


def longest_texts(texts: list[str]) -> Iterator[str]:
    """Different texts of the greatest length allowed, each made of many short ones."""
    chance, usable = random.Random(0), [text for text in texts if text]
    while True:
        joined = ""
        while len(joined) < MAX_TEXT_LENGTH:
            joined += f"{chance.choice(usable).rstrip('.')}. "
        yield joined[:MAX_TEXT_LENGTH]


async def beside_long_plans(port: int, texts: list[str], apis: list[str], seconds: float) -> bool:
    """Short requests alone, then while several clients keep asking for the longest plans."""
    short = {
        "a text query": cycle([request("/v1/recommend", {"text": text}) for text in texts]),
        "a `uses` query": cycle([request("/v1/recommend", {"uses": [api]}) for api in apis]),
        "`/healthz`": cycle([request("/healthz")]),
    }
    long, client = longest_texts(texts), Client(port)
    errors = plans = 0

    async def measure() -> dict[str, list[float]]:
        nonlocal errors
        latencies: dict[str, list[float]] = {kind: [] for kind in short}
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            for kind, requests in short.items():
                sent = time.perf_counter()
                errors += await client.send(next(requests)) is None
                latencies[kind].append(time.perf_counter() - sent)
        return latencies

    async def plan(client: Client) -> None:
        nonlocal errors, plans
        while True:
            failed = await client.send(request("/v1/plan", {"text": next(long)})) is None
            errors, plans = errors + failed, plans + 1

    alone = await measure()
    planners = [asyncio.create_task(plan(Client(port))) for _ in range(LONG_PLANS)]
    await asyncio.sleep(0.5)
    beside = await measure()
    for planner in planners:
        planner.cancel()
    print(f"| ms | alone: p50 | beside {LONG_PLANS} plans: p50 | p99 | max | p50 ratio |")
    print("| --- " * 6 + "|")
    for kind in short:
        usual, slowed = np.median(alone[kind]), np.median(beside[kind])
        print(
            f"| {kind} | {usual * 1000:.1f} | {percentiles(beside[kind])} | {slowed / usual:.1f} |"
        )
    print(f"\n{plans} long plans were answered meanwhile, with {errors} errors in all.")
    return not errors


def two_models(catalog: Catalog, folder: Path) -> tuple[Recommender, Recommender]:
    """The catalog's model, and that of its first 90% of apps. Any in `folder` are reused."""
    earlier = Catalog(catalog.apis, catalog.apps[: len(catalog.apps) * 9 // 10])
    for name, source in {"whole": catalog, "earlier": earlier}.items():
        if not (folder / name).exists():
            Recommender.train(source).save(folder / name)
    return Recommender.load(folder / "whole"), Recommender.load(folder / "earlier")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="a folder with catalog/ and text.jsonl")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--workers", type=int, help="default: the server's own")
    parser.add_argument("--models", type=Path, help="keep the two trained models here")
    options = parser.parse_args()
    catalog = Catalog.load(options.data / "catalog")
    texts = [json.loads(line)["text"] for _, line in read_lines(options.data / "text.jsonl")]
    with TemporaryDirectory() as scratch:
        first, second = two_models(catalog, options.models or Path(scratch))
        live = Path(scratch, "live")
        first.save(live)
        with serving(live, options.workers) as (server, port):
            sound = asyncio.run(load(server, port, texts, (second, live), options))
            apis = [api.id for api in catalog.apis]
            sound &= asyncio.run(beside_long_plans(port, texts, apis, options.seconds / 6))
    sys.exit(not sound)


if __name__ == "__main__":
    main()
