"""Bringing the ledger's files up to date with the sources: new, changed, deleted, broken."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from apirec.errors import ApirecError, did_you_mean
from apirec.importers.identity import identify
from apirec.importers.ledger import Ledger, SourceFile
from apirec.importers.reading import read_all
from apirec.importers.report import Found, Remark, Report
from apirec.importers.source import ColumnChoices, Source, TableOptions
from apirec.importers.tidy import plain
from apirec.importers.walk import Root, boundary, is_gone, locate
from apirec.text.names import name_key

_UNRECOGNISED = (
    "holds no APIs or apps in a format that apirec reads: OpenAPI, AsyncAPI, Backstage, n8n, MCP, "
    "or a table whose header row has a name, id, app or api column "
    "(apirec import --column name=HEADER picks another)"
)


def forget(files: Sequence[SourceFile], sources: Iterable[str]) -> list[SourceFile]:
    """Without the files of these sources, each given by its label or its path."""
    for source in sources:
        path = locate(source)
        left = [file for file in files if not f"{file.label}/".startswith(f"{source.rstrip('/')}/")]
        if len(left) == len(files):
            left = [file for file in files if not file.place.is_relative_to(path)]
        if len(left) == len(files):
            known = sorted({file.label.partition("/")[0] for file in files})
            raise ApirecError(
                f"--forget {source}: nothing was imported from there. "
                f"The catalog's sources: {', '.join(known[:20]) or 'none'}."
            )
        files = left
    return [file.model_copy() for file in files]


def refresh(
    ledger: Ledger,
    roots: Sequence[Root],
    catalog: Path | None,
    options: TableOptions,
    workers: int,
    report: Report,
) -> set[str]:
    """Read the sources into the ledger. Returns the labels of files that were given by name."""
    moves = identify(roots, ledger.files, catalog, report.left_out)
    files = {file.place: file for file in ledger.files}
    labels, bounds = {file.label for file in ledger.files}, boundary(roots)
    chosen: ColumnChoices = dict.fromkeys(map(name_key, options.kept), "keep")
    chosen |= dict.fromkeys(map(name_key, options.dropped), "drop")
    found: dict[Path, tuple[Root, SourceFile, Source]] = {}
    for root in sorted(roots, key=lambda root: -len(root.path.parts)):
        for path in (path for path in root.files if path not in found):
            place = root.place.joinpath(*root.inner(path))
            if place not in files:
                label = _label(root, path)
                while label in labels:
                    label += "~"
                labels.add(label)
                files[place] = SourceFile(label=label, place=place)
            choices = _remembered(ledger, files[place].label) | chosen
            source = Source(path, path == root.path, bounds, options, choices, root.frame)
            found[path] = (root, files[place], source)
        for remarks, why in ((report.passed_over, root.passed_over), (report.broken, root.broken)):
            remarks += [Remark(source=_label(root, path), message=each) for path, each in why]

    sources = read_all([found[path][2] for path in sorted(found)], workers)
    for source in sources:
        root, file, _ = found[source.path]
        _apply(source, file, report)
        for label in (root.name, file.label) if chosen.keys() & source.headers else ():
            used = {header: chosen[header] for header in sorted(chosen.keys() & source.headers)}
            ledger.columns[label] = ledger.columns.get(label, {}) | used
        for entry in (entry for entry in source.entries if entry.spec_file):
            spec = found.get(Path(entry.spec_file)) or found.get(Path(entry.spec_file).resolve())
            entry.spec_file = spec[1].label if spec else ""
    _require_used(options, sources)

    given, read = {root.place: root for root in roots}, {f.place for _, f, _ in found.values()}
    for place in files.keys() - read:
        root_ = next((given[each] for each in (place, *place.parents) if each in given), None)
        if root_ and (place == root_.place or is_gone(root_.path / place.relative_to(root_.place))):
            del files[place]
    for move in moves:
        move.confirm(files)
    ledger.files = sorted((f for f in files.values() if f.entries), key=lambda file: file.label)
    return {file.label for _, file, source in found.values() if source.named}


def _label(root: Root, file: Path) -> str:
    return plain("/".join([root.name, *root.inner(file)]))


def _remembered(ledger: Ledger, label: str) -> ColumnChoices:
    """The choices of columns for a file, and for the folders above it."""
    above = _remembered(ledger, label.rpartition("/")[0]) if "/" in label else {}
    return above | {name_key(key): how for key, how in ledger.columns.get(label, {}).items()}


def _apply(source: Source, file: SourceFile, report: Report) -> None:
    """Replace what the file gave before, unless it is broken now."""
    if not source.formats:
        line = source.problem.line if source.problem else None
        problem = str(source.problem or "")
        if source.named:
            problem = problem or "; ".join(said for _, said in list(source.remarks)[:3])
            remark = Remark(source=file.label, line=line, message=problem or _UNRECOGNISED)
            raise ApirecError(f"{remark}.")
        if problem or file.entries:  # what a failed export leaves, such as an error page
            problem = problem or "no longer holds any APIs or apps"
            report.broken.append(Remark(source=file.label, line=line, message=problem))
        else:
            report.passed_over.append(Remark(source=file.label, message="unrelated"))
        return
    for section, message in source.remarks:
        getattr(report, section).append(Remark(source=file.label, message=message))
    for name in source.formats:
        report.found.setdefault(name, Found()).files += 1
    for entry in source.entries:
        if not (entry.withdrawn or (entry.mention and entry.ref)):
            report.found[entry.format].apis += entry.kind == "api"
            report.found[entry.format].apps += entry.kind == "app"
    kept = [each for each in file.entries if each.sheet and source.sheets.get(each.sheet) is False]
    for sheet in sorted({entry.sheet for entry in kept}):
        message = f"its sheet {sheet!r} no longer has a header and rows"
        report.broken.append(Remark(source=file.label, message=message))
    file.entries = source.entries + kept


def _require_used(options: TableOptions, sources: Sequence[Source]) -> None:
    """A mistyped name would let in what the user meant to keep out."""
    headers = {header for source in sources for header in source.headers}
    for title in (*options.columns.values(), *options.dropped, *options.kept):
        if name_key(title) not in headers:
            raise ApirecError(f"No table has the column {title!r}. Check its header.")
    names = [name for each in sources for name in (each.path.name, each.path.stem, *each.sheets)]
    for name in filter(None, options.kinds):
        if name_key(name) not in map(name_key, names):
            raise ApirecError(f"No file or sheet is called {name!r}.{did_you_mean(name, names)}")
