"""The table of methods. Each is imported only when asked for."""

import os
import sys
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from apirec.errors import ApirecError, did_you_mean, quoted

if TYPE_CHECKING:
    from apirec.methods.base import Method

DEFAULT_METHOD = "hybrid"

METHODS = {
    "hybrid": "apirec.methods.hybrid:Hybrid",
    "popular": "apirec.methods.popular:Popular",
    "keyword": "apirec.methods.keyword:Keyword",
    "semantic": "apirec.methods.semantic:Semantic",
    "topic-bayes": "apirec.methods.topic.bayes:TopicBayes",
    "lda": "apirec.methods.topic.lda:Lda",
    "als": "apirec.methods.topic.als:Als",
    "rtm": "apirec.methods.topic.rtm:Rtm",
    "ngcf": "apirec.methods.graph.ngcf:Ngcf",
    "mf": "apirec.methods.graph.mf:Mf",
    "neumf": "apirec.methods.graph.neumf:NeuMf",
    "gcn": "apirec.methods.graph.gcn:Gcn",
    "gcmc": "apirec.methods.graph.gcmc:Gcmc",
    "lightgcn": "apirec.methods.graph.lightgcn:LightGcn",
}


def find_method(name: str) -> type[Method[Any]]:
    """The method of this name, or the class that `module:Class` names."""
    from apirec.methods.base import Method

    if name not in METHODS and ":" not in name:
        raise ApirecError(
            f"No method is called {quoted(name)}.{did_you_mean(name, METHODS)} "
            f"The methods are {', '.join(METHODS)}, or module:Class for your own."
        )
    try:
        found = resolve_name(METHODS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise ApirecError(
            f"Cannot import the method {name!r}: {error}. Is its module on PYTHONPATH?"
        ) from error
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise ApirecError(f"{name!r} is not a subclass of apirec.methods.base.Method.")
    return found


def check_saved_method(name: str) -> None:
    """Refuse a method that a model names unless the user has chosen it too.

    Importing a module runs it, and a model may come from anyone.
    """
    module, colon, attribute = name.partition(":")
    if not colon or attribute in getattr(sys.modules.get(module), "__dict__", ()):
        return
    if name not in os.environ.get("APIREC_METHODS", "").replace(",", " ").split():
        raise ApirecError(
            f"This model needs the method {quoted(name)}, which is not part of apirec. If you "
            "trust that code, name it in APIREC_METHODS, or in Python import its module first."
        )
    if "" not in sys.path:
        sys.path.append("")  # as with --method, it may be in this folder
