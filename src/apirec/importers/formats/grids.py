"""Delimited text, workbooks, JSON rows and data frames, each as rows of cells."""

import csv
import datetime
import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import iterparse

from apirec.importers import limits
from apirec.importers.documents import Broken
from apirec.importers.formats.cells import Cell
from apirec.importers.formats.columns import find_columns, header_score
from apirec.importers.tidy import mapping
from apirec.text.secrets import is_secret_name

type Row = tuple[int, list[Cell]]

_HEADER_WITHIN = 30


class Grid(NamedTuple):
    header: list[str]
    rows: Iterable[Row]
    """The rows below the header, each with its number."""
    sheet: str = ""
    unit: str = "row"
    private: frozenset[int] = frozenset()
    """The columns that are hidden, or under a heading such as "API key"."""

    def place(self, number: int) -> str:
        return f"{self.unit} {number}" + (f" of {self.sheet!r}" if self.sheet else "")


def from_text(text: str, chosen: Mapping[str, str]) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))
    text = text.replace("\0", "")

    def score(separator: str) -> tuple[int, int]:
        rows: list[Row] = []
        with suppress(Broken):
            rows.extend(islice(_split(text[:200_000], separator), _HEADER_WITHIN))
        header = _below_header(iter(rows), chosen).header
        return header_score(header, chosen), len(header)

    # The separator is the one that reveals a header, whatever title lines stand above it.
    separator = max(",;\t|", key=score)
    check_size(text.count(separator) + text.count("\n"))
    return _below_header(_split(text, separator), chosen)._replace(unit="line")


def from_workbook(data: bytes, chosen: Mapping[str, str]) -> list[Grid]:
    import openpyxl

    try:
        unzipped = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unzipped > limits.MAX_UNZIPPED_BYTES:
            raise Broken(f"unzips to more than the limit of {limits.MAX_UNZIPPED_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):  # about styles that it cannot keep
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return [_from_sheet(sheet, chosen) for sheet in visible]
    except Broken:
        raise
    except Exception as error:  # openpyxl lets every error of its zip and XML readers through
        raise Broken("not a readable workbook. Save it again as .xlsx or .csv") from error


def from_objects(objects: list[dict[str, Any]], sheet: str) -> Grid:
    flat = [
        mapping(each.get("fields")) | mapping(each.get("attributes")) | each for each in objects
    ]
    header = list(dict.fromkeys(key for each in flat for key in each))
    check_size(len(header) * len(flat))
    # Of listed objects, a link is best known by its id, and a tag or anything else by its name.
    columns = find_columns(header, {})
    links = {header[place] for field in ("apis", "provides") for place in columns.get(field, ())}
    rows = ([_cell(each.get(key), key in links) for key in header] for each in flat)
    return Grid(header, enumerate(rows, 1), sheet, "item")


def from_frame(frame: Any) -> Grid:
    """From a pandas or Polars data frame, or a list of dicts."""
    if hasattr(frame, "to_dicts"):
        frame = frame.to_dicts()
    elif hasattr(frame, "to_dict"):
        frame = frame.reset_index(drop=not any(frame.index.names))
        frame = frame.astype(object).where(frame.notna(), None).to_dict("records")
    if not isinstance(frame, list | tuple) or not all(isinstance(row, dict) for row in frame):
        raise Broken("not a path, a data frame or a list of dicts")
    return from_objects([{str(key): each[key] for key in each} for each in frame], "")


def _split(text: str, separator: str) -> Iterator[Row]:
    cell = rf' *+(?:"(?:[^"]++|"")*+" *|[^"{separator}\n][^{separator}\n]*+|)'
    whole_cells = re.compile(rf"{cell}(?:[{separator}]{cell})*\n?")
    ended, read = False, list[str]()

    def lines() -> Iterator[str]:
        nonlocal ended
        for each in io.StringIO(text):
            read.append(each)
            yield each
        ended = True

    reader, line = csv.reader(lines(), delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        if ended:  # only an open quote makes the reader look past the last line
            raise Broken("a quote opens here and never closes", line)
        if reader.line_num > line and not whole_cells.fullmatch("".join(read)):
            raise Broken("a quote opens here and swallows the next row. Close or remove it", line)
        read.clear()
        yield line, [cell.strip() for cell in cells]
        line = reader.line_num + 1


def _from_sheet(sheet: Any, chosen: Mapping[str, str]) -> Grid:
    grid = _below_header(iter(list(_sheet_rows(sheet))), chosen)
    hidden: set[int] = set()
    with sheet._get_source() as stream:  # openpyxl's streaming mode does not read columns
        for _, node in iterparse(stream, ["start"]):
            if node.tag.endswith("}sheetData"):
                break
            if node.tag.endswith("}col") and node.get("hidden") in ("1", "true"):
                last = min(int(node.attrib["max"]), len(grid.header))
                hidden.update(range(int(node.attrib["min"]) - 1, last))
    return grid._replace(sheet=sheet.title, private=grid.private | hidden)


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape  # Excel writes a carriage return as _x000D_

    sheet.reset_dimensions()  # a sheet's own idea of its size is often wrong
    cells = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_size(cells := cells + len(values) + 1)
        if any(value is not None for value in values):
            yield number, [_cell(unescape(v) if isinstance(v, str) else v) for v in values]


def _below_header(rows: Iterator[Row], chosen: Mapping[str, str]) -> Grid:
    filled = (row for row in rows if any(row[1]))
    top = list(islice(filled, _HEADER_WITHIN))
    headers = [list(map(str, cells)) for _, cells in top]
    scores = [header_score(header, chosen) for header in headers]
    if max(scores, default=0) == 1:
        scores = [
            n and not _is_data(row, headers, chosen) for n, row in zip(scores, headers, strict=True)
        ]
    if not any(scores):
        return Grid([], [])
    place = scores.index(max(scores))
    # A heading spans the columns up to the next one. One in the first column is a title.
    above = ["", *(headers[place - 1][1:] if place else ()), *[""] * len(headers[place])]
    spans = (next(filter(None, above[column::-1]), "") for column in range(min(len(above), 200)))
    private = frozenset(column for column, heading in enumerate(spans) if is_secret_name(heading))
    return Grid(headers[place], chain(top[place + 1 :], filled), private=private)


def _is_data(row: list[str], rows: list[list[str]], chosen: Mapping[str, str]) -> bool:
    """Whether its one usual header recurs in the column, as "API" does in a column of types."""
    (places,) = find_columns(row, chosen).values()
    place = places[0]
    return any(other != row and other[place : place + 1] == [row[place]] for other in rows)


def _cell(value: Any, by_id: bool = False) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        listed = sorted(value, key=str) if isinstance(value, set) else value
        best, other = ("id", "name") if by_id else ("name", "id")
        named = (x.get(best) or x.get(other) if isinstance(x, dict) else x for x in listed)
        return [cell for x in named if not isinstance(x, list) and (cell := str(_cell(x)))]
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or isinstance(value, dict) else str(value)


def check_size(cells: int) -> None:
    if cells > limits.MAX_CELLS:
        raise Broken(f"holds more than the limit of {limits.MAX_CELLS:,} cells. Split it")
