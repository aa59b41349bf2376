"""Fitting a method to a catalog."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from apirec.catalog import Catalog
from apirec.errors import ApirecError
from apirec.methods import find_method
from apirec.operations import search
from apirec.store import Stored
from apirec.text.encoder import Encoder

MAX_SEED = 2**31 - 1


def train(catalog: Catalog, method: str, settings: Mapping[str, object], seed: int) -> Stored:
    """Everything that a new model is. The same arguments give the same model."""
    kind = find_method(method)
    chosen = kind.settings_type.parse(settings, method)
    if not 0 <= seed <= MAX_SEED:
        raise ApirecError(f"The seed must be from 0 to {MAX_SEED}, not {seed}.")
    if not catalog.apis:
        raise ApirecError("The catalog has no APIs, so there is nothing to recommend.")
    encoder = None if chosen.encoder_name is None else Encoder.open(chosen.encoder_name)
    return Stored(
        method=method,
        method_version=kind.version,
        settings=chosen.model_dump(mode="json"),
        seed=seed,
        catalog=catalog,
        examples=np.array([app.example for app in catalog.apps], bool),
        arrays=kind.fit(catalog, chosen, seed, encoder),
        encoder=encoder,
        operation_arrays=cache(lambda: search.fit(catalog, encoder, seed)),
    )
