"""Time and memory on generated catalogs of growing size, as a Markdown table.

1x is 10,000 APIs and 20,000 apps, from synthetic.py. Training runs through the real command. A
fresh process then imports apirec, loads the model and answers held-out queries one at a time,
with reasons. Recall@5 is only a check that the answers make sense.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, quantiles

from processes import APIREC, print_header, print_row, run

APIS, APPS = 10_000, 20_000
SYNTHETIC = Path(__file__).with_name("synthetic.py")
TASKS = ("text", "uses")
HEADER = (
    *("size", "APIs", "apps", "training, s", "training peak, MB", "model, MB"),
    *("imports, s", "load, s", "first query, s", "text p50 / p95, ms", "`uses` p50 / p95, ms"),
    *("text Recall@5", "`uses` Recall@5", "serving peak, MB"),
)


def probe(folder: Path) -> None:
    """Print the cells from imports to recall. Nothing heavy may be imported before this."""
    started = time.perf_counter()
    from apirec import Recommender

    imported = time.perf_counter()
    model = Recommender.load(folder / "model")
    loaded = time.perf_counter()
    model.recommend("send SMS reminders for bookings")
    steps = (imported - started, loaded - imported, time.perf_counter() - loaded)

    latencies, recalls = [], []
    for task in TASKS:
        milliseconds, found = [], []
        for query in map(json.loads, (folder / f"{task}.jsonl").read_bytes().splitlines()):
            expected = set(query.pop("expect"))
            started = time.perf_counter()
            answer = model.recommend(**query)
            milliseconds.append((time.perf_counter() - started) * 1000)
            found.append(len(expected & {api.id for api in answer.results[:5]}) / len(expected))
        percentiles = quantiles(milliseconds, n=100)
        latencies.append(f"{percentiles[49]:.1f} / {percentiles[94]:.1f}")
        recalls.append(f"{mean(found):.3f}")
    print(json.dumps([*(f"{seconds:.2f}" for seconds in steps), *latencies, *recalls]))


def train_with_random_vectors(folder: Path) -> None:
    """Encoding is most of training, and a query's time does not depend on the stored values."""
    from unittest.mock import patch

    import numpy as np

    from apirec import Catalog, Recommender
    from apirec.text.encoder import Encoder

    def random_vectors(encoder, texts, role=None):
        vectors = np.random.default_rng(len(texts)).standard_normal((len(texts), encoder.size), "f")
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    with tempfile.TemporaryDirectory() as cache, patch.object(Encoder, "encode", random_vectors):
        os.environ["APIREC_CACHE"] = cache
        Recommender.train(Catalog.load(folder / "catalog")).save(folder / "model")


def measure(size: float, folder: Path, seed: int, warm: bool, random_vectors: bool) -> None:
    apis, apps = round(size * APIS), round(size * APPS)
    model, cache = folder / "model", folder / "cache"
    run(sys.executable, SYNTHETIC, folder, f"--apis={apis}", f"--apps={apps}", f"--seed={seed}")
    if cache.exists() and not warm:
        shutil.rmtree(cache)
    note = " (warm)" if cache.exists() else ""
    if random_vectors:
        training, note = run(sys.executable, __file__, "--train", folder), " (no encoding)"
    else:
        training = run(*APIREC, "train", folder / "catalog", "-o", model, cache=cache)
    stored = sum(file.stat().st_size for file in model.rglob("*") if file.is_file())
    cells = [f"{size:g}x", f"{apis:,}", f"{apps:,}", f"{training.seconds:,.0f}{note}"]
    # Printed now, so that a long training's figures survive a failure in what follows.
    cells += [f"{training.megabytes:,.0f}", f"{stored / 2**20:,.0f}"]
    print(f"| {' | '.join(cells)} ", end="", flush=True)
    serving = run(sys.executable, __file__, "--probe", folder)
    print_row(*json.loads(serving.stdout), f"{serving.megabytes:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=float, default=[1, 3, 10], metavar="TIMES")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep catalogs, models and vector caches here"
    )
    parser.add_argument(
        "--warm", action="store_true", help="reuse the kept vector caches, hiding encoding time"
    )
    parser.add_argument(
        "--random-vectors", action="store_true", help="encode only the queries, not the catalog"
    )
    parser.add_argument("--train", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--probe", type=Path, metavar="DIR/SIZE", help="only query a kept model")
    arguments = parser.parse_args()
    if arguments.warm and not arguments.keep:
        parser.error("--warm needs the --keep folder of an earlier run")
    if arguments.train:
        train_with_random_vectors(arguments.train)
        return
    if arguments.probe:
        probe(arguments.probe)
        return
    print_header(*HEADER)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(arguments.keep or scratch, f"{size:g}x")
            measure(size, folder, arguments.seed, arguments.warm, arguments.random_vectors)


if __name__ == "__main__":
    main()
