"""The reproduction of the NGCF paper, as a report."""

from collections.abc import Mapping, Sequence

from apirec.catalog import Catalog
from apirec.evaluation.metrics import estimate
from apirec.evaluation.papers import ngcf_claims as claims
from apirec.evaluation.papers.findings import Outcome, Report, claims_table, finished
from apirec.evaluation.papers.ngcf_claims import PUBLISHED, SWEEP_K
from apirec.evaluation.papers.ngcf_protocol import (
    AS_PUBLISHED,
    BASELINES,
    GRAPH_METHODS,
    KS,
    PAPER_NDCG,
    WITH_TEXT,
    Results,
    measure,
    published_settings,
    run,
)
from apirec.evaluation.plots import Point, line_plot
from apirec.evaluation.report import Cell, Html, bullets, heading, paragraph, side_by_side, table
from apirec.methods import find_method

TITLE = "Reproduction: neural graph collaborative filtering"

_ADDED = ("popular", "lightgcn", "hybrid")
_PUBLISHED_BY_SIZE = {16: 0.5259, 32: 0.5338}  # the only points of figures 4 to 6 in its text


def reproduce(catalog: Catalog, seed: int, quick: bool) -> Report:
    results = run(catalog, seed, quick)
    methods = results.methods
    blocks = [
        *_summary(results),
        *_data(results),
        heading("Table 2: recall"),
        _comparison(methods, "recall"),
        _curves(methods),
        heading("Table 3: nDCG"),
        paragraph(
            "The paper's eq. 15 divides by the ideal gain of the APIs that were found, not of all "
            "that were expected, which inflates nDCG. Its form comes first, to compare with its "
            "table; cite the standard form."
        ),
        _comparison(methods, PAPER_NDCG),
        _comparison(methods, "ndcg"),
        *_sweeps(results),
        *_protocol(results, seed),
    ]
    return finished(TITLE, blocks, quick)


def _summary(results: Results) -> list[Html]:
    judged = claims.judge_claims(results)
    added = [claims.beats(f"NGCF beats {name}", results.methods, "ngcf", [name]) for name in _ADDED]
    held = sum(claim.verdict == "holds" for claim in judged)
    return [
        paragraph(
            '"API recommendation for Mashup creation based on neural graph collaborative '
            'filtering" predicts the other APIs of an app from the graph of apps and APIs. It '
            f"passes {held} of {len(judged)} checks of its claims here. Gaps are in recall "
            f"unless nDCG is named, at K = {SWEEP_K} unless K is named, with 95% intervals; "
            '"not shown" means that every such interval includes zero.'
        ),
        claims_table("The paper's claim", judged),
        claims_table("Not tested by the paper", added),
    ]


def _data(results: Results) -> list[Html]:
    crawled, train = results.crawled, results.split.train
    apps, apis = train.links.shape
    held = sum(len(query.expect) for query in results.split.tasks["app"])
    parts = {
        "Crawled": (len(crawled.apps), len(crawled.apis), crawled.links.nnz, 6435, 13340),
        "Apps with two or more APIs": (apps, apis, train.links.nnz + held, 2936, 9908),
        "Training set": (apps, apis, train.links.nnz, 2936, 7892),
        "Test set": (apps, apis, held, 2936, 2016),
    }
    rows: list[list[Cell]] = [
        [name, n, m, links, f"{links / (n * m):.5f}", *theirs]
        for name, (n, m, links, *theirs) in parts.items()
    ]
    header = ["", "Apps", "APIs", "Links", "Density", "Paper's apps", "Paper's links"]
    return [heading("Table 1: the data"), table(header, rows)]


def _comparison(methods: Mapping[str, Outcome], metric: str) -> Html:
    published = PUBLISHED.get(metric, {})
    rows: list[list[Cell]] = []
    for name, outcome in methods.items():
        rows.append([name, *(estimate(measure(outcome, metric, k)) for k in KS)])
        if name in published:
            rows.append([f"{name} in the paper", *published[name]])
    means = {n: [float(measure(methods[n], metric, k).mean()) for k in KS] for n in methods}
    rows.append(["ngcf over the best baseline", *_gains(means)])
    if published:
        rows.append(["the same in the paper", *_gains(published)])
    header = ["Method", *(f"K = {k}" for k in KS)]
    captions = {"recall": "Recall@K", PAPER_NDCG: "The paper's nDCG@K", "ndcg": "Standard nDCG@K"}
    return table(header, rows, captions[metric])


