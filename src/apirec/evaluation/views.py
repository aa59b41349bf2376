"""A comparison for people to read: the same tables as plain text and as a report."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from apirec.evaluation import plots, report
from apirec.evaluation.comparison import BASELINE, Comparison, Task
from apirec.evaluation.metrics import RARE_BELOW, Difference, Estimate, estimate
from apirec.evaluation.report import Cell, Html, Strong

_LABELS = {
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "ndcg": "nDCG",
    "map": "MAP",
    "coverage": "Coverage",
    "rare_recall": "Rare",
}
_QUESTIONS = {
    "describe/text": "Given a new app's name and description, find its APIs.",
    "describe/masked": "The same, with the names of its APIs taken out of the text.",
    "complete/app": "Given an app's text and some of its APIs, find the others.",
}
_KEY = (
    "Under each figure is its 95% confidence interval.",
    "Coverage is the share of the catalog's APIs that some list holds.",
    f"Rare is the recall of APIs that fewer than {RARE_BELOW} training apps use.",
    "Differences are paired on the same queries; unclear means p >= 0.05 in a t-test.",
)
_TEXT_WIDTH = 88


class _Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    caption: str


def text_lines(comparison: Comparison) -> Iterator[str]:
    for task in comparison.tasks:
        yield _heading(task)
        yield from _wrap(_introduction(task))
        for table in _tables(task):
            yield from ("", *_text_table(table))
        for warning in task.warnings:
            yield from ("", *_wrap(warning))
        yield ""
    yield from _KEY
    for warning in comparison.warnings:
        yield from ("", *_wrap(f"Warning: {warning}"))


def report_blocks(comparison: Comparison) -> Iterator[Html]:
    catalog, k, tasks = comparison.catalog, comparison.k, comparison.tasks
    yield report.paragraph(
        f"{len(catalog.apis):,} APIs and {len(catalog.apps):,} apps. "
        f"Methods were trained with seed {comparison.seed}."
    )
    yield from map(report.warning, [*comparison.warnings, *comparison.failures])
    recalls = {
        method: [_estimate(task, method, "recall", k) for task in tasks]
        for method in comparison.settings
    }
    yield plots.bar_plot(f"Recall@{k} on each task", [task.title for task in tasks], recalls)
    yield report.bullets(_KEY)
    for task in tasks:
        yield report.heading(_heading(task))
        yield report.paragraph(_introduction(task))
        yield from map(report.warning, task.warnings)
        yield from (report.table(*table) for table in _tables(task))
        yield report.side_by_side(_curve(task, "recall"), _curve(task, "ndcg"))
    yield report.heading("Settings")
    yield report.table(
        ["Method", "Settings"],
        [
            [method, ", ".join(f"{key}={value}" for key, value in settings.items()) or None]
            for method, settings in comparison.settings.items()
        ],
    )


def _heading(task: Task) -> str:
    return f"{task.title}: {task.size:,} {'query' if task.size == 1 else 'queries'}"


def _introduction(task: Task) -> str:
    return f"{_QUESTIONS.get(task.title, '')} {task.how}".strip()


def _tables(task: Task) -> Iterator[_Table]:
    summaries = {method: scores.summary(task.k) for method, scores in task.scores.items()}

    def cell(method: str, metric: str) -> Cell:
        own = summaries[method][metric]
        values = [figure.value for each in summaries.values() if (figure := each[metric])]
        return Strong(own) if own and own.value == max(values) > min(values) else own

    rows: list[list[Cell]] = [[m, *(cell(m, metric) for metric in _LABELS)] for m in summaries]
    rows += [[method, reason] for method, reason in task.unable.items()]
    yield _Table(["Method", *_LABELS.values()], rows, f"In the top {task.k}")

    rivals = list(dict.fromkeys([BASELINE, task.leader]))
    if others := [method for method in summaries if method != BASELINE]:
        yield _Table(
            ["Method", *(text for rival in rivals for text in (f"Against {rival}", ""))],
            [[m, *(c for rival in rivals for c in _against(task, m, rival))] for m in others],
            f"Difference in Recall@{task.k}",
        )


def _against(task: Task, method: str, rival: str) -> tuple[Cell, Cell]:
    if method == rival:
        return None, ""
    difference = task.difference(method, rival)
    return difference, difference.verdict


def _estimate(task: Task, method: str, metric: str, k: int) -> Estimate | None:
    return estimate(task.scores[method].per_query(metric, k)) if method in task.scores else None


def _curve(task: Task, metric: str) -> Html:
    depth = task.scores[BASELINE].hits.shape[1]
    ks = sorted({1, 2, 3, task.k, *(depth * step // 5 for step in range(1, 6))})
    series = {run.method: [_estimate(task, run.method, metric, k) for k in ks] for run in task.runs}
    label = _LABELS[metric]
    return plots.line_plot(
        f"{label} by length of list", ks, series, "k", f"{label}@k", [BASELINE], from_zero=True
    )


def _text_table(table: _Table) -> Iterator[str]:
    """Each row takes two lines: figures, then their intervals."""
    lines: list[Sequence[str]] = [table.header]
    for row in table.rows:
        lines += [line for line in zip(*map(_text_cell, row), strict=True) if any(line)]
    # A short line ends in a remark, which may run across the columns.
    measured = [line if len(line) == len(table.header) else line[:1] for line in lines]
    widths = [max(map(len, column)) for column in zip_longest(*measured, fillvalue="")]
    yield table.caption
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths, strict=False)).rstrip()


def _text_cell(cell: Cell) -> tuple[str, str]:
    match cell:
        case Strong(value):
            return _text_cell(value)
        case Difference(value, low, high):
            return f"{value:+.3f}", f"{low:+.3f} to {high:+.3f}"
        case Estimate(value, low, high):
            return f"{value:.3f}", f"{low:.3f}-{high:.3f}".replace("0.", ".")
        case _:
            return "-" if cell is None else str(cell), ""


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _TEXT_WIDTH)
