"""The baseline that every comparison needs: the most used APIs, whatever the query."""

from collections.abc import Sequence

import numpy as np

from apirec.arrays import Arrays, Mask
from apirec.catalog import Catalog
from apirec.methods import evidence
from apirec.methods.base import Method, Ranking, Request, Settings
from apirec.text.encoder import Encoder


class Popular(Method[Settings]):
    shapes = frozenset({"text", "uses"})
    reads_text = False  # it takes a text only so that it can be a baseline for one

    @classmethod
    def fit(
        cls, catalog: Catalog, settings: Settings, seed: int, encoder: Encoder | None
    ) -> Arrays:
        return {"share": (catalog.usage / max(len(catalog.apps), 1)).astype(np.float32)}

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        return [
            # It never reads the text, so it cannot claim that anything fits it.
            Ranking(
                *self.best(self.arrays["share"], mask, k),
                explain=lambda api: [evidence.Popular()],
                confident=not request.text,
            )
            for request, mask in zip(requests, allowed, strict=True)
        ]
