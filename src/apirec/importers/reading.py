"""Recognising a file by its content, and reading it into entries."""

import os
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process
from typing import Any

from apirec.importers import documents
from apirec.importers.documents import Broken
from apirec.importers.entries import SCHEMA_FORMATS, Entry
from apirec.importers.formats import FORMATS, TABLE, definitions, grids, repository, table
from apirec.importers.formats.columns import header_score
from apirec.importers.pages import Page, are_whole
from apirec.importers.source import Source
from apirec.importers.tidy import tidy_entry
from apirec.importers.walk import SUFFIXES
from apirec.progress import track
from apirec.text.names import name_key

_YAML_MARK = re.compile(r"""^["']?(openapi|swagger|asyncapi|apiVersion)["']?\s?:""", re.M)
_OUR_MARK = re.compile(r"backstage\.io/|n8n-nodes|\b(openapi|swagger|asyncapi)\W{1,4}\d")
# Their content decides, but they are often large, or JSON with comments.
_TOOL_FILE = re.compile(
    r"(package|composer|deno|[jt]sconfig.*|.*[-.]lock|appsettings.*|devcontainer)\.(json|ya?ml)"
)
_ROW_HOLDERS = {"apis", "apps", "applications", "mashups", "entries", "items", "data", "results"}
_ROW_HOLDERS |= {"records", "rows", "value", "links", "pairs"}
_FILES_PER_WORKER = 500


def read_all(sources: Sequence[Source], workers: int) -> list[Source]:
    workers = min(workers, len(sources) // _FILES_PER_WORKER)
    if workers <= 1:
        done = list(track(map(read, sources), "Reading files", len(sources)))
    else:
        pool = ProcessPoolExecutor(workers, get_context("spawn"), _exit_with_parent)
        try:
            done = list(track(pool.map(read, sources, chunksize=50), "Reading files", len(sources)))
        finally:
            pool.shutdown(cancel_futures=True)
    exports = defaultdict(list)
    for source in done:
        for page in source.pages:
            exports[source.path.parent, page.format].append((source, page))
    for (_, name), export in exports.items():
        for source, page in () if are_whole([page for _, page in export]) else export:
            if page.is_part:
                problem = f"incomplete: only part of a longer export. {FORMATS[name].whole_export}"
                source.formats, source.entries, source.problem = set(), [], Broken(problem)
    return done


def read(source: Source) -> Source:
    try:
        for name, entries in _parts(source):
            for entry in entries:
                entry.format = name
                for field in tidy_entry(entry):
                    place = entry.row or entry.name or entry.id
                    source.remarks["scrubbed", f"{field} of {place}"] = None
                source.entries.append(entry)
                source.formats.add(name)
            if name != TABLE:
                source.formats.add(name)
    except Broken as error:
        if source.named or source.path.suffix.lower() in SUFFIXES or source.formats:
            source.problem = error
        source.formats, source.entries = set(), []
    return source


def _parts(source: Source) -> Iterator[tuple[str, Iterable[Entry]]]:
    if source.frame is not None:
        yield from _tables([grids.from_frame(source.frame)], source)
        return
    if source.path.is_dir():
        yield repository.NAME, [repository.read(source)]
        return
    data, suffix = documents.read_bytes(source.path), source.path.suffix.lower()
    if data.startswith(b"PK\x03\x04"):
        yield from _tables(grids.from_workbook(data, source.options.columns), source)
        return
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Broken("an old or encrypted workbook. Save it as .xlsx, without a password")
    text = documents.without_fence(source.decode(data))
    if source.named and not text.strip():
        raise Broken("the file is empty")
    if not source.named and _TOOL_FILE.fullmatch(source.path.name) and not _OUR_MARK.search(text):
        return
    if suffix in SCHEMA_FORMATS:
        if entry := definitions.read_file(text, source):
            yield SCHEMA_FORMATS[suffix], [entry]
        return
    syntax = _syntax(text, suffix)
    if syntax == "yaml":
        try:
            found = documents.parse_yaml(text)
        except Broken:
            if not source.named and "{{" in text and not _OUR_MARK.search(text):
                return  # a template, such as a Helm chart's
            raise
        yield from _recognise(found, source, rows=source.named, lines=False)
    elif syntax == "json":
        found = documents.parse_json(text)
        lines = len(found) > 1 or suffix in (".jsonl", ".ndjson")
        yield from _recognise(found, source, rows=True, lines=lines)
    else:
        yield from _tables([grids.from_text(text, source.options.columns)], source)


def _syntax(text: str, suffix: str) -> str:
    """Which parser to use. JSON is also YAML, so the YAML parser takes either."""
    if re.match(r'[\s\[]*\{\s*"', text) and suffix not in (".yaml", ".yml"):
        return "json"
    if suffix in (".csv", ".tsv"):
        return "table"
    if suffix in (".yaml", ".yml") or _YAML_MARK.search(text[:5000]):
        return "yaml"
    return "json" if documents.looks_like_json(text) or "json" in suffix else "table"


def _recognise(
    found: list[Any], source: Source, rows: bool, lines: bool
) -> Iterator[tuple[str, Iterable[Entry]]]:
    """Sort a file's objects by format. They stand alone, in a list, or in a wrapped list."""
    by_format: dict[str, list[Any]] = {}
    tables: dict[str, list[Any]] = {}
    columns = source.options.columns

    def claim(item: Any) -> str:
        name = next((name for name, each in FORMATS.items() if each.recognises(item, source)), "")
        if name:
            by_format.setdefault(name, []).append(item)
        return name

    for document in found:
        if isinstance(document, list):
            lists = {"": document}
        elif not isinstance(document, dict) or claim(document):
            continue
        elif lines and header_score(list(document), columns):
            lists = {"": [document]}
        else:
            lists = {key: value for key, value in document.items() if isinstance(value, list)}
        for key, listed in lists.items():
            claims = [(item, claim(item)) for item in listed if isinstance(item, dict)]
            others = [item for item, name in claims if not name]
            is_table = name_key(key) in _ROW_HOLDERS or (source.named and "name" not in document)
            held = {name for _, name in claims if name}
            if others and rows and (not key or is_table):
                tables.setdefault(key, []).extend(others)
                held = held or ({TABLE} if header_score([*others[0]], columns) else set())
            source.pages += [Page.of(document, name, len(listed)) for name in held if key]
    for name, objects in by_format.items():
        yield name, FORMATS[name].read(objects, source)
    if not by_format:
        yield from _tables([grids.from_objects(tables[key], key) for key in tables], source)
    elif count := sum(map(len, tables.values())):
        source.note(f"left out {count:,} of its objects, which are in no known format")


def _tables(found: list[grids.Grid], source: Source) -> Iterator[tuple[str, Iterable[Entry]]]:
    return ((TABLE, table.read(grid, source)) for grid in found)


def _exit_with_parent() -> None:
    """A worker would otherwise wait for ever once the command is killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
