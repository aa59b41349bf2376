"""Tables of APIs, of apps, or of app-API pairs."""

import re
import shlex
from collections.abc import Iterator

from apirec.importers.documents import Broken
from apirec.importers.entries import SPEC_SUFFIXES, Entry, Fields, Link, Release, says_retired
from apirec.importers.formats import dates
from apirec.importers.formats.cells import TICKS, Cell, is_mark, joined, listed, yes_or_no
from apirec.importers.formats.columns import (
    TableKind,
    find_columns,
    header_score,
    is_descriptive,
    is_header,
    is_state,
    table_kind,
)
from apirec.importers.formats.grids import Grid, check_size
from apirec.importers.source import Format, Source
from apirec.importers.tidy import plain, prose
from apirec.progress import track
from apirec.text.hosts import sites
from apirec.text.names import name_key
from apirec.text.secrets import REMOVED, is_secret_name, scrub_auth

NAME = "table"
FORMAT = Format(1, ids_per_file=True, merges_by_content=True)

_LISTS = {"tags", "aliases", "operations", "apis", "provides"}
_API_FIELDS = {"url", "aliases", "operations", "deprecated", "resource", "quality", "spec"}
_APP_FIELDS = {"apis", "provides", "created"}
_FOOTER = re.compile(
    r"(grand )?(totals?|sum)\W*\d*|(source|notes?): .*|(exported|generated|last updated)\b.*\d.*",
    re.I,
)
_HTML = re.compile(r"</\w+>|<br\W|&(?:amp|nbsp|quot|#\d+);")


def read(grid: Grid, source: Source) -> Iterator[Entry]:
    chosen, titles = source.options.columns, grid.header
    source.headers.update(map(name_key, titles))
    grid = grid._replace(header=[_title(grid, place, source) for place in range(len(titles))])
    source.sheets[grid.sheet] = False
    if not header_score(grid.header, chosen):
        return
    columns = find_columns(grid.header, chosen)
    kind = table_kind(grid.header, set(columns), grid.sheet, source)
    source.sheets[grid.sheet] = True
    if kind == "skip":  # neither broken nor unrelated, so its earlier records go
        source.formats.add(NAME)
    if kind is None or kind == "skip":
        return
    rows = [row for row in grid.rows if row[1] != titles]
    for number, cells in rows if grid.unit != "item" else ():
        if is_header(cells):
            raise Broken(
                f"{grid.place(number)} heads a second table. Give each its own file or sheet"
            )
    check_size(len(rows) * len(titles))
    if not rows:
        source.sheets[grid.sheet] = False
        source.note("has a header and no rows")
    grid = grid._replace(rows=[(number, _fit(grid, number, cells)) for number, cells in rows])
    if kind == "apps" and not columns.keys() & {"apis", "api", "api_id"}:
        grid = _with_links(grid, columns, source)
    grid = _without_unknown_columns(grid, titles, source)
    if kind != "pairs":
        yield from _Table(grid, kind, source).entries()
        return
    _fill_down(grid, columns, source)
    of_apps, of_apis = _split_pairs(grid, columns)
    yield from _Table(of_apps, "pairs", source).entries()
    if of_apis:
        apis = _Table(of_apis, "apis", source).entries()
        yield from {(api.id, api.name): api for api in apis}.values()


def _title(grid: Grid, place: int, source: Source) -> str:
    """A column's header, or nothing if the column is not to be read at all."""
    title = grid.header[place]
    choice = source.choices.get(name_key(title))
    asked_for = choice or name_key(title) in map(name_key, source.options.columns.values())
    return "" if choice == "drop" or (place in grid.private and not asked_for) else title


def _fit(grid: Grid, number: int, cells: list[Cell]) -> list[Cell]:
    width = len(grid.header)
    if any(cells[width:]) and grid.unit == "line":
        raise Broken("more cells than the header has. Quote a cell that holds a comma", number)
    return [*cells[:width], *[""] * (width - len(cells))]


