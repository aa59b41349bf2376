"""Keyword search over the APIs' own text: BM25 (Robertson and Zaragoza, 2009)."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from apirec.arrays import (
    Arrays,
    Floats,
    Mask,
    Sparse,
    pack_lines,
    pack_sparse,
    unpack_lines,
    unpack_sparse,
)
from apirec.catalog import Api, Catalog
from apirec.methods.base import Method, Ranking, Request, Settings
from apirec.methods.evidence import shared_words
from apirec.text.encoder import Encoder
from apirec.text.vocabulary import Vocabulary
from apirec.text.words import search_stems


class KeywordSettings(Settings):
    k1: float = Field(1.2, ge=0, description="How slowly a repeated word stops adding.")
    b: float = Field(0.75, ge=0, le=1, description="How much a long text is penalised.")


class Keyword(Method[KeywordSettings]):
    settings_type = KeywordSettings
    version = 2
    shapes = frozenset({"text"})
    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "k1": (0.5, 0.9, 1.2, 1.6, 2.0),
        "b": (0.2, 0.4, 0.6, 0.75, 0.9),
    }

    def __init__(
        self, catalog: Catalog, settings: KeywordSettings, arrays: Arrays, encoder: Encoder | None
    ) -> None:
        super().__init__(catalog, settings, arrays, encoder)
        self._vocabulary = Vocabulary(unpack_lines(arrays["terms"]))
        self._postings = unpack_sparse("postings", arrays)

    @classmethod
    def fit(
        cls, catalog: Catalog, settings: KeywordSettings, seed: int, encoder: Encoder | None
    ) -> Arrays:
        vocabulary, counts = Vocabulary.learn(search_stems(_all_text(api)) for api in catalog.apis)
        postings = bm25(counts, settings.k1, settings.b)
        return {"terms": pack_lines(vocabulary.terms), **pack_sparse("postings", postings)}

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        return [self._rank(r.text, mask, k) for r, mask in zip(requests, allowed, strict=True)]

    def _rank(self, text: str, allowed: Mask, k: int) -> Ranking:
        present = self._vocabulary.count([search_stems(text)]).sign()
        apis, scores = self.best((present @ self._postings).toarray()[0], allowed, k)
        return Ranking(
            apis,
            scores,
            explain=lambda api: shared_words(text, _all_text(self.catalog.apis[api])),
            confident=bool((scores > 0).any()),
        )


def bm25(counts: Sparse, k1: float = 1.2, b: float = 0.75) -> Sparse:
    """From documents by terms, the postings: terms by documents, with each term's score."""
    lengths, postings = counts.sum(axis=1), counts.T.tocsr()
    saturation = k1 * (1 - b + b * lengths[postings.indices] / max(lengths.mean(), 1))
    idf = bm25_idf(counts).repeat(np.diff(postings.indptr))
    postings.data *= (k1 + 1) / (postings.data + saturation) * idf
    return postings


def bm25_idf(counts: Sparse) -> Floats:
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    idf: Floats = np.log1p((counts.shape[0] - documents + 0.5) / (documents + 0.5))
    return idf


def _all_text(api: Api) -> str:
    return " ".join([api.text, *api.aliases, *api.operations])
