"""Statistics of a set of apps. Training counts them again without each fold."""

import numpy as np
from scipy import sparse

from apirec.arrays import Arrays, Floats, Indices, Sparse, largest, pack_sparse, unpack_sparse
from apirec.catalog.co_use import MAX_APIS_PER_APP, co_use
from apirec.methods.hybrid.classifier import Classifier, Examples
from apirec.methods.hybrid.index import Index

_MIN_CUE = 0.02
_EASE_APIS = 500
_EASE_PENALTY = 30
_NEGLIGIBLE = 0.0005


class History:
    def __init__(self, arrays: Arrays, index: Index) -> None:
        self.app_weights = arrays["app_weights"]
        """Lower for an older app, and zero for one that is left out."""
        self.size = int(np.count_nonzero(self.app_weights))
        has_text = np.diff(index.documents.indptr[index.first_app :]) > 0
        self.unsearched = np.flatnonzero((self.app_weights == 0) | ~has_text)
        self.example_share = float(arrays["example_share"][0])
        self.usage = arrays["usage"]
        self.share = arrays["share"]
        """The share of the apps that use each API, smoothed."""
        self.recent_share = arrays["recent_share"]
        self.times_spelt = arrays["times_spelt"]
        """How many apps' texts spell the API's name."""
        self.times_meant = arrays["times_meant"]
        """How many of those apps use it."""
        self.co_use = unpack_sparse("co_use", arrays)
        """APIs by APIs: the share of the row's apps that use the column too."""
        self.ease = unpack_sparse("ease", arrays)
        self.cues = unpack_sparse("cues", arrays)
        """Terms by APIs: how much likelier the term makes the API, so "GPT" finds OpenAI."""
        self.classifier = Classifier(arrays, index)

    @staticmethod
    def fit(
        index: Index, examples: Examples, mentions: Sparse, app_weights: Floats, seed: int
    ) -> Arrays:
        """`mentions` is apps by the APIs that their texts name."""
        apps = np.flatnonzero(app_weights)
        links, mentions, weights = index.catalog.links[apps], mentions[apps], app_weights[apps]
        usage = links.sum(axis=0)
        share = (usage + 0.5) / np.float32(len(apps) + 20)
        recency = (weights / weights.max(initial=0)) ** 2
        written = [index.catalog.apps[app].example for app in apps.tolist()]
        focused = np.diff(links.indptr) <= MAX_APIS_PER_APP
        return {
            "app_weights": app_weights,
            "example_share": np.array([sum(written) / max(len(apps), 1)]),
            "usage": usage,
            "share": share,
            "recent_share": (links.T @ recency + 20 * share) / (recency.sum() + 20),
            "times_spelt": mentions.sum(axis=0),
            "times_meant": (mentions * links).sum(axis=0),
            **pack_sparse("co_use", (co_use(links) / (usage[:, None] + 2)).tocsr()),
            **pack_sparse("ease", _ease(links, weights, largest(usage, _EASE_APIS))),
            **pack_sparse("cues", _cues(examples.terms[apps[focused]], links[focused], share)),
            **Classifier.fit(examples, index.catalog.links, app_weights, seed),
        }


def _ease(links: Sparse, weights: Floats, apis: Indices) -> Sparse:
    """Each of these APIs regressed on the others (EASE: Steck, 2019).

    Unlike counts it has negative entries: an app with one language model rarely adds another.
    """
    identity, among = np.eye(len(apis)), links[:, apis]
    weighted = among * (weights * len(weights) / (weights.sum() or 1))[:, None]
    inverse = np.linalg.inv((among.T @ weighted).toarray() + _EASE_PENALTY * identity)
    slopes = (identity - inverse / inverse.diagonal()).astype(np.float32)
    rows, columns = np.nonzero(np.abs(slopes) > _NEGLIGIBLE)
    return sparse.csr_array(
        (slopes[rows, columns], (apis[rows], apis[columns])), [links.shape[1]] * 2
    )


def _cues(terms: Sparse, links: Sparse, share: Floats) -> Sparse:
    present = terms.sign()
    cues = (present.T @ links).tocsr()
    frequency = present.sum(axis=0).repeat(np.diff(cues.indptr))
    cues.data = (cues.data - frequency * share[cues.indices]) / (frequency + 3)
    cues.data[cues.data < _MIN_CUE] = 0
    cues.eliminate_zeros()
    return cues
