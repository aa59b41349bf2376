"""How often a plan is right, and how long it takes, as Markdown tables.

On labelled requests to the starter, or else on the apps with three or more APIs in each
benchmark folder given, beside a plain top list of the same length. It uses only the public
interface, so it can measure an earlier release too.
"""

import argparse
import json
import statistics
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np

from apirec import ApirecError, Catalog, Recommender
from apirec.evaluation.metrics import paired

REQUESTS = Path(__file__).parent / "requests"


def read(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def picks_and_top_list(model: Recommender, text: str) -> tuple[list, list]:
    picks = model.plan(text, k=0).results
    return picks, model.recommend(text, k=len(picks)).results if picks else []


def starter_requests(model: Recommender, requests: list[dict], given: bool) -> None:
    """A plan is wholly right if each need has one of its labelled APIs, and no pick is wrong."""
    totals: dict[str, Counter] = defaultdict(Counter)
    for request in requests:
        needs = [set(need["any"]) for need in request["needs"] if need["any"]]
        if not given:
            plan = model.plan(request["text"])
        elif request["needs"]:
            plan = model.plan(needs=[need["need"] for need in request["needs"]])
        else:
            continue
        picks = {pick.id for pick in plan.results}
        missed = sum(not picks & need for need in needs)
        wrong = len(picks.difference(request["also"], *needs))
        for group in (request["class"], *["all in English"] * (request["class"] != "language")):
            totals[group].update(rows=1, right=not missed and not wrong, needs=len(needs))
            totals[group].update(missed=missed, picks=len(picks), wrong=wrong)
    print(f"| class | requests | wholly right | needs met | wrong picks |\n{'| --- ' * 5}|")
    for group, t in sorted(totals.items()):
        met, wrong = 1 - t["missed"] / max(t["needs"], 1), t["wrong"] / max(t["picks"], 1)
        print(f"| {group} | {t['rows']} | {t['right'] / t['rows']:.2f} | {met:.2f} | {wrong:.2f} |")


def timing(model: Recommender) -> None:
    """Usual requests, and one text repeated with changes up to the longest that is allowed."""
    texts = [request["text"] for request in read(REQUESTS / "stacks.jsonl")]
    model.plan(texts[0])
    median = statistics.median(timeit(partial(model.plan, text), number=1) for text in texts * 3)
    print(f"Median time of a plan: {1000 * median:.1f} ms")
    endless = " ".join(f"Part {n}: {text.rstrip('.')}." for n, text in enumerate(texts * 100))
    for length in (2_000, 20_000, 100_000):
        with suppress(ApirecError):  # an earlier release has a lower limit
            seconds = timeit(partial(model.plan, endless[:length]), number=1)
            print(f"{length:,} characters: {seconds:.2f} s")


def real_apps(folder: Path, models: Path | None) -> None:
    if models:
        model = Recommender.load(models / folder.name)
    else:
        model = Recommender.train(Catalog.load(folder / "catalog"))
    for task in ("text", "masked"):
        queries = [query for query in read(folder / f"{task}.jsonl") if len(query["expect"]) >= 3]
        lengths, hits = [], []
        for query in queries:
            lists = picks_and_top_list(model, query["text"])
            lengths.append(len(lists[0]))
            hits.append([sum(each.id in query["expect"] for each in side) for side in lists])
        precision = np.sum(hits, axis=0) / sum(lengths)
        recall = np.array(hits) / [[len(query["expect"])] for query in queries]
        gap = paired(recall[:, 0], recall[:, 1])
        figures = " | ".join(f"{value:.3f}" for value in (*precision, *recall.mean(axis=0)))
        print(
            f"| {folder.name}/{task} | {len(queries)} | {np.mean(lengths):.1f} "
            f"| {lengths.count(0)} | {figures} | {gap.low:+.3f} to {gap.high:+.3f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="benchmark folders")
    parser.add_argument("--models", type=Path, help="trained models, named like the folders")
    parser.add_argument("--requests", type=Path, default=REQUESTS / "fresh.jsonl")
    parser.add_argument("--needs", action="store_true", help="give the needs, not the text")
    parser.add_argument("--encoder", help="the starter's")
    parser.add_argument("--time", action="store_true", help="only time plans")
    arguments = parser.parse_args()
    if arguments.time:
        timing(Recommender.starter(arguments.encoder))
    elif not arguments.folders:
        model = Recommender.starter(arguments.encoder)
        starter_requests(model, read(arguments.requests), arguments.needs)
    if arguments.folders:
        print(
            "| queries | apps | picks per app | empty plans | precision: plan | top list "
            f"| recall: plan | top list | gap in recall, 95% interval |\n{'| --- ' * 9}|"
        )
    for folder in arguments.folders:
        real_apps(folder.resolve(), arguments.models)


if __name__ == "__main__":
    main()
