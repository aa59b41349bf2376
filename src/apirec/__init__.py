"""Which Web APIs should this app use? Ranked answers with reasons, from any catalog."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apirec.catalog import Api, App, Operation
    from apirec.errors import ApirecError
    from apirec.llm.client import LanguageModel
    from apirec.llm.examples import enrich
    from apirec.query import Answer, Need, Plan, Query, Result
    from apirec.recommender import Recommender
    from apirec.sources import Catalog

# Imported on first use, so that `apirec --help` does not wait for NumPy and SciPy.
_HOMES = {
    "Answer": "query",
    "Api": "catalog",
    "ApirecError": "errors",
    "App": "catalog",
    "Catalog": "sources",
    "LanguageModel": "llm.client",
    "Need": "query",
    "Operation": "catalog",
    "Plan": "query",
    "Query": "query",
    "Recommender": "recommender",
    "Result": "query",
    "enrich": "llm.examples",
}

__all__ = [
    "Answer",
    "Api",
    "ApirecError",
    "App",
    "Catalog",
    "LanguageModel",
    "Need",
    "Operation",
    "Plan",
    "Query",
    "Recommender",
    "Result",
    "enrich",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'apirec' has no attribute {name!r}")
    return getattr(import_module(f"apirec.{_HOMES[name]}"), name)
