"""`apirec.Catalog`: a catalog that can also be built from files and data frames.

The importers build on `apirec.catalog`, so the constructor that calls them lives above both.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from apirec import catalog
from apirec.progress import log


class Catalog(catalog.Catalog):
    """APIs and the apps built on them.

    Args:
        apis: The APIs, each with an id of its own.
        apps: The apps, which name the APIs that they use by id.
        operations: The operation records of each API that has any, by its id.
    """

    @classmethod
    def from_sources(
        cls,
        *sources: Any,
        apis: Any = None,
        apps: Any = None,
        columns: Mapping[str, str] | None = None,
        keep_columns: Sequence[str] = (),
        dates: Literal["dmy", "mdy"] | None = None,
        encoding: str | None = None,
        strict: bool = False,
        workers: int = 1,
    ) -> Self:
        """Read and merge files, folders, `starter`, data frames and lists of dicts.

        Args:
            *sources: Anything that `apirec import` reads, or a table held in memory.
            apis: A table of APIs, whatever its header says.
            apps: A table of apps, whatever its header says.
            columns: For a field, the name of the column that holds it.
            keep_columns: Columns to store although they are not known to be descriptive.
            dates: Whether 01/02/2024 has its day or its month first.
            encoding: The encoding of text tables, if it is not to be detected.
            strict: Refuse a broken file in a folder, which is otherwise logged and skipped.
            workers: How many processes read files. More than one needs the caller's
                `if __name__ == "__main__"` guard.
        """
        from apirec.importers import TableOptions, read_sources

        paths = [source for source in sources if isinstance(source, str | os.PathLike)]
        others = (source for source in sources if not isinstance(source, str | os.PathLike))
        frames = {f"table {number}": frame for number, frame in enumerate(others, 1)}
        kinds = {}
        for kind, table in (("apis", apis), ("apps", apps)):
            if isinstance(table, str | os.PathLike):
                paths.append(table)
                kinds[Path(table).name] = kind
            elif table is not None:
                frames[f"{kind} table"], kinds[f"{kind} table"] = table, kind
        options = TableOptions(kinds, columns or {}, dates, encoding, kept=keep_columns)
        merged, report = read_sources(paths, frames, options, strict, workers)
        for remark in report.broken:
            log.warning("Skipped %s.", remark)
        for line in report.summary():
            log.info(line)
        return cls.trusted(merged.apis, merged.apps, operations=merged.operations)
