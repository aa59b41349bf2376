"""Printing results. Catalog text can hold anything, so it never reaches a terminal raw."""

import json
import re
import shutil
import textwrap
from collections.abc import Sequence

import typer

from apirec.query import Answer, OperationResult, Result, Start

# Control characters, bidirectional overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep_lines: bool = False) -> str:
    return _UNSAFE.sub(" ", text if keep_lines else text.replace("\n", " "))


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)  # at exit, a closed pipe would be too late to handle


def print_answer(answer: Answer, as_json: bool) -> None:
    if as_json:
        print_json(answer.model_dump())
    else:
        print_notes(answer)
        print_results(answer.results)


def print_notes(answer: Answer) -> None:
    """What a reader must know before the results."""
    if answer.message:
        typer.secho(printable(answer.message), fg="yellow")
    if answer.ruled_out:
        typer.echo(printable(f"Ruled out: {', '.join(api.name for api in answer.ruled_out)}"))
    if answer.in_use:
        typer.echo(printable(f"In use: {', '.join(api.name for api in answer.in_use)}"))
    for api in answer.in_use:
        if api.deprecated:
            advice = f": move to {api.successor.name}" if api.successor else ""
            typer.secho(printable(f"{api.name} is deprecated{advice}."), fg="yellow")
        if api.can_replace:
            names = ", ".join(other.name for other in api.can_replace)
            typer.echo(printable(f"{api.name}, already in use, can replace {names}."))
    for each in answer.constraints:
        scope = f" for {each.need}" if each.need else ""
        filters = ", ".join(f"{key}={' or '.join(values)}" for key, values in each.where.items())
        outcome = filters if each.applied else "not checked"
        typer.echo(printable(f"Constraint{scope}: {each.text} ({outcome})"))


def print_results(results: Sequence[Result], first: int = 1) -> None:
    from apirec.reasons import shorten

    width = _width()
    for place, result in enumerate(results, first):
        name = typer.style(printable(result.name), bold=True)
        details = [f"{result.score:.2f}", "deprecated" * result.deprecated, printable(result.url)]
        typer.echo(f"{place:2}. {name}  {typer.style('  '.join(filter(None, details)), dim=True)}")
        if result.description:
            typer.echo(f"    {printable(shorten(result.description, width - 4))}")
        for reason in result.reasons:
            typer.echo(
                textwrap.fill(
                    printable(reason), width, initial_indent="    - ", subsequent_indent=" " * 6
                )
            )


def print_start(start: Start, brief: bool = False) -> None:
    """How to start with an API. A brief one gives two install lines, and names other languages."""
    print_labelled("Docs", start.docs)
    shown = start.sdks[:2] if brief else start.sdks
    for sdk in shown:
        # Never wrapped, so that it can be pasted.
        typer.echo(f"    SDK ({sdk.language}): {sdk.install or sdk.package}")
    others = {sdk.language for sdk in start.sdks} - {sdk.language for sdk in shown}
    print_labelled("Other SDKs", ", ".join(sorted(others)))
    print_labelled("Variables", ", ".join(start.variables))


def print_labelled(label: str, text: str) -> None:
    """An indented paragraph, or nothing if there is no text."""
    if text:
        line = printable(f"{label}: {text}" if label else text)
        wrapper = textwrap.TextWrapper(_width(), " " * 4, " " * (6 if label else 4))
        wrapper.break_long_words = wrapper.break_on_hyphens = False  # an address stays whole
        typer.echo(wrapper.fill(line))


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 40), 100)


def print_operation(operation: OperationResult, lead: str, in_full: bool) -> None:
    """A call and its summary. In full, also where its inputs come from."""
    from apirec.reasons import shorten

    name = typer.style(printable(operation.id), bold=True)
    details = [operation.api_name, f"{operation.score:.2f}", "deprecated" * operation.deprecated]
    details_ = typer.style(printable("  ".join(filter(None, details))), dim=True)
    typer.echo(f"{lead}{name}  {details_}")
    lines = [shorten(operation.summary, 96)] if operation.summary != operation.id else []
    if in_full:
        lines += [f"- {line}" for line in operation.reasons]
        lines += [f"- {link.text}" for link in operation.links]
        lines += [f"- you supply: {', '.join(operation.missing)}"] * bool(operation.missing)
    for line in lines:
        typer.echo(f"    {printable(line)}")


def print_call(operation: OperationResult) -> None:
    """The operation of a plan's pick, and its links to the other picks'."""
    summary = f" ({operation.summary})" if operation.summary != operation.id else ""
    typer.echo(printable(f"    Call: {operation.id}{summary}"))
    for link in operation.links:
        typer.echo(printable(f"      {link.text}"))
