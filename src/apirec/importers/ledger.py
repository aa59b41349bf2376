"""What earlier imports read and wrote, kept beside the catalog in `imported.json`.

With it an import can merge again without the other sources at hand, and can tell a hand edit
from what it wrote itself.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from apirec.catalog import storage
from apirec.errors import ApirecError, describe_invalid
from apirec.importers.entries import Entry, Fields, Kind
from apirec.importers.formats import INFERRED, TABLE
from apirec.importers.source import ColumnChoices

VERSION = 2
NAMED, GIT, UNKNOWN = "name:", "git:", "unknown:"


class SourceFile(BaseModel):
    label: str
    """Its name in the `sources` of records."""
    place: Path = Path()
    """Its identity: a path, stored relative to the catalog, or one under NAMED, GIT or UNKNOWN."""
    entries: list[Entry] = Field(default_factory=list)


class Ledger(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    version: int
    files: list[SourceFile] = Field(default_factory=list)
    columns: dict[str, ColumnChoices] = Field(default_factory=dict)
    """By the label of a file, or of a folder above it."""
    by_hand: list[Entry] = Field(default_factory=list)
    """Records that were in the catalog without having been imported."""
    inferred: list[Entry] = Field(default_factory=list)
    """APIs that only links gave rise to."""
    former: list[SourceFile] = Field(default_factory=list)
    """The entries of records that left their source, and that a hand edit keeps."""
    written: dict[Kind, dict[str, Fields]] = {"api": {}, "app": {}}
    """Each record as the sources alone would have it."""
    written_operations: dict[str, bytes] = {}
    """Likewise each API's operation records, as `Operations.data`."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = storage.current(folder, storage.LEDGER_FILE)
        if not path.exists():
            return cls(version=VERSION)
        try:
            ledger = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise ApirecError(
                f"{path} is damaged: {describe_invalid(error)}. Restore it, or import into a "
                "new folder."
            ) from error
        if ledger.version > VERSION:
            raise ApirecError(f"{path} was written by a newer apirec. Upgrade apirec.")
        if ledger.version == 1:
            ledger._migrate()
        for file in ledger.files:
            if not str(file.place).startswith((NAMED, GIT, UNKNOWN)):
                file.place = Path(os.path.normpath(folder / file.place))
        return ledger

    def to_bytes(self, folder: Path) -> bytes:
        files = [
            file.model_copy(update={"place": _seen_from(folder, file.place)}) for file in self.files
        ]
        stored = self.model_copy(update={"files": files})
        return f"{stored.model_dump_json(exclude_defaults=True)}\n".encode()

    def _migrate(self) -> None:
        """Format 1 has no places, choices of columns or former entries."""
        for file in self.files:
            is_starter = file.label in ("starter/apis.jsonl", "starter/apps.jsonl")
            file.place = Path(NAMED if is_starter else UNKNOWN, file.label)
            for entry in file.entries:
                if entry.format == TABLE:
                    held = [*entry.fields, *entry.fields.get("attributes", ())]
                    held += ["id"] * bool(entry.id) + ["apis"] * bool(entry.uses)
                    self.columns.setdefault(file.label, {}).update(dict.fromkeys(held, "held"))
                elif entry.format in ("OpenAPI", "AsyncAPI") and len(file.entries) == 1:
                    entry.spec_file = file.label
                elif entry.format == "n8n":
                    entry.key = entry.ref.rpartition("/")[0]
                entry.uses = tuple(
                    link.model_copy(update={"resource": "".join(link.refs)[:9] == "resource:"})
                    for link in entry.uses
                )
        for entry in self.inferred:
            entry.format = INFERRED
        entries = [*self.by_hand, *self.inferred, *(e for f in self.files for e in f.entries)]
        known = {(entry.kind, entry.record) for entry in entries}
        orphans = [
            Entry(kind=kind, format=TABLE, fields=fields, record=id_)
            for kind, records in self.written.items()
            for id_, fields in records.items()
            if (kind, id_) not in known
        ]
        self.version, self.former = VERSION, [SourceFile(label="", entries=orphans)]


def _seen_from(folder: Path, place: Path) -> Path:
    if place.is_absolute():
        with suppress(ValueError):  # on another drive
            return Path(os.path.relpath(place, folder))
    return place
