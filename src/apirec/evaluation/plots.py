"""Line and bar plots as inline SVG, for `apirec.evaluation.report`. All text is escaped."""

import math
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from itertools import groupby

from apirec.evaluation.metrics import Estimate
from apirec.evaluation.report import Html

type Point = float | Estimate | None
"""An estimate is drawn with its interval, and None leaves a gap."""
type Series = Mapping[str, Sequence[Point]]

# Paul Tol's bright and muted schemes, which colour-blind readers can tell apart.
COLOURS = (
    *("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733"),
    *("#332288", "#44aa99", "#999933", "#882255", "#cc6677", "#117733", "#999999"),
)

_WIDTH, _HEIGHT = 480, 290
_LETTER = 6.4  # about the width of one character of a label
_LINE = 13
_LABEL_LENGTH = 28


def line_plot(
    title: str,
    x: Sequence[float | str],
    series: Series,
    x_label: str = "",
    y_label: str = "",
    dashed: Collection[str] = (),
    from_zero: bool = False,
) -> Html:
    """One line per series. Numbers on x are placed to scale, and strings evenly."""
    left, right, top, bottom = 64, _WIDTH - 22, 10, _HEIGHT - 44
    ticks = _ticks([*_extremes(series), *[0.0] * from_zero])
    along = [n if isinstance(value, str) else value for n, value in enumerate(x)]
    xs = [_scale(value, min(along), max(along), left + 10, right) for value in along]

    def y(value: float) -> float:
        return _scale(value, ticks[0], ticks[-1], bottom, top)

    parts = [
        _text((left + right) / 2, _HEIGHT - 8, x_label),
        f'<g transform="rotate(-90)">{_text(-(top + bottom) / 2, 9, y_label)}</g>',
    ]
    for tick in ticks:
        parts += [
            _line(left, y(tick), right, y(tick)),
            _text(left - 6, y(tick), _number(tick), "end"),
        ]
    labels = [value if isinstance(value, str) else _number(value) for value in x]
    free = -math.inf
    for place, label in sorted(zip(xs, labels, strict=True)):
        if place - len(label) * _LETTER / 2 >= free:
            parts.append(_text(place, bottom + 14, label))
            free = place + len(label) * _LETTER / 2 + 8
    for number, (name, points) in enumerate(series.items()):
        colour = _colour(number)
        dashes = ' stroke-dasharray="5 4"' if name in dashed else ""
        placed = zip(xs, labels, points, strict=True)
        for _, stretch in groupby(placed, lambda item: item[2] is None):
            known = [(at, label, _spread(p)) for at, label, p in stretch if p is not None]
            band = [(at, y(p.low)) for at, _, p in known]
            band += [(at, y(p.high)) for at, _, p in reversed(known)]
            path = _path((at, y(p.value)) for at, _, p in known)
            parts.append(f'<polygon points="{_path(band)}" fill="{colour}" opacity=".13"/>')
            parts.append(f'<polyline points="{path}" stroke="{colour}"{dashes}/>')
            parts += [
                f'<circle cx="{at:.1f}" cy="{y(p.value):.1f}" r="2.6" fill="{colour}">'
                f"{_tip(name, label, p.value)}</circle>"
                for at, label, p in known
            ]
    return _figure(title, _HEIGHT, parts, series, dashed)


def bar_plot(
    title: str, categories: Sequence[str], series: Series, x_label: str = "", stacked: bool = False
) -> Html:
    """Level bars of values from zero up: for each category, a group or a stack of the series."""
    labels = [textwrap.wrap(category, _LABEL_LENGTH) or [""] for category in categories]
    left, right = 12 + _LETTER * max(len(line) for each in labels for line in each), _WIDTH - 42
    bars_per_group = 1 if stacked else len(series)
    thickness = 18 if bars_per_group == 1 else 12
    group = bars_per_group * thickness
    pitch = max(group, _LINE * max(map(len, labels))) + 10
    bottom = pitch * len(categories)
    columns = list(zip(*series.values(), strict=True))
    totals = [sum(_spread(p).value for p in column if p is not None) for column in columns]
    ticks = _ticks([0.0, *(totals if stacked else _extremes(series))])

    def x(value: float) -> float:
        return _scale(value, ticks[0], ticks[-1], left, right)

    parts = [_text((left + right) / 2, bottom + 32, x_label)]
    for tick in ticks:
        parts += [_line(x(tick), 0, x(tick), bottom), _text(x(tick), bottom + 12, _number(tick))]
    for row, (label, column) in enumerate(zip(labels, columns, strict=True)):
        first = (row + 0.5) * pitch - (len(label) - 1) * _LINE / 2
        parts += [_text(left - 6, first + n * _LINE, line, "end") for n, line in enumerate(label)]
        start = 0.0
        for number, (name, point) in enumerate(zip(series, column, strict=True)):
            if point is None:
                continue
            bar = _spread(point)
            top = row * pitch + (pitch - group) // 2 + (0 if stacked else number * thickness)
            middle = top + (thickness - 1) / 2
            parts.append(
                f'<rect x="{x(start):.1f}" y="{top}" width="{x(bar.value) - x(0):.1f}" '
                f'height="{thickness - 1}" fill="{_colour(number)}">'
                f"{_tip(name, categories[row], bar.value)}</rect>"
            )
            if stacked:
                start += bar.value
                continue
            parts.append(_line(x(bar.low), middle, x(bar.high), middle, "interval"))
            shown = f"{bar.value:.3f}" if ticks[-1] <= 2 else _number(round(bar.value, 1))
            parts.append(_text(x(bar.high) + 4, middle, shown, "start"))
    return _figure(title, bottom + 42, parts, series)


def _figure(
    title: str, height: int, parts: list[str], series: Series, dashed: Collection[str] = ()
) -> Html:
    keys = "".join(
        f'<span><i style="border-top: {"2px dashed" if name in dashed else "5px solid"} '
        f'{_colour(number)}"></i>{escape(name)}</span>'
        for number, (name, points) in enumerate(series.items())
        if any(point is not None for point in points)
    )
    return Html(
        f'<figure class="plot"><figcaption>{escape(title)}</figcaption>'
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(title)}">'
        f'{"".join(parts)}</svg><div class="legend">{keys * (len(series) > 1)}</div></figure>'
    )


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers at equal steps that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    if high - low < 1e-9:
        high = low + (abs(low) / 10 or 1)
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * times for times in (1, 2, 5, 10) if (high - low) / (power * times) <= 6.01)
    first, last = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6)
    return [round(n * step, 12) for n in range(first, last + 1)]


def _extremes(series: Series) -> list[float]:
    spreads = [_spread(p) for points in series.values() for p in points if p is not None]
    return [end for spread in spreads for end in (spread.low, spread.high)]


def _spread(point: float | Estimate) -> Estimate:
    return point if isinstance(point, Estimate) else Estimate(point, point, point)


def _scale(value: float, low: float, high: float, start: float, end: float) -> float:
    return start + (end - start) * ((value - low) / (high - low) if high > low else 0.5)


def _colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def _number(value: float) -> str:
    return f"{value:,.10g}"


def _path(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _tip(name: str, label: str, value: float) -> str:
    return f"<title>{escape(name)}, {escape(label)}: {value:.4g}</title>"


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str = "grid") -> str:
    return f'<path class="{kind}" d="M{_path([(x1, y1), (x2, y2)])}"/>'