def _without_unknown_columns(grid: Grid, titles: list[str], source: Source) -> Grid:
    """Any column may hold a password, so only those known or said to be descriptive stay."""
    header = list(grid.header)
    fields = find_columns(header, source.options.columns)
    for place, title in enumerate(titles):
        choice, cells = source.choices.get(name_key(title)), [row[place] for _, row in grid.rows]
        if header[place] and (is_descriptive(title) or any(place in p for p in fields.values())):
            continue
        if choice == "held":
            source.note(f"kept the column {title!r}, which the catalog had (see --drop-column)")
        elif choice is None:
            header[place], option = "", f"--keep-column {shlex.quote(title)}"
            if "description" not in fields and sum(str(c).count(" ") for c in cells) > 3 * len(
                cells
            ):
                option = f"--column {shlex.quote(f'description={title}')}"
            if title and any(cells):
                source.note(f"{title!r}; to store it, give {option}", "columns")
        for _, row in grid.rows if is_secret_name(title) and choice != "keep" else ():
            secret = joined(row[place])
            row[place] = secret if is_mark(secret) else ""
            if len(secret) >= 8 and not secret.isalpha():  # it may be pasted beside its column
                for other in {*range(len(row))} - {*fields.get("name", ()), *fields.get("id", ())}:
                    cell = row[other]
                    row[other] = cell.replace(secret, REMOVED) if isinstance(cell, str) else cell
    return grid._replace(header=header)


def _with_links(grid: Grid, columns: dict[str, list[int]], source: Source) -> Grid:
    """For apps with no column of APIs: a matrix, with a column of marks for each API, gets one."""
    rows = list(grid.rows)
    known = {place for places in columns.values() for place in places}
    others = [place for place, title in enumerate(grid.header) if title and place not in known]
    marks = {p: {joined(row[p]).lower() for _, row in rows} - {""} for p in others}
    marks = {p: said for p, said in marks.items() if said and not is_state(grid.header[p])}
    ticked = [p for p, said in marks.items() if None not in map(yes_or_no, said)]
    if len(ticked) >= 2 or any(marks[place] <= TICKS for place in ticked):
        for place in marks.keys() - ticked:
            if any(yes_or_no(said) and not said[0].isdigit() for said in marks[place]):
                raise Broken(f"the column {grid.header[place]!r} must say yes or no in each row")
        names = ", ".join(repr(grid.header[place]) for place in ticked[:3])
        source.note(f"read {len(ticked)} columns of marks as APIs, such as {names}")
        for _, row in rows:
            row.append([grid.header[place] for place in ticked if yes_or_no(joined(row[place]))])
            for place in ticked:
                row[place] = ""
        header = ["" if place in ticked else title for place, title in enumerate(grid.header)]
        return grid._replace(header=[*header, "apis"])
    if len(others) == 1 and len(known) == 1:
        app, title = min(known), grid.header[others[0]]
        pairs = {(str(row[app]), str(row[others[0]])) for _, row in rows if row[app]}
        if len(pairs) > len(dict(pairs)):
            raise Broken(
                f"an app has several rows, which differ only in {title!r}. If that names its "
                f"APIs, head it API or give apirec import --column 'api={title}'"
            )
    return grid


def _fill_down(grid: Grid, columns: dict[str, list[int]], source: Source) -> None:
    """Merged cells and pivot tables name each app once, in the first of its rows."""
    own = _columns_for("pairs", columns, grid.header)
    places = own.get("id", []) + own.get("name", [])
    named = [str(row[places[0]]) for _, row in grid.rows if row[places[0]]]
    if len(named) > len(set(named)):
        return
    above: list[Cell] = []
    for _, row in grid.rows:
        if any(row[place] for place in places):
            above = row
        elif above and row[own["apis"][0]]:
            source.note("took rows with no app to belong to the app above them")
            for place in places:
                row[place] = above[place]


