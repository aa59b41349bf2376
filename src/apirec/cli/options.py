"""Options that several commands share, and what they mean."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from apirec.errors import ApirecError

if TYPE_CHECKING:
    from apirec import Catalog, LanguageModel, Recommender

LLM_EXAMPLE = "--llm llama3.2 --llm-url http://localhost:11434/v1"

Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help="A model folder. Default: the starter catalog."),
]
Encoder = Annotated[
    str | None,
    typer.Option(
        "--encoder",
        metavar="NAME",
        envvar="APIREC_ENCODER",
        help="The sentence encoder: a Hugging Face name or NAME@REVISION, a local folder, or none.",
    ),
]
Llm = Annotated[
    str | None,
    typer.Option("--llm", metavar="MODEL", help="A language model's name at --llm-url."),
]
LlmUrl = Annotated[
    str | None,
    typer.Option(
        "--llm-url",
        metavar="URL",
        help="An OpenAI-compatible endpoint, which is sent the text. Its key: APIREC_LLM_KEY.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="CATALOG", help="A catalog folder, starter, or anything that import reads."
    ),
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting; METHOD.KEY for one method only."),
]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="Settings from apirec tune.")
]
Seed = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="The same seed gives the same result.")
]


def model_folder(model: str | None) -> Path | None:
    """The folder that --model names, or None for "starter" unless a model is saved there."""
    from apirec.store import MANIFEST

    if model is None or (model == "starter" and not Path(model, MANIFEST).exists()):
        return None
    return Path(model)


def open_model(model: str | None, encoder: str | None) -> Recommender:
    from apirec import Recommender

    folder = model_folder(model)
    return Recommender.load(folder, encoder) if folder else Recommender.starter(encoder)


def open_llm(name: str | None, url: str | None) -> LanguageModel | None:
    if name is None and url is None:
        return None
    if not (name and url):
        raise ApirecError(f"Give both --llm and --llm-url, such as {LLM_EXAMPLE}")
    from apirec import LanguageModel

    return LanguageModel(name, url)


def open_catalog(sources: Sequence[str]) -> Catalog:
    from apirec import Catalog
    from apirec.catalog import storage
    from apirec.catalog.catalog import STARTER

    files = (
        storage.current(Path(sources[0]), name) for name in (storage.APIS_FILE, storage.APPS_FILE)
    )
    if len(sources) == 1 and (sources[0] == STARTER or any(map(Path.exists, files))):
        return Catalog.load(sources[0])
    return Catalog.from_sources(*sources, workers=workers())


def workers() -> int:
    """How many processes may read files at once."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 8)


def pairs(option: str, values: Sequence[str] | None) -> list[tuple[str, str]]:
    for value in values or ():
        if "=" not in value[1:]:
            raise ApirecError(f"{option} takes KEY=VALUE, not {value!r}.")
    split = (value.partition("=") for value in values or ())
    return [(key.strip(), value.strip()) for key, _, value in split]


def settings_per_method(
    methods: Sequence[str], values: Sequence[str] | None, file: Path | None, encoder: str | None
) -> dict[str, dict[str, object]]:
    """Each method's settings: from the file, then --encoder, then --set.

    A plain key goes to every method that has it, and is an error if none does.
    """
    from apirec.methods import find_method

    if any(":" in method for method in methods):
        sys.path.append("")  # a method named on the command line may be in this folder
    fields = {method: find_method(method).settings_type.model_fields for method in methods}
    saved = read_settings(file) if file else {}
    if saved and not saved.keys() & set(methods):
        raise ApirecError(f"{file} has settings for {', '.join(saved)} only. Add --method.")
    settings = {method: dict(saved.get(method, {})) for method in methods}
    for method in methods:
        if encoder and "encoder" in fields[method]:
            settings[method]["encoder"] = encoder
    for key, value in pairs("--set", values):
        method, _, name = key.rpartition(".")
        if method and method not in methods:
            raise ApirecError(f"--set {key}: {method!r} is not one of {', '.join(methods)}.")
        owners = [method] if method else [m for m in methods if name in fields[m]]
        for owner in owners or [max(methods, key=lambda m: len(fields[m]))]:
            settings[owner][name] = value
    for method in methods:
        find_method(method).settings_type.parse(settings[method], method)
    return settings


def read_settings(file: Path) -> dict[str, dict[str, object]]:
    shape = 'It should look like {"METHOD": {"KEY": VALUE}}.'
    try:
        saved = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ApirecError(f"{file} is not JSON: {error}. {shape}") from error
    if not isinstance(saved, dict) or not all(isinstance(each, dict) for each in saved.values()):
        raise ApirecError(f"{file} is not a settings file. {shape}")
    return saved
