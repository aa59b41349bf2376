"""Joint elimination of hybrid's signals on the validation cases, as a Markdown table.

Each group of features is removed in turn, on top of the groups already removed, and the shared
weights are fitted again. A group stays out unless that costs Recall@5 for some shape of query.
The cases and the arguments are those of fit_weights.py. No benchmark's queries are read.
"""

import argparse
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
from fit_weights import cases, fit_history, observe, train
from processes import print_header, print_row
from scipy.special import expit

from apirec import Catalog
from apirec.methods.hybrid.features import FEATURES, GROUPS
from apirec.methods.hybrid.ranker import shared_weights
from apirec.text.encoder import DEFAULT_ENCODER, Encoder

SHAPES = ("named", "unnamed", "uses", "text+uses")
TOLERANCE = 0.003  # against all signals


def recalls(seen: list[dict], calibration: np.ndarray, without: Collection[str]) -> np.ndarray:
    """Recall@5 for each shape of an app's query, and how often a typed request's first is right."""
    dropped = {name for group in without for name in GROUPS[group]}
    kept = np.float32([name not in dropped for name in [*FEATURES, "bias"]])
    seen = [each | {"features": each["features"] * kept} for each in seen]
    weights, found = fit_history(seen[::2], calibration), defaultdict(list)
    for each in seen:
        scores = expit(each["features"] @ weights[each["kind"]])
        if "gate" in each:
            gate = expit(each["gate"] @ weights["gate"])
            scores = gate * expit(each["calibration"] @ calibration) + (1 - gate) * scores
        right = each["right"][np.argsort(-scores)[:5]]
        if each["any_of"]:
            found["typed"].append(right[0])
        else:
            found[each["shape"]].append(right.sum() / each["expected"])
    return np.array([np.mean(found[key]) for key in (*SHAPES, "typed")])


def eliminate(seen: list[dict], calibration: np.ndarray, groups: Collection[str]) -> None:
    seen = [each for each in seen if "features" in each and each["answerable"]]
    print_header("signals", *SHAPES, "typed", "verdict")
    everything, removed = recalls(seen, calibration, ()), []
    print_row("all", *(f"{recall:.3f}" for recall in everything), "")
    for group in groups:
        change = recalls(seen, calibration, [*removed, group]) - everything
        if change.min() > -TOLERANCE:
            removed.append(group)
        verdict = "remove" if group in removed else "keep"
        print_row(f"no `{group}`", *(f"{each:+.3f}" for each in change), verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("directory", type=Path, metavar="DIRECTORY")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS, help="in this order")
    arguments = parser.parse_args()
    encoder = Encoder.open(DEFAULT_ENCODER)
    weights = shared_weights(encoder)
    seen = [
        each
        for case in cases(arguments.data, Catalog.load(arguments.directory))
        if case.catalog.apps
        for each in observe(case, train(case, encoder), weights["weights.content"])
    ]
    eliminate(seen, weights["weights.calibration"], arguments.groups)


if __name__ == "__main__":
    main()
