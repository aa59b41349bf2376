"""Which of a catalog's sources each given one is.

A source is known by the name that the user gives it, else by its Git repository and its path
there, else by its path from the catalog folder. Content never makes two sources one.
"""

import configparser
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import xxhash

from apirec.errors import ApirecError
from apirec.importers.entries import Entry
from apirec.importers.ledger import GIT, NAMED, UNKNOWN, SourceFile
from apirec.importers.report import Remark
from apirec.importers.walk import Root, is_gone


class Move(NamedTuple):
    """A new source has the name of an earlier one that is not where it was."""

    root: Root
    before: dict[Path, list[Entry]]
    """The earlier entries, by where they would now be."""
    is_legacy: bool

    def confirm(self, files: dict[Path, SourceFile]) -> None:
        """The two count as one only if that loses nothing. Otherwise the user must say."""

        def said(entries: Iterable[Entry]) -> set[object]:
            # Another release read other text from the same file, so only its names compare.
            return {(e.kind, e.name, self.is_legacy or e.fingerprint()) for e in entries}

        if any(
            said(entries) - said(files[place].entries if place in files else ())
            for place, entries in self.before.items()
        ):
            name, path = self.root.name, self.root.path
            raise ApirecError(
                f"Cannot tell whether {path} is the source that the catalog knows as {name}, "
                f"which has other records. If it is, add --forget {name} once: ids and hand edits "
                f"carry over. If not, or if its path keeps changing, name it: NEW-NAME={path}"
            )


def identify(
    roots: Sequence[Root], files: Sequence[SourceFile], catalog: Path | None, notes: list[Remark]
) -> list[Move]:
    """Give each root its place and name, and move the `files` of any that may have moved."""
    names: dict[Path, str] = {}
    under: dict[str, dict[Path, list[SourceFile]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        label, place = file.label, file.place
        while label:
            names.setdefault(place, label)
            under[label][place].append(file)
            label, place = label.rpartition("/")[0], place.parent
    given: dict[Path, Root] = {}
    for root in roots:
        root.place = Path(NAMED, root.name) if root.name else _place(root.path, catalog, names)
        if (other := given.setdefault(root.place, root)) is not root:
            raise ApirecError(
                f"{other.path} and {root.path} count as one source. Name each: NAME={root.path}"
            )
    new = [root for root in roots if root.place not in names]
    claims = [(name, root) for root in new for name in ([root.name] if root.name else _ends(root))]
    for root in roots:
        root.name = names.get(root.place, root.name)

    moves: dict[Root, Move] = {}
    for name, root in sorted(claims, key=lambda claim: -claim[0].count("/")):
        for place, earlier in list(under.get(name, {}).items()):
            if root in moves or not given.keys().isdisjoint([place, *place.parents]):
                continue
            if root.name or _may_have_moved(place, root):
                root.name, given[place] = name, root
                for file in earlier:
                    file.place = root.place.joinpath(*file.label.split("/")[name.count("/") + 1 :])
                before = {file.place: file.entries for file in earlier}
                moves[root] = Move(root, before, place.parts[0] == UNKNOWN)
            else:
                message = f"stays, as another source. If the new one replaces it: --forget {name}"
                notes.append(Remark(source=name, message=message))
    for name, places in under.items() if new else ():
        left = [place for place in places if given.keys().isdisjoint([place, *place.parents])]
        if "/" not in name and any(place.is_absolute() and is_gone(place) for place in left):
            message = f"no longer exists; its records stay until you give --forget {name}"
            notes.append(Remark(source=name, message=message))
    _name_apart([root for root in roots if not root.name], {*under, *(r.name for r in roots)})
    return list(moves.values())


def _place(path: Path, catalog: Path | None, known: dict[Path, str]) -> Path:
    """A repository that does not hold the catalog may be checked out anywhere."""
    if catalog is None or path in known:
        return path
    top = next((each for each in (path, *path.parents) if (each / ".git").exists()), None)
    if top and not catalog.is_relative_to(top):
        settings = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
        with suppress(configparser.Error, KeyError, UnicodeError):
            settings.read(top / ".git" / "config", "utf-8")
            # The same for SSH and HTTPS, and with any job's token.
            origin = re.sub(r"^.*@|^\w+://|(\.git)?/*$", "", settings['remote "origin"']["url"])
            digest = xxhash.xxh3_64_hexdigest(re.sub(r":(\d+/)?", "/", origin).lower().encode())
            return Path(GIT + digest, path.relative_to(top))
    return path


def _may_have_moved(old: Path, root: Root) -> bool:
    if old.is_absolute():
        return is_gone(old)
    if old.parts[0] == root.place.parts[0]:  # within one repository
        top = Path(*root.path.parts[: len(root.path.parts) - len(root.place.parts) + 1])
        return is_gone(top.joinpath(*old.parts[1:]))
    return old.parts[0] == UNKNOWN or (old.parts[0].startswith(GIT) and root.place.is_absolute())


def _ends(root: Root) -> list[str]:
    """`apis.csv`, `payments/apis.csv` and so on."""
    parts = root.path.parts[1:]
    return ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]


def _name_apart(roots: Sequence[Root], taken: set[str]) -> None:
    """Name each by the shortest end of its path that no other source has."""
    counts = Counter(name for root in roots for name in _ends(root))
    for root in roots:
        free = (name for name in _ends(root) if counts[name] == 1 and name not in taken)
        root.name = next(free, root.path.as_posix().lstrip("/") or "root")
