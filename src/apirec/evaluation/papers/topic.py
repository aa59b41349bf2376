"""The reproduction of the topic paper, as a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from apirec.arrays import largest
from apirec.catalog import Catalog
from apirec.evaluation.metrics import Estimate, estimate
from apirec.evaluation.papers import topic_claims as claims
from apirec.evaluation.papers.findings import Claim, Outcome, Report, claims_table, finished
from apirec.evaluation.papers.topic_claims import CUTOFFS
from apirec.evaluation.papers.topic_experiments import (
    DEPTH,
    MIN_APIS,
    Timing,
    measure,
    paper_splits,
    time_als,
)
from apirec.evaluation.plots import bar_plot, line_plot
from apirec.evaluation.report import (
    Cell,
    Html,
    bullets,
    heading,
    paragraph,
    side_by_side,
    table,
)
from apirec.evaluation.splits import Split
from apirec.methods import find_method
from apirec.methods.topic.bayes import TopicBayesSettings
from apirec.methods.topic.topics import Topics
from apirec.training import MAX_SEED

TITLE = "Reproduction: functionality, use history and popularity"

_PAPER_METHODS = ("topic-bayes", "als", "lda", "rtm")
_ADDED_METHODS = ("popular", "hybrid")
_METRICS = {"recall": "Recall", "precision": "Precision", "f1": "F-score"}


@dataclass(frozen=True)
class Effort:
    seeds: int
    topic_counts: Sequence[int]
    shortlists: Sequence[int]
    timing_steps: int
    settings: Mapping[str, object]


_FULL = Effort(3, range(30, 101, 5), (0, 10, 20, 50, 100), 8, {})
_QUICK = Effort(1, (30, 65), (0, 10), 2, {"sweeps": 20})


def reproduce(catalog: Catalog, seed: int, quick: bool) -> Report:
    effort = _QUICK if quick else _FULL
    seeds = [(seed + offset) % (MAX_SEED + 1) for offset in range(effort.seeds)]
    validation, test = paper_splits(catalog)
    outcomes = {name: measure(test, name, effort.settings, seeds) for name in _PAPER_METHODS}
    outcomes |= {name: measure(test, name, {}, seeds) for name in _ADDED_METHODS}
    by_shortlist = {
        size: measure(test, "topic-bayes", {**effort.settings, "shortlist": size}, seeds)
        for size in effort.shortlists
    }
    # Each method has its own tuned settings, so only this shows what the product itself adds.
    same = TopicBayesSettings.model_validate(effort.settings).model_dump(exclude={"shortlist"})
    rivals = {"als with the same settings": measure(test, "als", same, seeds)}
    rivals |= {name: outcomes[name] for name in _ADDED_METHODS}
    timings = time_als(catalog, effort.timing_steps, seed)
    blocks = [
        *_summary(
            claims.judge_claims(outcomes, by_shortlist[0], timings),
            [
                claims.higher_recall(f"It beats {name}", outcomes["topic-bayes"], rival)
                for name, rival in rivals.items()
            ],
        ),
        *_table_one(outcomes),
        *_curves(outcomes),
        *_reordering(by_shortlist),
        *_topic_sweep(validation, effort, seed),
        *_topics(test.train, effort, seed),
        *_timings(timings),
        *_protocol(validation, test, effort, seeds),
    ]
    return finished(TITLE, blocks, quick)


def _summary(judged: Sequence[Claim], added: Sequence[Claim]) -> list[Html]:
    held = sum(claim.verdict == "holds" for claim in judged)
    return [
        paragraph(
            '"Aggregating Functionality, Use History, and Popularity of APIs to Recommend Mashup '
            'Creation" multiplies a topic similarity (lda) by a usage score (als), and re-orders '
            f"the best by popularity: topic-bayes. Of its {len(judged)} claims, {held} hold in "
            "full here. A gap is topic-bayes less the other method, with its 95% interval; "
            '"not shown" means that every such interval includes zero.'
        ),
        claims_table("The paper's claim", judged),
        claims_table("Not tested by the paper", added),
    ]


def _table_one(outcomes: Mapping[str, Outcome]) -> list[Html]:
    shown = (10, 50, DEPTH)
    rows: list[list[Cell]] = [
        [
            name,
            *(_estimate(outcome, "recall", t) for t in shown),
            claims.PAPER_RECALL if name == "topic-bayes" else None,
            _estimate(outcome, "map", DEPTH),
            claims.PAPER_AVERAGE_PRECISION.get(name),
        ]
        for name, outcome in outcomes.items()
    ]
    recalls = [f"Recall@{t}" for t in shown]
    header = ["Method", *recalls, "Paper's recall", "Average precision (AP)", "Paper's AP"]
    caption = f"rtm stands for ERTM. Average precision is over the first {DEPTH} places."
    return [heading("Table 1: recall and average precision"), table(header, rows, caption)]


def _curves(outcomes: Mapping[str, Outcome]) -> list[Html]:
    plots, tables = [], []
    for metric, label in _METRICS.items():
        means = {name: [each.mean(metric, t) for t in CUTOFFS] for name, each in outcomes.items()}
        plots.append(line_plot(label, CUTOFFS, means, "T", dashed=_ADDED_METHODS, from_zero=True))
        rows: list[list[Cell]] = [[name, *values] for name, values in means.items()]
        tables.append(table(["T", *map(str, CUTOFFS)], rows, label))
    return [heading("Figure 5: accuracy of the first T results"), side_by_side(*plots), *tables]


def _reordering(by_shortlist: Mapping[int, Outcome]) -> list[Html]:
    columns = {
        "Recall@5": ("recall", 5),
        "Recall@10": ("recall", 10),
        "Average precision": ("map", DEPTH),
    }
    rows: list[list[Cell]] = [
        [f"the best {size}" if size else "none", *(_estimate(each, *c) for c in columns.values())]
        for size, each in by_shortlist.items()
    ]
    return [
        heading("Re-ordering by popularity"),
        paragraph("The paper does not say how many APIs popularity re-orders. The default is ten."),
        table(["Re-ordered", *columns], rows),
    ]


def _topic_sweep(validation: Split, effort: Effort, seed: int) -> list[Html]:
    def recall(method: str, topics: int) -> Estimate:
        outcome = measure(validation, method, {**effort.settings, "topics": topics}, [seed])
        return _estimate(outcome, "recall", 10)

    counts = effort.topic_counts
    series = {name: [recall(name, n) for n in counts] for name in ("topic-bayes", "lda")}
    bayes = dict(zip(counts, series["topic-bayes"], strict=True))
    best, chosen = max(counts, key=lambda n: bayes[n].value), TopicBayesSettings().topics
    return [
        heading("The number of topics"),
        paragraph(
            f"The paper chose {chosen} topics as the most readable, and gives no accuracy for "
            f"other numbers. On the validation apps, with one seed, topic-bayes has a Recall@10 of "
            f"{bayes[chosen]} with {chosen} topics. It is highest with {best}: {bayes[best]}."
        ),
        side_by_side(line_plot("Recall@10 on the validation apps", counts, series, "topics")),
    ]


def _topics(catalog: Catalog, effort: Effort, seed: int) -> list[Html]:
    texts = [api.text for api in catalog.apis]
    topics = Topics.learn(texts, TopicBayesSettings.model_validate(effort.settings), seed)
    mixtures = topics.infer(texts)
    names = [f"{number}: {label}" for number, label in enumerate(topics.labels)]

    most_used = largest(catalog.usage.astype(float), 10)
    main = largest(mixtures[most_used].sum(axis=0), 13)
    stacks = {names[topic]: mixtures[most_used, topic].tolist() for topic in main}
    stacks["all other topics"] = np.delete(mixtures[most_used], main, axis=1).sum(axis=1).tolist()
    titles = [catalog.apis[api].title for api in most_used]

    leading = mixtures[mixtures.any(axis=1)].argmax(axis=1)
    percents = 100 * np.bincount(leading, minlength=len(names)) / len(leading)
    by_size = largest(percents, len(names)).tolist()

    def word_plot(topic: int) -> Html:
        words = topics.top_words(topic, 8)
        return bar_plot(f"Topic {topic}", list(words), {"": list(words.values())}, "probability")

    return [
        heading("Figures 2 and 3: topics of the APIs"),
        paragraph(
            f"The largest topic leads {percents.max():.0f}% of the API descriptions. "
            "The paper's largest, made of words such as interface and protocol, has 21%."
        ),
        side_by_side(
            bar_plot("The most used APIs", titles, stacks, "share of the text", stacked=True),
            bar_plot(
                "The largest topics",
                [names[topic] for topic in by_size[:13]],
                {"": percents[by_size[:13]].tolist()},
                "% of descriptions that it leads",
            ),
        ),
        heading("Figure 4: the words of each topic"),
        side_by_side(*map(word_plot, main[:4].tolist())),
        table(
            ["Topic", "Descriptions led", "Likeliest words"],
            [
                (str(topic), f"{percents[topic]:.1f}%", ", ".join(topics.top_words(topic, 10)))
                for topic in by_size
            ],
        ),
    ]


def _timings(timings: Sequence[Timing]) -> list[Html]:
    series = {
        "train": [timing.train_seconds for timing in timings],
        "predict every rating": [timing.predict_seconds for timing in timings],
    }
    apps = [timing.apps for timing in timings]
    rows = [(each.apps, each.apis, each.train_seconds, each.predict_seconds) for each in timings]
    return [
        heading("Figure 6: ALS time against size"),
        paragraph("Random parts of the whole catalog; the least CPU time of three runs."),
        side_by_side(
            line_plot("CPU seconds", apps, series, "apps", from_zero=True),
            table(["Apps", "APIs", "Train (s)", "Predict (s)"], rows),
        ),
    ]


def _protocol(validation: Split, test: Split, effort: Effort, seeds: Sequence[int]) -> list[Html]:
    def settings(method: str) -> str:
        chosen = find_method(method).settings_type.parse(effort.settings, method)
        return ", ".join(f"{key}={value}" for key, value in chosen)

    return [
        heading("Protocol"),
        bullets(
            [
                f"Apps with {MIN_APIS} or more APIs: {len(validation.train.apps):,} for training, "
                f"{len(validation.tasks['text']):,} for validation and "
                f"{len(test.tasks['text']):,} for testing; the paper had about 950 in all. Equal "
                "descriptions stay together. Tested models train on the first two parts.",
                f"A query is an app's description, and all {len(test.train.apis):,} APIs are "
                "ranked. The paper ranked 10,325 from a crawl of its own, so its figures and these "
                "compare only loosely.",
                f"Each test app's figure is its mean over the seeds {', '.join(map(str, seeds))}. "
                "Intervals are over apps, and gaps use a paired t-test.",
                "The F-score is the harmonic mean. The paper's formula omits the factor 2.",
                "The paper's four methods have their shipped settings, found by an equal search "
                "that saw no test app. popular and hybrid are additions, with their defaults.",
            ]
        ),
        table(["Method", "Settings"], [(method, settings(method)) for method in _PAPER_METHODS]),
    ]


def _estimate(outcome: Outcome, metric: str, t: int) -> Estimate:
    return estimate(outcome.per_query(metric, t))