def _split_pairs(grid: Grid, columns: dict[str, list[int]]) -> tuple[Grid, Grid | None]:
    """A table of pairs may describe its apps, its APIs, or both: which column goes with which."""
    own = _columns_for("pairs", columns, grid.header)
    app, api = (own.get("id") or own["name"])[0], own["apis"][0]

    def goes_with(owner: int, place: int) -> bool:
        pairs = {(str(row[owner]), str(row[place])) for _, row in grid.rows if row[place]}
        return len(pairs) == len(dict(pairs))

    naming = {*columns.get("api", ()), *columns.get("api_id", ()), *own["apis"]}
    of_apis: set[int] = set()
    of_neither: set[int] = set()
    for place, title in enumerate(grid.header):
        if title and place not in naming:
            says_api = re.match(r"(?i)api|auth(?!or)", title) or place in columns.get("url", ())
            follows_api = api < place < app and goes_with(api, place)
            if says_api or follows_api or not goes_with(app, place):
                (of_apis if goes_with(api, place) else of_neither).add(place)

    def keeping(places: set[int]) -> Grid:
        return grid._replace(header=[t if p in places else "" for p, t in enumerate(grid.header)])

    of_apps = set(range(len(grid.header))) - of_apis - of_neither
    described = of_apis - {*columns.get("id", ()), *columns.get("name", ())}
    return keeping(of_apps), keeping(described | naming) if described else None


