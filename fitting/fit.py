"""Fit the reader and the scorer, and write their weights into the package. See README.md."""

import argparse
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import corpus
import numpy as np
import torch
from fit_kinds import fit_implied, fit_kinds
from fit_scorer import fit_scorer, samples
from fit_tagger import fit_cues, fit_tagger
from measure import measure

from apirec import Catalog, Recommender
from apirec.arrays import Arrays
from apirec.files import cache_folder
from apirec.reading import weights
from apirec.text.encoder import NO_ENCODER, Encoder

PACKAGE = weights.FOLDER
HELD_OUT = cache_folder() / "held-out-reader"
STEPS = ("held-out", "scorer", "measure", "final")


def save(folder: Path, name: str, arrays: Arrays) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / f"{name}.npz", allow_pickle=False, **arrays)
    weights.load.cache_clear()
    print(f"Wrote {folder / name}.npz.", flush=True)


def fit_reader(catalog: Catalog, part: corpus.Part, variant: str, folder: Path) -> None:
    name = weights.ENCODERS[variant]
    encoder = None if name == NO_ENCODER else Encoder.open(name)
    save(folder, f"tagger-{variant}", fit_tagger(catalog, part, variant, encoder))
    save(folder, f"kinds-{variant}", fit_kinds(catalog, part, encoder, variant == "multilingual"))
    if encoder:
        probe = encoder.encode([weights.PROBE])[0]
        save(PACKAGE, "probes", weights.load("probes") | {variant: probe})
    if variant == "default":
        save(folder, "cues", fit_cues(catalog, part))
        save(folder, "implied", fit_implied(catalog, part, encoder))


@contextmanager
def held_out_reader() -> Iterator[None]:
    """Read with the weights that have not seen the held-out quarter."""
    for name in ("probes.npz", "scorer.npz"):
        shutil.copy(PACKAGE / name, HELD_OUT)
    weights.load.cache_clear()
    with patch.object(weights, "FOLDER", HELD_OUT):
        yield
    weights.load.cache_clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", choices=STEPS, help="all of them, unless given")
    parser.add_argument("--only", nargs="+", choices=weights.ENCODERS, help="these readers alone")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the wrong plans")
    arguments = parser.parse_args()
    steps = arguments.steps or STEPS
    torch.set_num_threads(1)
    catalog = Catalog.load("starter")
    if "held-out" in steps:
        for variant in arguments.only or ("default", "words"):
            fit_reader(catalog, "train", variant, HELD_OUT)
    if "scorer" in steps:
        with held_out_reader():
            save(PACKAGE, "scorer", fit_scorer(samples(catalog)))
    if "measure" in steps:
        with held_out_reader():
            measure(Recommender.starter(), corpus.written("held-out"), arguments.verbose)
    if "final" in steps:
        for variant in arguments.only or weights.ENCODERS:
            fit_reader(catalog, "all", variant, PACKAGE)


if __name__ == "__main__":
    main()
