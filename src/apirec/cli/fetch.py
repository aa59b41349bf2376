"""`apirec fetch`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apirec.errors import ApirecError

if TYPE_CHECKING:
    from apirec.catalog import Catalog

Mirror = Annotated[
    str | None,
    typer.Option("--mirror", metavar="URL", help="A host laid out like raw.githubusercontent.com."),
]


def fetch(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="programmableweb, programmableweb-2019 or public-apis."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="CATALOG", help="The folder to write.")
    ],
    mirror: Mirror = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a different catalog in that folder.")
    ] = False,
) -> None:
    """Download a public data set, check it, and save it as a catalog."""
    from apirec.catalog import public

    data_set = public.find_data_set(name)
    catalog = public.fetch(name, mirror, reuse=False)
    if not force and _holds_another_catalog(output, catalog):
        raise ApirecError(
            f"{output} holds a different catalog. Choose a new folder, or replace it with --force."
        )
    catalog.save(output)
    print(
        f"Saved {len(catalog.apis):,} APIs, {len(catalog.apps):,} apps and "
        f"{catalog.links.nnz:,} links in {output}.\n"
        f"Source:  {data_set.source}\n"
        f"Credit:  {data_set.credit}\n"
        f"Licence: {data_set.licence}"
    )


def _holds_another_catalog(folder: Path, catalog: Catalog) -> bool:
    from apirec.catalog import storage

    files = {folder / storage.APIS_FILE: catalog.apis, folder / storage.APPS_FILE: catalog.apps}
    return storage.is_catalog(folder) and any(
        path.exists() and path.read_bytes() != storage.to_jsonl(records)
        for path, records in files.items()
    )
