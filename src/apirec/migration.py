"""Opening a model whose method has changed since it was saved.

A model folder holds its catalog, settings and seed, so the method is fitted again from them. The
result is cached, and the folder is only read.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import xxhash

from apirec import store
from apirec.errors import ApirecError
from apirec.files import cache_folder
from apirec.methods import find_method
from apirec.methods.base import Settings
from apirec.progress import log

# A manifest lists every setting. One that was left at its default follows today's default.
_OLD_DEFAULTS = {("hybrid", 1): {"candidates": 48, "practice_apps": 4000, "without": []}}


def load(path: Path, encoder: str | None = None) -> store.Stored:
    """The model in a folder, with arrays that today's version of its method reads."""
    saved = store.load(path, encoder)
    kind = find_method(saved.method)
    if saved.method_version > kind.version:
        raise ApirecError(
            f"{path} was saved by a newer version of the method {saved.method}. "
            "Upgrade it, or train the model again."
        )
    outdated = saved.method_version < kind.version
    values = _settings_kept(saved, kind.settings_type) if outdated else saved.settings
    try:
        settings = kind.settings_type.parse(values, saved.method)
    except ApirecError as error:
        raise store.damaged(path, str(error).rstrip(".")) from error
    if (settings.encoder_name is None) != (saved.encoder is None):
        raise store.damaged(path, f"the encoder in {store.MANIFEST} does not fit the settings")
    if not outdated:
        return saved

    current = replace(saved, method_version=kind.version, settings=settings.model_dump(mode="json"))
    folder = cache_folder() / "migrated" / _fingerprint(current)
    with suppress(ApirecError):  # absent or damaged: either way it is fitted again
        return replace(current, arrays=store.load_arrays(folder))
    log.warning("%s was saved by an older %s: training it again, once.", path, saved.method)
    for name, value in saved.settings.items():
        if name not in values and not _was_default(saved, name):
            log.warning("Its setting %s=%s no longer applies.", name, value)
    current = replace(current, arrays=kind.fit(saved.catalog, settings, saved.seed, saved.encoder))
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        store.save(folder, current, bundle_encoder=False)
    except (OSError, ApirecError) as error:
        log.warning("Could not cache the model (%s). Set APIREC_CACHE to another folder.", error)
    return current


def _settings_kept(saved: store.Stored, kind: type[Settings]) -> dict[str, object]:
    """The saved settings that the method still takes; of a list, the items that it takes."""

    def accepted(values: Mapping[str, object]) -> bool:
        try:
            kind.parse(values, saved.method)
        except ApirecError:
            return False
        return True

    chosen = {name: v for name, v in saved.settings.items() if not _was_default(saved, name)}
    if accepted(chosen):
        return chosen
    kept: dict[str, object] = {}
    for name, value in chosen.items():
        if isinstance(value, list):
            value = [item for item in value if accepted({name: [item]})]
            if not value:
                continue
        if accepted({name: value}):
            kept[name] = value
    return kept


def _was_default(saved: store.Stored, name: str) -> bool:
    defaults = _OLD_DEFAULTS.get((saved.method, saved.method_version), {})
    return name in defaults and saved.settings[name] == defaults[name]


def _fingerprint(model: store.Stored) -> str:
    """A hash of all that the arrays are fitted from."""
    encoder = model.encoder and (model.encoder.sha256, model.encoder.record.config)
    inputs = (model.method, model.method_version, model.settings, model.seed, encoder)
    return xxhash.xxh3_64_hexdigest(repr((inputs, model.checksum)).encode())