def _gains(means: Mapping[str, Sequence[float]]) -> list[Cell]:
    best = map(max, *(means[name] for name in BASELINES), strict=False)
    pairs = zip(means["ngcf"], best, strict=True)
    return [f"{ours / theirs - 1:+.1%}" if theirs else None for ours, theirs in pairs]


def _curves(methods: Mapping[str, Outcome]) -> Html:
    names = [*PUBLISHED["recall"], *_ADDED]
    ours = {name: [methods[name].mean("recall", k) for k in KS] for name in names}
    return side_by_side(
        line_plot("Here", KS, ours, "K", "Recall@K", dashed=_ADDED, from_zero=True),
        line_plot("In the paper", KS, PUBLISHED["recall"], "K", "Recall@K", from_zero=True),
    )


def _sweeps(results: Results) -> list[Html]:
    def plot(title: str, label: str, lines: Mapping[str, str], **paper: Sequence[Point]) -> Html:
        sweeps = {line: results.sweeps[setting] for line, setting in lines.items()}
        series: dict[str, Sequence[Point]] = {
            line: [estimate(outcome.per_query("recall", SWEEP_K)) for outcome in sweep.values()]
            for line, sweep in sweeps.items()
        }
        x = [f"{value:g}" for value in next(iter(sweeps.values()))]
        return line_plot(title, x, series | paper, label, f"Recall@{SWEEP_K}", dashed=paper)

    by_size = [_PUBLISHED_BY_SIZE.get(int(size)) for size in results.sweeps["size"]]
    dropouts = {"node dropout": "node_dropout", "message dropout": "message_dropout"}
    rescaled = published_settings(results.split)["l2"]
    return [
        heading("Figures 4 to 6: the settings of NGCF"),
        paragraph(
            "One setting varies, and the others keep their tuned defaults, which favours the "
            "default value. The paper's text gives two points of figure 4, and none of the others."
        ),
        side_by_side(
            plot("Figure 4: embedding size", "size", {"ngcf": "size"}, paper=by_size),
            plot("Figure 5: dropout", "rate", dropouts),
            plot("Figure 6: L2 penalty", "lambda", {"ngcf": "l2"}),
            plot("Depth (not in the paper)", "layers", {"ngcf": "layers"}),
        ),
        paragraph(
            "Lambda is that of eq. 12 as printed, which sums the loss over the links. If the "
            f"paper's code averaged it instead, its 1e-5 is {rescaled:.2g} in figure 6."
        ),
    ]


def _protocol(results: Results, seed: int) -> list[Html]:
    rows: list[list[Cell]] = []
    for name, outcome in results.methods.items():
        recalls = [each.mean("recall", KS[0]) for each in outcome.runs]
        rows.append([name, len(recalls), min(recalls), max(recalls), _settings(name, results)])
    repeats = len(results.sweeps["layers"][1].runs)
    return [
        heading("How it was run"),
        bullets(
            [
                f"{results.split.how} Every API that an app does not use in training is ranked.",
                f"The split is fixed, and the training seeds count up from {seed}.",
                "A figure is the mean over the test apps and the training seeds, with a 95% "
                f"interval over the apps. Each point of a sweep has {repeats} of the seeds.",
                f'Methods see the links and the APIs\' names alone, but for "{WITH_TEXT}".',
                "The six graph methods share one trainer and the BPR loss. Each finds its number "
                "of epochs on a tenth of the training links, then trains on them all.",
                "Their defaults came from the same number of tuning trials each, on "
                "programmableweb-2019 less its test links.",
                "The paper gives no depth, learning rate or batch size. Its row takes its best "
                "size, its best lambda read as for the mean loss, the three layers that it "
                "illustrates, and our other defaults.",
            ]
        ),
        table(["Method", "Seeds", f"Lowest Recall@{KS[0]}", "Highest", "Settings"], rows),
    ]


def _settings(name: str, results: Results) -> str:
    if name == AS_PUBLISHED:
        values: Mapping[str, object] = published_settings(results.split)
    elif name in GRAPH_METHODS:
        method = find_method(name)
        values = method.settings_type().model_dump(include=set(method.search_space))
    else:
        return "its defaults"
    return ", ".join(f"{key}={value:g}" for key, value in values.items())
