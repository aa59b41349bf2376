"""Building blocks of a report: one HTML file, with no script and nothing to fetch.

Each block escapes the text that it is given. The plots are in `apirec.evaluation.plots`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import NewType

from apirec.evaluation.metrics import Difference, Estimate
from apirec.files import write_atomically

Html = NewType("Html", str)


@dataclass(frozen=True)
class Strong:
    """A table cell that stands out, such as the best of its column."""

    value: Cell


type Cell = str | int | float | Estimate | Strong | None


def heading(text: str, level: int = 2) -> Html:
    return Html(f"<h{level:d}>{escape(text)}</h{level:d}>")


def paragraph(text: str) -> Html:
    return Html(f"<p>{escape(text)}</p>")


def warning(text: str) -> Html:
    return Html(f'<p class="warning">{escape(text)}</p>')


def bullets(items: Iterable[str]) -> Html:
    return Html(f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>")


def side_by_side(*blocks: Html) -> Html:
    """Blocks in two columns, or one on a narrow screen."""
    return Html(f'<div class="columns">{"".join(blocks)}</div>')


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]], caption: str = "") -> Html:
    """Floats show three decimals, and None a dash. A short row's last cell spans the rest."""
    rows = list(rows)
    numeric = {n for row in rows for n, cell in enumerate(row) if not isinstance(cell, str | None)}

    def line(tag: str, cells: Sequence[Cell]) -> str:
        parts = []
        for column, cell in enumerate(cells):
            style = ' class="number"' if column in numeric else ""
            if column == len(cells) - 1 < len(header) - 1:
                style = f' class="remark" colspan="{len(header) - column}"'
            parts.append(f"<{tag}{style}>{_cell(cell)}</{tag}>")
        return f"<tr>{''.join(parts)}</tr>\n"

    title = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
    return Html(
        f'<figure>{title}<div class="scroll"><table><thead>{line("th", header)}</thead>'
        f"<tbody>{''.join(line('td', row) for row in rows)}</tbody></table></div></figure>"
    )


def page(title: str, blocks: Iterable[Html]) -> str:
    style = (files(__package__) / "report.css").read_text("utf-8")
    body = "\n".join(blocks)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(title)}</title>
<style>{style}</style>
<main>{heading(title, 1)}
{body}
</main>
</html>
"""


def write_page(path: Path, title: str, blocks: Iterable[Html]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, page(title, blocks).encode(errors="replace"))


def _cell(cell: Cell) -> str:
    match cell:
        case None:
            return "&ndash;"
        case Strong(value):
            return f"<strong>{_cell(value)}</strong>"
        case Estimate(value, low, high):
            form = "+.3f" if isinstance(cell, Difference) else ".3f"
            return f"{value:{form}}<small>{low:{form}} to {high:{form}}</small>"
        case str():
            return escape(cell)
        case int():
            return f"{cell:,}"
        case _:
            return f"{cell:.3f}"
