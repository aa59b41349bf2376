"""The error for mistakes that a user can mend, and the wording that its messages share."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ApirecError(Exception):
    """A mistake in the input. The message names the file, line or value, and the fix."""


class LanguageModelError(ApirecError):
    """The user's language model could not be reached, or failed."""


class InvalidReplyError(LanguageModelError):
    """The user's language model answered, but not in the form that it was asked for."""


def quoted(value: str) -> str:
    """A user's value for a message: escaped, and cut if it is long."""
    return repr(value if len(value) <= 100 else f"{value[:97]}...")


def did_you_mean(value: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choices, with a leading space, or nothing."""
    from rapidfuzz import fuzz, process, utils

    value, names = value[:100], list(dict.fromkeys(choices))
    # The thorough scorer also finds "Maps" in "Google Maps", but is ten times slower.
    scorer = fuzz.WRatio if len(names) <= 5000 else fuzz.QRatio
    closest = process.extract(
        value, names, scorer=scorer, processor=utils.default_process, limit=3, score_cutoff=65
    )
    if not closest:
        return ""
    return f" Did you mean {' or '.join(quoted(match[0]) for match in closest)}?"


def describe_invalid(error: ValidationError) -> str:
    """The first fault that pydantic found, as "field 'x': what is wrong"."""
    fault = error.errors(include_url=False)[0]
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "json_invalid":  # the parser's "line 1" is seldom the file's
        message = message.replace(" at line 1 column ", " at column ")
        return f"{message}. Expected one whole JSON object, and nothing else."
    if fault["type"] == "model_type" and not fault["loc"] and isinstance(fault["input"], list):
        return "expected one JSON object, not a list. In a file, put each object on its own line."
    if not fault["loc"]:
        return message
    field = quoted(".".join(map(str, fault["loc"])))
    if fault["type"] == "missing":
        return f"field {field} is required"
    if fault["type"] == "extra_forbidden":
        return f"unknown field {field}"
    return f"field {field}: {message} (got {repr(fault['input'])[:60]})"


def import_extra(module: str, purpose: str, extra: str = "papers") -> ModuleType:
    """Import a module that needs an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ApirecError(
            f"{purpose} needs the package {error.name!r}. Install apirec with its '{extra}' "
            f"extra: in a checkout, run pip install '.[{extra}]'."
        ) from error
