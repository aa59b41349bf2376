"""A command's arguments and options, made from the fields of its request."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_origin

import typer
from pydantic.fields import FieldInfo

from apirec.cli.options import pairs
from apirec.query import Metavar
from apirec.requests import TaskRequest


def takes(kind: type[TaskRequest]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each field. Its first parameter gets the parsed request."""
    fields = kind.parameters()

    def decorate(run: Callable[..., None]) -> Callable[..., None]:
        def command(**values: Any) -> None:
            given = {name: _value(name, field, values.pop(name)) for name, field in fields.items()}
            run(kind.parse(given), **values)

        _, *own = inspect.signature(run).parameters.values()
        parameters = [_parameter(name, field) for name, field in fields.items()]
        parameters += [each.replace(kind=each.KEYWORD_ONLY) for each in own]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        command.__name__, command.__doc__ = kind.task, kind.description()
        return command

    return decorate


def _flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    shown = next((each for each in field.metadata if isinstance(each, Metavar)), Metavar(""))
    if field.kw_only is False:
        info = typer.Argument(metavar=name.upper(), help=field.description)
    else:
        info = typer.Option(
            shown.flag or _flag(name), metavar=shown.name or None, help=field.description
        )
    annotation: Any = field.annotation
    default = inspect.Parameter.empty if field.is_required() else field.default
    if get_origin(annotation) in (list, dict):  # an option that may be repeated
        annotation, default = list[str] | None, None
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[annotation, info],
    )


def _value(name: str, field: FieldInfo, given: Any) -> Any:
    if get_origin(field.annotation) is not dict:
        return given
    grouped: dict[str, list[str]] = {}
    for key, value in pairs(_flag(name), given):
        grouped.setdefault(key.lower(), []).append(value)
    return grouped
