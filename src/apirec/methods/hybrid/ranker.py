"""Stage 3: from features to the probability that the app uses each candidate.

A mixture of two logistic models (Jacobs et al., 1991), whose weights all catalogs share. One reads
only how well the text matches the API's own passages, and the other reads the history too. A gate
prefers the first for a text that is unlike the history, so that a few apps, or many about other
things, do not overrule the specs. A network then corrects the result for the catalog at hand.
"""

import json
import math
from pathlib import Path

import numpy as np

from apirec.arrays import Arrays, Floats, Indices
from apirec.methods.hybrid.features import FEATURES
from apirec.methods.hybrid.network import correction, sigmoid
from apirec.methods.hybrid.policy import CONFIDENCE
from apirec.methods.hybrid.retrieve import CONTENT, Retrieval, TextMatch
from apirec.text.encoder import Encoder

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
"""Written by benchmarks/fit_weights.py."""

_NOVEL, _FADE = 0.1, 20
_WELL_USED = 10  # apps
_FEW_WORDS = 6  # the gate was fitted on too few texts that are shorter

INPUTS = {
    "content": CONTENT,
    "calibration": (
        "log_odds",
        "gap",
        "in_apps",
        "best_purpose",
        "best_passage",
        "best_coverage",
        "bias",
    ),
    "gate": ("novelty", "nearest_app", "scarcity", "length", "in_use", "examples", "bias"),
    "text": (*FEATURES, "bias"),
    "uses": (*FEATURES, "bias"),
    "confidence": CONFIDENCE,
}
"""What each linear model in that file weighs."""


def shared_weights(encoder: Encoder | None) -> Arrays:
    """The weights that serve all catalogs. A model keeps the ones that it was trained with."""
    tables = json.loads(WEIGHTS_FILE.read_bytes())

    def weights(table: str, model: str) -> Floats:
        return np.array([tables[table][model].get(name, 0) for name in INPUTS[model]], np.float32)

    table = "with an encoder" if encoder else "words only"
    arrays = {f"weights.{model}": weights(table, model) for model in INPUTS}
    return arrays | {"weights.confidence_in_words": weights("words only", "confidence")}


def kind_of(found: Retrieval) -> str:
    """Requests with a text, and those with only APIs in use, have weights of their own."""
    return "text" if found.content else "uses"


class Ranker:
    def __init__(self, arrays: Arrays) -> None:
        self._weights = {model: arrays[f"weights.{model}"] for model in INPUTS}
        self._networks: dict[str, Arrays] = {}
        for key, array in arrays.items():
            if key.startswith("network."):
                _, kind, name = key.split(".")
                self._networks.setdefault(kind, {})[name] = array.astype(float)

    def probabilities(self, found: Retrieval, apis: Indices, features: Floats) -> Floats:
        logits = self.shared_logits(found, apis, features)
        if network := self._networks.get(kind_of(found)):
            logits += familiarity(found) * correction(network, features)
        return sigmoid(logits)

    def shared_logits(self, found: Retrieval, apis: Indices, features: Floats) -> Floats:
        """What the shared weights say, before the catalog's own network."""
        weights = self._weights[kind_of(found)]
        from_history: Floats = features @ weights[:-1] + weights[-1]
        if found.content is None:
            return from_history
        inputs = calibration_inputs(found.content, apis, found.history.usage[apis])
        from_content: Floats = inputs @ self._weights["calibration"]
        if found.apps is None:
            return from_content
        gate = sigmoid(gate_inputs(found) @ self._weights["gate"])
        mixed = gate * sigmoid(from_content) + (1 - gate) * sigmoid(from_history)
        logits: Floats = np.log(mixed / (1 - mixed + 1e-12))
        return logits


def familiarity(found: Retrieval) -> float:
    """How far the network counts, from 0 to 1.

    It has seen only the catalog's apps, and learns that an API which none uses is never right.
    So it fades out for a text that is much closer to an API's own passages than to any app.
    """
    return 1 / (1 + math.exp(_FADE * (found.apps.novelty - _NOVEL))) if found.apps else 1


def gate_inputs(found: Retrieval) -> Floats:
    content, apps = found.content, found.apps
    assert content is not None
    assert apps is not None
    return np.array(
        [
            apps.novelty,
            apps.similarity.max(initial=0),
            1 / math.sqrt(found.history.size),
            math.log1p(max(len(content.text.words), _FEW_WORDS)),
            found.uses is not None,
            found.history.example_share,
            1,
        ]
    )


def calibration_inputs(content: TextMatch, apis: Indices, usage: Floats) -> Floats:
    """Only the first three differ between candidates. Usage decides among equal matches."""
    score, best = content.score[apis].astype(float), content.signals[:, content.best]
    inputs = np.ones((len(INPUTS["calibration"]), len(apis)))
    log_chances = score - content.log_total
    inputs[0] = log_chances - np.log(1.01 - np.exp(log_chances))
    inputs[1] = content.score[content.best] - score
    inputs[2] = usage / (usage + _WELL_USED)
    inputs[3:6] = best[[CONTENT.index(n) for n in ("purpose", "passage", "coverage")], None]
    return inputs.T
