"""A user's own method, as written for the first release. Never edit it."""

import numpy as np

from apirec.methods.base import EncoderSettings, Method, Ranking
from apirec.methods.evidence import Remark


class Nearest(Method):
    settings_type = EncoderSettings
    shapes = frozenset({"text"})

    @classmethod
    def fit(cls, catalog, settings, seed, encoder):
        return {"vectors": encoder.encode([api.text for api in catalog.apis]).astype(np.float16)}

    def rank(self, requests, allowed, k):
        scores = self.encoder.encode([each.text for each in requests]) @ self.arrays["vectors"].T
        return [
            Ranking(*self.best(row, mask, k), explain=lambda api: [Remark("it is near")])
            for row, mask in zip(scores, allowed, strict=True)
        ]
