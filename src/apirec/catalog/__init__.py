"""APIs and the apps built on them."""

from typing import TYPE_CHECKING

from apirec.catalog.operations import Operation
from apirec.catalog.records import Api, App

if TYPE_CHECKING:
    from apirec.catalog.catalog import Catalog
else:

    def __getattr__(name):
        """`Catalog` is imported on first use, since a scan needs only records and not SciPy."""
        if name != "Catalog":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from apirec.catalog.catalog import Catalog

        return Catalog


__all__ = ["Api", "App", "Catalog", "Operation"]
