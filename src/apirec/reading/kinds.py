"""The kind of API that a phrase asks for, and the kinds that a kind of app usually needs."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from apirec.arrays import Arrays, Floats, Sparse, largest, unpack_lines
from apirec.catalog import Catalog
from apirec.text.encoder import Encoder
from apirec.text.vector_cache import encode_cached
from apirec.text.words import stems

APP_KIND = "app-kind"
"""The tag of an example app that stands for a whole kind of app."""

NONE = ""
"""The first class of `ApiKinds`."""

_NEIGHBOURS = 5
_SHARPNESS = 10  # how far the nearest kind of app outvotes the others


class Kind(NamedTuple):
    """What a phrase asks for."""

    first: Floats
    """For each API, the probability that it is the API's first tag."""
    later: Floats
    """The same for its other tags."""
    none: float
    """The probability that it is none of the known tags."""
    parts: list[str]
    """The further tags that it takes: a RAG chatbot is an llm, with a vector-database."""


class ApiKinds:
    """A softmax classifier from a phrase's vector and words to tags, such as "sms".

    It knows the starter's tags, and so speaks for any API that has one of them.
    """

    def __init__(self, catalog: Catalog, weights: Arrays) -> None:
        self._weights = weights
        self._rows = {root: row for row, root in enumerate(unpack_lines(weights["stems"]))}
        self._classes = [tag.split("+") for tag in unpack_lines(weights["tags"])]
        columns = defaultdict(list)
        for column, (tag, *_) in enumerate(self._classes):
            columns[tag].append(column)

        def tagged(places: slice) -> Sparse:
            pairs = [
                (row, column)
                for row, api in enumerate(catalog.apis)
                for tag in api.tags[places]
                for column in columns.get(tag.casefold(), ())
            ]
            where = tuple(np.array(pairs, np.intp).reshape(-1, 2).T)
            shape = len(catalog.apis), len(self._classes)
            return sparse.csr_array((np.ones(len(pairs), np.float32), where), shape)

        self._first, self._later = tagged(slice(1)), tagged(slice(1, None))
        self.known = np.diff(self._first.indptr) > 0
        """The APIs whose first tag it knows."""

    def classify(self, text: str, vector: Floats | None) -> Kind:
        weights, roots = self._weights, set(stems(text))
        rows = sorted(self._rows[root] for root in roots if root in self._rows)
        hidden = weights["words"][rows].sum(axis=0) / max(len(roots), 1) ** 0.5
        if vector is not None:
            hidden += vector @ weights["vector"]
        chances = softmax(hidden @ weights["output"] + weights["bias"])
        parts = self._classes[chances.argmax()][1:] if chances.max() > 0.5 else []
        return Kind(self._first @ chances, self._later @ chances, float(chances[0]), parts)


class AppKinds:
    """The nearest of a catalog's kinds of app vote on what an app needs."""

    def __init__(self, catalog: Catalog, encoder: Encoder | None) -> None:
        self._catalog, self._encoder = catalog, encoder

    def usual(self, text: str, weights: Arrays) -> list[str]:
        """The tags that such an app more likely needs than not, by logistic regression."""
        return [tag for tag, row in self.features(text).items() if row @ weights["weights"] >= 0]

    def features(self, text: str) -> dict[str, Floats]:
        """For each tag that gets a vote: its share, and how near its nearest voter is."""
        if not self._kinds:
            return {}
        shared = np.zeros(len(self._kinds))
        for root in set(stems(text)) & self._postings.keys():
            shared[self._postings[root]] += 1 / len(self._postings[root])
        shared = np.sqrt(shared)
        cosines = np.zeros(len(self._kinds))
        if self._encoder:
            cosines = self._vectors @ self._encoder.encode([text], "query")[0]
        # "Uber for dog walkers": the product says more than what follows it.
        opening = np.zeros(len(self._kinds))
        for root in [root for root in stems(text) if root in self._products][:1]:
            opening[self._products[root]] = 1
        closeness = cosines + (shared + 2 * opening) / 5
        nearest = largest(closeness, _NEIGHBOURS)
        found: dict[str, Floats] = {}
        for kind, vote in zip(nearest, softmax(_SHARPNESS * closeness[nearest]), strict=True):
            for place, tag in enumerate(self._kinds[kind][1]):
                near = [cosines[kind], shared[kind], opening[kind], place, not self._encoder, 1]
                found.setdefault(tag, np.array([0, *near], float))[0] += vote
        return found

    @cached_property
    def _kinds(self) -> list[tuple[str, list[str]]]:
        """Each kind's text, and the first tag (or else the name) of each of its APIs."""
        apis, index = self._catalog.apis, self._catalog.api_index
        return [
            (app.text, list(dict.fromkeys((*api.tags, api.title)[0] for api in used)))
            for app in self._catalog.apps
            if APP_KIND in app.tags and (used := [apis[index[api]] for api in app.apis])
        ]

    @cached_property
    def _vectors(self) -> Floats:
        assert self._encoder
        return encode_cached(self._encoder, [text for text, _ in self._kinds]).astype(np.float32)

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        return _postings([text for text, _ in self._kinds])

    @cached_property
    def _products(self) -> dict[str, list[int]]:
        """The same for the words that are only ever names, such as "Vinted"."""
        texts = [text.split() for text, _ in self._kinds]
        common = set(stems(" ".join(word for text in texts for word in text if word.islower())))
        named = _postings(
            [" ".join(words).rpartition(". ")[2].partition(" ")[2] for words in texts]
        )
        return {root: kinds for root, kinds in named.items() if root not in common}


def _postings(texts: list[str]) -> dict[str, list[int]]:
    postings: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        for root in set(stems(text)):
            postings.setdefault(root, []).append(place)
    return postings
