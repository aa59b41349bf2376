"""Folders of repositories as sources: each is an app, and provides the specs in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from apirec.catalog import Api, storage
from apirec.catalog.integration import FIELDS, Integration
from apirec.errors import ApirecError
from apirec.files import PathLike
from apirec.importers.entries import SPEC_SUFFIXES, Entry, Link, loose_key
from apirec.importers.formats import repository
from apirec.importers.ledger import NAMED, Ledger, SourceFile
from apirec.importers.reading import read
from apirec.importers.report import Remark, Report
from apirec.importers.source import Source
from apirec.importers.walk import Root, name_and_path
from apirec.progress import track
from apirec.scanning import walk
from apirec.scanning.report import Unreadable
from apirec.scanning.scanner import Scanner, is_source

IN_USE = "starter-in-use"
"""The label of the starter's APIs that repositories use."""

_SPEC_FOLDERS = re.compile(r"specs?|docs?|documentation", re.IGNORECASE)
_SPEC_MARK = re.compile(rb"""(?:^|")(?:openapi|swagger|asyncapi)["']?\s*:\s*["']?\d""", re.M)
_SPEC_NAME = re.compile(r"openapi|swagger|asyncapi", re.IGNORECASE)
_MARK_WITHIN = 4096
_GROUPING_DEPTH = 3  # such as HOST/OWNER/REPOSITORY


def find_roots(folders: Iterable[PathLike], output: Path | None) -> list[Root]:
    """A root for each folder. Its files are each repository's own folder, and its specs."""
    roots = [Root(path, name) for name, path in sorted(set(map(name_and_path, folders)))]
    for root in roots:
        root.repositories = list(_repositories(root.path, output)) if root.path.is_dir() else []
        if not root.repositories:
            raise ApirecError(f"{root.path} is not a repository, nor a folder that holds any.")
        for folder in root.repositories:
            root.files += [folder, *_specs(folder, root)]
    return roots


def _repositories(folder: Path, output: Path | None, depth: int = 0) -> Iterator[Path]:
    if (folder / ".git").exists():
        yield folder
        return
    children = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    inner = [each for each in children if each.is_dir(follow_symlinks=False) and each != output]
    files = [each.name for each in children if each.is_file()]
    # A folder of clones may have a README and scripts of its own.
    has_clones = any((each / ".git").exists() for each in inner)
    has_code = any(is_source(walk.File(name, name, "", frozenset())) for name in files)
    if not has_clones and (has_code or (depth and files) or (depth and "src" in map(_name, inner))):
        if not storage.is_catalog(folder) and not any(folder.glob(f"data-*/{storage.APIS_FILE}")):
            yield folder
    elif depth < _GROUPING_DEPTH:
        for each in inner:
            yield from _repositories(each, output, depth + 1)


def _name(path: Path) -> str:
    return path.name


def _specs(folder: Path, root: Root) -> Iterator[Path]:
    def skip(path: str, error: Unreadable) -> None:
        root.broken.append((folder / path, str(error)))

    for file in walk.walk(folder, lambda f: f.name.endswith(SPEC_SUFFIXES), skip, _SPEC_FOLDERS):
        with suppress(OSError), Path(file.location).open("rb") as stream:
            if _SPEC_NAME.search(file.name) or _SPEC_MARK.search(stream.read(_MARK_WITHIN)):
                yield Path(file.location)


def link(
    ledger: Ledger,
    earlier: Ledger,
    roots: Sequence[Root],
    apis: Sequence[Api],
    report: Report,
) -> None:
    """Scan each repository for these APIs and the starter's, and give its app the links.

    The entries of the ledger must know their records.
    """
    starter = {
        entry.id: entry
        for entry in read(Source(storage.STARTER_FOLDER / storage.APIS_FILE)).entries
    }
    scanner = Scanner(_with_starter(apis, starter.values()))
    files = {file.place: file for file in ledger.files}
    before = {file.place: file.entries[0].uses for file in earlier.files if file.entries}
    folders = {
        root.place.joinpath(*root.inner(folder)): folder
        for root in roots
        for folder in root.repositories
    }
    public = {host for entry in starter.values() for host in entry.fields.get("hosts", ())}
    holders = _holders(ledger, folders, public)
    for place, folder in track(folders.items(), "Scanning repositories", len(folders)):
        file, scan = files[place], scanner.scan(folder)
        held = sorted(api for api, places in holders.items() if place in places)
        provided = [api for api in held if place in _providers(api, holders[api], folders)]
        used = [*(use.id for use in scan.uses), *(api for api in held if api not in provided)]
        if scan.problems:  # what an unreadable file showed last time may still hold
            used += [each.name for each in before.get(place, ())]
        report.broken += [
            Remark(source=f"{file.label}/{each.file}", line=each.line, message=each.message)
            for each in scan.problems
        ]
        [app] = file.entries
        app.uses = tuple(Link(name=api) for api in sorted(set(used)))
        app.provides = tuple(Link(name=api) for api in provided)
    _add_in_use(ledger, starter, {api.id for api in apis if "placeholder" not in api.attributes})


def _with_starter(apis: Sequence[Api], starter: Iterable[Entry]) -> list[Api]:
    """Each id once. A host that one of the catalog's own APIs has is not the starter's."""
    known = {api.id: api for api in apis}
    taken = {host for api in apis for host in Integration.of(api).hosts}
    for entry in starter:
        facts = {field: entry.fields.get(field, []) for field in FIELDS}
        facts["hosts"] = [host for host in facts["hosts"] if host not in taken]
        if own := known.get(entry.id):
            facts = {k: [*getattr(Integration.of(own), k), *v] for k, v in facts.items()}
        known[entry.id] = Api.model_validate({**entry.fields, "id": entry.id, **facts})
    return list(known.values())


def _holders(
    ledger: Ledger, folders: dict[Path, Path], public: set[str]
) -> dict[str, dict[Path, bool]]:
    """For each API, the repositories with its spec, and whether it could be their own."""
    holders: dict[str, dict[Path, bool]] = defaultdict(dict)
    for file in ledger.files:
        place = next((each for each in file.place.parents if each in folders), None)
        for entry in file.entries:
            if place and entry.kind == "api" and entry.record:
                holders[entry.record][place] = public.isdisjoint(entry.fields.get("hosts", ()))
    return holders


def _providers(api: str, holders: dict[Path, bool], folders: dict[Path, Path]) -> list[Path]:
    """Clients keep copies of a spec, so a repository that is named after the API comes first."""
    places = [place for place, may_be_own in holders.items() if may_be_own]
    names = {place: loose_key(folders[place].name) for place in places}
    named = [p for p, name in names.items() if name in loose_key(api) or loose_key(api) in name]
    return named or places


def _add_in_use(ledger: Ledger, starter: dict[str, Entry], described: set[str]) -> None:
    """Keep today's record of each starter API that is used, and that no other source has."""
    place = Path(NAMED, IN_USE)
    added = {entry.id for file in ledger.files if file.place == place for entry in file.entries}
    apps = (e for file in ledger.files for e in file.entries if e.format == repository.NAME)
    used = {each.name for app in apps for each in app.uses}
    entries = [starter[api] for api in sorted(used & starter.keys() - (described - added))]
    files = [file for file in ledger.files if file.place != place]
    files += [SourceFile(label=IN_USE, place=place, entries=entries)] * bool(entries)
    ledger.files = sorted(files, key=lambda file: file.label)
