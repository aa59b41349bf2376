"""An import from start to finish."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from apirec.catalog import App, Catalog, storage
from apirec.collector import collector_paused
from apirec.errors import ApirecError, did_you_mean
from apirec.files import PathLike
from apirec.importers import refresh, repositories
from apirec.importers.assembly import assemble
from apirec.importers.formats.columns import HEADERS
from apirec.importers.ledger import VERSION, Ledger
from apirec.importers.report import Report
from apirec.importers.source import TableOptions
from apirec.importers.walk import Root, find_roots, locate

_NO_OPTIONS = TableOptions()


def read_sources(
    sources: Sequence[PathLike],
    frames: Mapping[str, Any] = {},
    options: TableOptions = _NO_OPTIONS,
    strict: bool = False,
    workers: int = 1,
) -> tuple[Catalog, Report]:
    """The catalog of these files, folders and named data frames. Nothing is written."""
    roots = find_roots(sources, None)
    roots += [Root(Path(name), name, frame=frames[name], files=[Path(name)]) for name in frames]
    catalog, _, report = _build(roots, None, options, strict, (), workers)
    return catalog, report


def import_sources(
    sources: Sequence[PathLike],
    output: PathLike,
    options: TableOptions = _NO_OPTIONS,
    strict: bool = False,
    forget: Sequence[str] = (),
    dry_run: bool = False,
    workers: int = 1,
    repos: Sequence[PathLike] = (),
) -> Report:
    """Create the catalog folder `output`, or update it from these sources and repositories."""
    folder, home = Path(output), locate(output)
    storage.check_destination(folder)
    roots = find_roots(sources, folder.resolve())
    roots += repositories.find_roots(repos, folder.resolve())
    with ExitStack() as stack:
        if not folder.exists():
            stack.callback(_remove_if_empty, folder)
        if folder.exists() or not dry_run:
            stack.enter_context(storage.writing(folder))
        catalog, ledger, report = _build(roots, home, options, strict, forget, workers)
        if not dry_run:
            beside = {storage.LEDGER_FILE: ledger.to_bytes(home)}
            storage.write(folder, catalog.apis, catalog.apps, beside, catalog.operations)
    return report


@collector_paused()
def _build(
    roots: Sequence[Root],
    folder: Path | None,
    options: TableOptions,
    strict: bool,
    forget: Sequence[str],
    workers: int,
) -> tuple[Catalog, Ledger, Report]:
    _check_options(options)
    report, earlier = Report(), Ledger.load(folder) if folder else Ledger(version=VERSION)
    existing = _existing(folder, earlier) if folder else Catalog([])
    files = refresh.forget(earlier.files, forget)
    ledger = Ledger(version=VERSION, files=files, columns=earlier.columns)
    named = refresh.refresh(ledger, roots, folder, options, workers, report)
    if any(root.repositories for root in roots):
        # A first pass gives the APIs to scan for, with their ids and hand edits.
        known, _ = assemble(ledger, earlier.model_copy(deep=True), existing, Report())
        repositories.link(ledger, earlier, roots, known.apis, report)
    catalog, unclear = assemble(ledger, earlier, existing, report)
    if lost := [remark for remark in unclear if remark.source in named]:
        raise ApirecError("\n".join(f"{remark}." for remark in lost[:50]))
    report.broken += unclear

    broken = "".join(f"\n  {remark}" for remark in report.broken[:50])
    found = any(each.apis or each.apps for each in report.found.values())
    withdrawn = any(entry.withdrawn for file in ledger.files for entry in file.entries)
    if not (found or (forget and not roots) or (withdrawn and report.found)):
        broken += "".join(f"\n  {remark}" for remark in report.left_out[:5])
        raise ApirecError(
            "Found no APIs or apps. Give API specs, tool lists, Backstage, n8n or MCP files, or "
            f"tables with a name column.{broken}"
        )
    if strict and broken:
        raise ApirecError(f"Imported nothing, since --strict allows no broken file:{broken}")
    return catalog, ledger, report


def _check_options(options: TableOptions) -> None:
    for field in options.columns.keys() - HEADERS.keys():
        hint = did_you_mean(field, HEADERS)
        raise ApirecError(f"No field is called {field!r}.{hint} Fields: {', '.join(HEADERS)}.")
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError as error:
        raise ApirecError(
            f"No encoding is called {options.encoding!r}. Try cp1252, cp1250, cp932 or the like."
        ) from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _existing(folder: Path, earlier: Ledger) -> Catalog:
    """The catalog as it stands. The records of a missing file were not deleted by hand."""
    apps = storage.current(folder, storage.APPS_FILE)
    if not apps.exists():
        earlier.written["app"] = {}
    if not (
        storage.current(folder, storage.OPERATIONS_FILE).exists() and storage.is_catalog(folder)
    ):
        earlier.written_operations = {}
    if storage.is_catalog(folder):
        # Whoever deletes an API by hand need not also find its links.
        return Catalog.load(folder, deleted=earlier.written["api"].keys())
    earlier.written["api"] = {}
    return Catalog.trusted([], storage.read_records(apps, App).records if apps.exists() else [])
