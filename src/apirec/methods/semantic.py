"""Cosine search over the APIs' own text with the sentence encoder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from apirec.arrays import Arrays, Floats, Mask
from apirec.catalog import Catalog
from apirec.errors import ApirecError
from apirec.methods.base import EncoderSettings, Method, Ranking, Request
from apirec.methods.evidence import CloseMeaning, Evidence, Operation
from apirec.text.encoder import Encoder
from apirec.text.vector_cache import encode_cached

_UNRELATED = 0.25  # the default encoder gives unrelated texts a cosine below this


class Semantic(Method[EncoderSettings]):
    """An API scores as the closest of its description and its operations."""

    settings_type = EncoderSettings
    shapes = frozenset({"text"})

    @classmethod
    def fit(
        cls, catalog: Catalog, settings: EncoderSettings, seed: int, encoder: Encoder | None
    ) -> Arrays:
        if encoder is None:
            raise ApirecError("semantic needs an encoder. Without one, use keyword or hybrid.")
        texts = [text for api in catalog.apis for text in (api.text, *api.operations)]
        starts = np.cumsum([0] + [1 + len(api.operations) for api in catalog.apis])
        return {"vectors": encode_cached(encoder, texts, "document"), "starts": starts}

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        assert self.encoder is not None
        vectors = self.encoder.encode([request.text for request in requests], "query")
        return [self._rank(vector, mask, k) for vector, mask in zip(vectors, allowed, strict=True)]

    def _rank(self, vector: Floats, allowed: Mask, k: int) -> Ranking:
        starts = self.arrays["starts"]
        closest = np.maximum.reduceat(self._vectors @ vector, starts[:-1])
        apis, scores = self.best(closest, allowed, k)

        def explain(api: int) -> list[Evidence]:
            cosines = self._vectors[starts[api] : starts[api + 1]] @ vector
            part = int(cosines.argmax())
            return [Operation(part - 1) if part else CloseMeaning(float(cosines[0]))]

        return Ranking(apis, scores, explain, confident=bool((scores > _UNRELATED).any()))

    @cached_property
    def api_vectors(self) -> Floats:
        vectors: Floats = self._vectors[self.arrays["starts"][:-1]]
        return vectors

    @cached_property
    def _vectors(self) -> Floats:
        return self.arrays["vectors"].astype(np.float32)
