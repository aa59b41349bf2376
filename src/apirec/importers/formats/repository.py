"""A repository's folder, as an app. Its links come later, once all APIs are known."""

from apirec.importers.entries import Entry
from apirec.importers.source import Format, Source

NAME = "repository"
FORMAT = Format(rank=4, ids_per_file=True)


def read(source: Source) -> Entry:
    from apirec.scanning import readme

    fields = {"name": source.path.name, "description": readme.read(source.path).description}
    return Entry(kind="app", fields=fields)
