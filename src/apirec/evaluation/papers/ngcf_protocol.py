"""The NGCF paper's experiments (its section 5): the split, the runs and the metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apirec.arrays import Floats, Mask
from apirec.catalog import App, Catalog
from apirec.errors import ApirecError
from apirec.evaluation.metrics import Scores, ndcg
from apirec.evaluation.papers.findings import Outcome
from apirec.evaluation.scoring import run_method
from apirec.evaluation.splits import Split, complete_split
from apirec.methods import find_method
from apirec.progress import log
from apirec.training import MAX_SEED

KS = (5, 10, 15, 20, 25)
PAPER_NDCG = "paper_ndcg"
BASELINES = ("mf", "neumf", "gcn", "gcmc")
GRAPH_METHODS = (*BASELINES, "ngcf", "lightgcn")
AS_PUBLISHED = "ngcf, run with the paper's settings"
WITH_TEXT = "hybrid, with descriptions"

PUBLISHED_SIZE, PUBLISHED_L2 = 32, 1e-5

SWEEPS: Mapping[str, Sequence[float]] = {
    "size": (8, 16, 32, 64, 128),
    "node_dropout": (0, 0.2, 0.4, 0.6, 0.8),
    "message_dropout": (0, 0.2, 0.4, 0.6, 0.8),
    "l2": (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 10),
    "layers": (1, 2, 3, 4),
}

_SEEDS, _FEWER_SEEDS = 3, 2
_QUICK_SETTINGS = {"epochs": 2, "validation": 0}


type Sweep = Mapping[float, Outcome]


@dataclass(frozen=True)
class Results:
    crawled: Catalog
    split: Split
    methods: Mapping[str, Outcome]
    sweeps: Mapping[str, Sweep]
    """`ngcf` with one setting varied, and the others at their defaults."""


def measure(outcome: Outcome, metric: str, k: int) -> Floats:
    """Each query's value, averaged over the seeds."""
    if metric != PAPER_NDCG:
        return outcome.per_query(metric, k)
    return np.asarray(np.mean([paper_ndcg(run.hits[:, :k]) for run in outcome.runs], axis=0))


def paper_ndcg(hits: Mask) -> Floats:
    """Eqs. 14 to 16, whose ideal list holds only the APIs found, so that a miss costs nothing."""
    return ndcg(hits, np.maximum(hits.sum(axis=1), 1))


def paper_split(crawled: Catalog) -> Split:
    """The apps with two or more APIs, those APIs, and a fifth of their links held out.

    No seed moves it, so that the shipped settings have never seen a test link.
    """
    apps = [app for app in crawled.apps if len(set(app.apis)) > 1]
    used = {api for app in apps for api in (*app.apis, *app.provides)}
    catalog = Catalog.trusted([api for api in crawled.apis if api.id in used], apps)
    split = complete_split(catalog, limit=None)
    if not split.tasks["app"]:
        raise ApirecError(
            f"Only {len(apps)} apps use two or more APIs: too few for the NGCF paper's protocol. "
            "Its data set is programmableweb-2019."
        )
    return split


def links_only(catalog: Catalog) -> Catalog:
    return Catalog.trusted(catalog.apis, [App(id=app.id, apis=app.apis) for app in catalog.apps])


def published_settings(split: Split) -> dict[str, float]:
    """The paper's best size and lambda, and the depth that its figure 2 illustrates.

    Eq. 12 sums the loss over the links, beside which a lambda of 1e-5 does nothing. So that
    figure is read as belonging to the mean loss.
    """
    return {"size": PUBLISHED_SIZE, "l2": PUBLISHED_L2 * split.train.links.nnz, "layers": 3}


def run(crawled: Catalog, seed: int, quick: bool) -> Results:
    described = paper_split(crawled)
    split = replace(described, train=links_only(described.train))
    shortened = _QUICK_SETTINGS if quick else {}
    done: dict[tuple[str, object, int], Scores] = {}

    def repeat(method: str, seeds: int, settings: Mapping[str, object] | None = None) -> Outcome:
        values = {**(settings or {}), **(shortened if method in GRAPH_METHODS else {})}
        parsed = find_method(method).settings_type.parse(values, method)
        keys = [(method, parsed, (seed + n) % (MAX_SEED + 1)) for n in range(1 if quick else seeds)]
        for key in keys:
            if key not in done:  # a sweep passes through the defaults
                changed = "".join(f" {name}={value:g}" for name, value in values.items())
                log.info(f"Running {method}{changed} with seed {key[-1]}")
                done[key] = run_method(split, method, values, key[-1], max(KS)).scores["app"]
        return Outcome([done[key] for key in keys])

    methods = {method: repeat(method, _SEEDS) for method in GRAPH_METHODS}
    methods[AS_PUBLISHED] = repeat("ngcf", _SEEDS, published_settings(split))
    methods["popular"] = repeat("popular", 1)
    methods["hybrid"] = repeat("hybrid", _FEWER_SEEDS)
    if not quick:  # encoding the descriptions would outlast all the rest
        informed = run_method(described, "hybrid", None, seed, max(KS))
        methods[WITH_TEXT] = Outcome([informed.scores["app"]])
    sweeps = {
        name: {value: repeat("ngcf", _FEWER_SEEDS, {name: value}) for value in values}
        for name, values in SWEEPS.items()
    }
    return Results(crawled, split, methods, sweeps)
