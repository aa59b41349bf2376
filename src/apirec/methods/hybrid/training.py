"""Fitting: the index, a history of all apps, and networks that learn from held-out folds."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from apirec.arrays import Arrays, Floats, Sparse, largest
from apirec.catalog import Catalog
from apirec.methods.hybrid import network
from apirec.methods.hybrid.classifier import Examples
from apirec.methods.hybrid.features import features
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.index import Index
from apirec.methods.hybrid.queries import app_weights, training_queries
from apirec.methods.hybrid.ranker import Ranker, familiarity, kind_of, shared_weights
from apirec.methods.hybrid.retrieve import retrieve
from apirec.methods.hybrid.settings import HybridSettings
from apirec.methods.hybrid.spelling import Speller
from apirec.progress import track
from apirec.text.encoder import Encoder


class Training:
    def __init__(
        self, catalog: Catalog, settings: HybridSettings, seed: int, encoder: Encoder | None
    ) -> None:
        self._settings, self._seed = settings, seed
        self._arrays = shared_weights(encoder) | Index.fit(catalog, encoder) | Speller.fit(catalog)
        self._index = Index(catalog, self._arrays, encoder)
        self._weights = app_weights(catalog)
        self._folds, self._queries = training_queries(catalog, settings.practice_apps, seed)
        texts = list({q.request.text: 0 for fold in self._queries for q in fold if q.request.text})
        self._encoded = dict(zip(texts, self._index.encode(texts, cached=True), strict=True))
        self._examples = self._gather_examples()
        self._mentions = _mentions(catalog)

    def run(self) -> Arrays:
        with threadpool_limits(1):  # so that the model does not depend on the number of cores
            arrays = self.without_networks()
            for kind, queries in self.training_sets().items():
                learned = network.fit(queries, self._seed)
                arrays |= {f"network.{kind}.{name}": array for name, array in learned.items()}
            return arrays

    def without_networks(self) -> Arrays:
        """A model that ranks by the shared weights alone."""
        return self._arrays | self._history(self._weights)

    def training_sets(self) -> dict[str, network.TrainingSet]:
        """The training queries of each kind of request."""
        answered = defaultdict(list)
        folds = [fold for fold, queries in enumerate(self._queries) if queries]
        for fold in track(folds, "Learning to rank", len(folds)):
            for kind, parts in self._answer(fold):
                answered[kind].append(parts)
        return {
            kind: network.TrainingSet(*map(np.array, zip(*queries, strict=True)))
            for kind, queries in answered.items()
        }

    def _answer(self, fold: int) -> Iterator[tuple[str, list[Floats]]]:
        index, settings, ranker = self._index, self._settings, Ranker(self._arrays)
        history = History(self._history(self._weights * (self._folds != fold)), index)
        for query in self._queries[fold] if history.size else ():
            request, text = query.request, self._encoded.get(query.request.text)
            found = retrieve(index, history, self._arrays["weights.content"], request, text)
            found.score[list(request.uses)] = -1
            apis = largest(found.score, settings.candidates)
            rows = features(index, history, found, apis, settings.without)
            used = [api in query.expected for api in apis.tolist()]
            parts = rows, used, ranker.shared_logits(found, apis, rows), familiarity(found)
            yield kind_of(found), [np.array(part, np.float32) for part in parts]

    def _history(self, weights: Floats) -> Arrays:
        return History.fit(self._index, self._examples, self._mentions, weights, self._seed)

    def _gather_examples(self) -> Examples:
        index = self._index
        augmented = [q for fold in self._queries for q in fold if q.augments is not None]
        texts = [self._encoded[query.request.text] for query in augmented]
        apps = index.documents[index.first_app :]
        sizes = np.cumsum([apps.nnz, *(len(text.terms) for text in texts)])
        terms = (
            np.concatenate([apps.data, *(text.weights for text in texts)]),
            np.concatenate([apps.indices, *(text.terms for text in texts)]),
            np.append(apps.indptr, sizes[1:]),
        )
        return Examples(
            sparse.csr_array(terms, (apps.shape[0] + len(texts), apps.shape[1])),
            np.vstack([index.vectors[index.first_app :], *(text.vector for text in texts)]),
            np.array([*range(apps.shape[0]), *(query.augments for query in augmented)], int),
        )


def _mentions(catalog: Catalog) -> Sparse:
    """Apps by the APIs that their texts name."""
    named = {
        (app, api)
        for app, record in enumerate(catalog.apps)
        for mention in catalog.names.mentions(record.text)
        for api in mention.apis
    }
    cells = np.array(sorted(named), int).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(named), np.float32), tuple(cells)), catalog.links.shape)