class _Table:
    def __init__(self, grid: Grid, kind: TableKind, source: Source) -> None:
        self._grid, self._kind, self._source = grid, kind, source
        self._header = [plain(title) for title in grid.header]
        self._rows = list(grid.rows)
        found = find_columns(grid.header, source.options.columns)
        self._columns = _columns_for(kind, found, grid.header)
        used = {place for places in self._columns.values() for place in places}
        others = [place for place, title in enumerate(self._header) if title and place not in used]
        self._attributes = {self._header[place].lower(): place for place in others}
        self._date_orders = {
            place: source.options.dates or dates.order_of(str(row[place]) for _, row in self._rows)
            for place in (*others, *self._columns.get("created", ()))
        }

    def entries(self) -> Iterator[Entry]:
        paired: dict[tuple[str, str], Entry] = {}
        links: dict[tuple[str, str], list[Link]] = {}
        for number, row in track(self._rows, "Reading rows"):
            if not (entry := self._entry(number, row)):
                continue
            if self._kind == "pairs":
                paired.setdefault((entry.id, entry.name), entry)
                links.setdefault((entry.id, entry.name), []).extend(entry.uses)
            else:
                yield entry
        for key, entry in paired.items():
            entry.uses, entry.mention = tuple(links[key]), True
            yield entry

    def _entry(self, number: int, row: list[Cell]) -> Entry | None:
        values: Fields = {}
        for field, places in self._columns.items():
            if field in _LISTS:
                lists = (listed(row[place], field == "operations") for place in places)
                values[field] = [item for each in lists for item in each]
            else:
                value = joined(row[places[0]])
                is_html = field in ("name", "description") and _HTML.search(value)
                values[field] = prose(value) if is_html else value
        own_id, name = values.pop("id", ""), values.get("name", "")
        said = values.get("description") or values.get("apis") or values.get("url")
        if not (own_id or name or (self._kind == "apps" and values.get("description"))):
            if said:
                raise Broken(f"{self._grid.place(number)} has no name or id. Give it one")
            if any(row):
                self._source.note(f"left out {self._grid.place(number)}, which has no name or id")
            return None
        if not said and _FOOTER.fullmatch(name or own_id):
            return None
        attributes = {name: self._attribute(row, place) for name, place in self._attributes.items()}
        for flag in ("deprecated", "resource"):
            said = values.pop(flag, "")
            if (answer := yes_or_no(said)) is not None:
                values[flag] = answer
            elif flag == "deprecated" and re.search(r"\d|(?i:^use |^replaced|deprecated$)", said):
                values[flag] = not said.lower().startswith("not")  # since when, or for what
            if said and not is_mark(said):
                attributes[f"{flag} note" if flag in values else flag] = said
        if self._kind == "apis":
            if any(says_retired(attributes.get(key, "")) for key in ("status", "lifecycle")):
                values.setdefault("deprecated", True)
            if yes_or_no(attributes.get("archived", "")):
                values.setdefault("deprecated", True)
            if quality := values.pop("quality", ""):
                if re.fullmatch(r"0?[.,]\d+|0|1([.,]0+)?", quality):
                    values["quality"] = float(quality.replace(",", "."))
                else:  # the team's own scale
                    attributes["quality"] = quality
        elif values.get("created"):
            values["created"] = self._created(number, values["created"])
        uses, provides = (
            tuple(Link(name=api) for api in values.pop(key, ())) for key in ("apis", "provides")
        )
        spec = values.pop("spec", "")
        attributes |= {"spec": spec} if spec else {}
        is_file = spec.lower().endswith(SPEC_SUFFIXES) and "//" not in spec
        spec_file = self._source.follow(spec.replace("\\", "/")) if is_file else None
        return Entry(
            sheet=self._grid.sheet,
            row=self._grid.place(number),
            release=Release.of(attributes.get("version", ""), live=not values.get("deprecated")),
            spec_file=str(spec_file or ""),
            kind="api" if self._kind == "apis" else "app",
            id=own_id,
            fields=values | {"attributes": attributes},
            hosts=sites(url) if "." in (url := values.get("url", "")) or "//" in url else (),
            uses=uses,
            provides=provides,
        )

    def _attribute(self, row: list[Cell], place: int) -> str:
        value = joined(row[place])
        if value.upper() in ("TRUE", "FALSE"):
            return value.lower()
        if re.match(r"(?i)auth(?!or)|security", self._header[place]):
            return scrub_auth(value)
        order = self._date_orders[place]
        is_date = re.fullmatch(r"\d\d?[ ./-]\w{1,9}[ ./-]\d{4}|\d{4}/\d\d?/\d\d?", value)
        if is_date and (order or not dates.is_ambiguous(value)):
            return dates.iso_date(value, order) or value
        return value

    def _created(self, number: int, value: str) -> str:
        order = self._date_orders[self._columns["created"][0]]
        if not order and dates.is_ambiguous(value):
            raise Broken(
                f"{self._grid.place(number)}: {value!r} could be day or month first. Write dates "
                "as 2024-03-31, or give apirec import --dates dmy or --dates mdy"
            )
        if not (date := dates.iso_date(value, order)):
            self._source.note(f"left out {value[:40]!r} in {self._grid.place(number)}: not a date")
        return date


def _columns_for(
    kind: TableKind, found: dict[str, list[int]], header: list[str]
) -> dict[str, list[int]]:
    """The columns that this kind of table reads. The rest become attributes."""
    own = "api" if kind == "apis" else "app"
    wanted = {"description", "tags"} | (_API_FIELDS if kind == "apis" else _APP_FIELDS)
    columns = {field: found[field] for field in sorted(wanted & found.keys())}
    columns["name"] = found.get("name", []) + found.get(own, [])
    columns["id"] = found.get(f"{own}_id", []) + found.get("id", [])
    if kind == "pairs" and found.keys() & {"app", "app_id"}:  # a plain id is then the pair's own
        columns["name"] = found.get("app", []) + found.get("name", [])
        columns["id"] = found.get("app_id", [])
    if kind != "apis" and (single := found.get("api_id") or found.get("api")):
        # Every column under that header: "API", "API", "API 3".
        first = name_key(header[single[0]])
        if "apis" not in columns or first == "api":
            same = [place for place in single if name_key(header[place]) == first]
            columns["apis"] = same + columns.get("apis", [])
    return {
        field: places if field in _LISTS else places[:1]
        for field, places in columns.items()
        if places
    }
