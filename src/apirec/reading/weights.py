"""The fitted weights that come with the package. `fitting/fit.py` writes them."""

from functools import cache
from pathlib import Path

import numpy as np

from apirec.arrays import Arrays
from apirec.text.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, NO_ENCODER, Encoder

FOLDER = Path(__file__).parent / "fitted"
PROBE = "send a reminder"

ENCODERS = {"default": DEFAULT_ENCODER, "multilingual": MULTILINGUAL_ENCODER, "words": NO_ENCODER}
"""Weights exist for each of these. Any other encoder gets those that read words alone."""


@cache
def load(name: str) -> Arrays:
    """The arrays of one file. They are stored at half precision."""
    with np.load(FOLDER / f"{name}.npz") as file:
        arrays = dict(file)
    return {key: a.astype(np.float32) if a.dtype == np.float16 else a for key, a in arrays.items()}


def variant(encoder: Encoder | None) -> str:
    """Which weights go with an encoder. A copy in a folder is known by its vectors."""
    if encoder:
        probe = encoder.encode([PROBE])[0]
        for name, vector in load("probes").items():
            if vector.shape == probe.shape and vector @ probe > 0.97:
                return name
    return "words"
