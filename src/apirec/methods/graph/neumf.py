"""Neural matrix factorisation (He et al., 2017): a weighted product plus a two-layer perceptron."""

import numpy as np

from apirec.arrays import Arrays, Floats
from apirec.methods.graph import base, settings


class NeuMfSettings(settings.GraphSettings):
    size: settings.Size = 64
    rate: settings.Rate = 0.01
    l2: settings.L2 = 1.0
    negatives: settings.Negatives = 4


class NeuMf(base.GraphMethod[NeuMfSettings]):
    settings_type = NeuMfSettings
    network = "apirec.methods.graph.networks:NeuMfNetwork"
    search_space = settings.SEARCH

    @staticmethod
    def score(arrays: Arrays, apps: Floats) -> Floats:
        """Score every API. A vector is a node's part of the first layer, then its factors."""
        width, apis = len(arrays["bias"]), arrays["apis"]
        scores: Floats = apps[:, width:] @ apis[:, width:].T
        # With the APIs along the rows, each step below runs over long stretches of memory.
        inputs = np.ascontiguousarray(apis[:, :width].T)
        zeros = np.zeros_like(inputs)
        for app, its_scores in zip(apps, scores, strict=True):
            hidden = arrays["second"].T @ np.maximum(inputs + app[:width, None], zeros)
            hidden += arrays["bias"][:, None]
            its_scores += arrays["output"] @ np.maximum(hidden, zeros, out=hidden)
        return scores
