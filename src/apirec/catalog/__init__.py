"""APIs and the apps built on them."""

from apirec.catalog.catalog import Catalog
from apirec.catalog.operations import Operation
from apirec.catalog.records import Api, App

__all__ = ["Api", "App", "Catalog", "Operation"]
