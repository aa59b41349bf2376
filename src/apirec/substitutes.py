"""How likely it is that one API can stand in for another."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from apirec.arrays import Floats, Mask, Sparse, row
from apirec.catalog import Api, Catalog
from apirec.methods.evidence import Evidence, Remark, SharedWords, shared_words
from apirec.text.tfidf import tf_idf, unit_rows
from apirec.text.vocabulary import Vocabulary
from apirec.text.words import stems, words

CLEAR_SUBSTITUTE = 0.1
"""The probability from which an API is offered as a substitute without a warning."""
SHARE_OF_BEST = 0.15
"""Below this share of the best probability, an API is a mere neighbour."""

# Log-odds, rounded from regressions on model-labelled groups of substitutes in three catalogs.
_BIAS = -7.2
_WORDS = 10.0
_MEANING = 3.0
_TAGS = 2.4
_SAME_PROVIDER = -2.7  # Google Maps and Google Drive read alike for the name alone
_CO_USE = 2.4  # substitutes are used beside the same APIs
_POPULARITY = 2.5
_ALIKE = 5.0  # usage counts in full from this much likeness of content: complements share it too

_USUAL_MEANING = 0.4  # stands for the cosine where the method has no vectors


def _own_words(api: Api) -> str:
    return " ".join([api.description or api.title, *api.tags, *api.operations])


class Substitutes:
    """A logistic model of substitution, from shared words, tags, meaning and co-use.

    Args:
        catalog: The APIs to compare.
        vectors: The unit vector of each API's text, if the method keeps them.
    """

    def __init__(self, catalog: Catalog, vectors: Floats | None) -> None:
        self._catalog = catalog
        self._vectors = vectors
        self._vocabulary, counts = Vocabulary.learn(stems(_own_words(api)) for api in catalog.apis)
        self._postings = counts.T.tocsr()
        tags = Vocabulary.learn([tag.casefold() for tag in api.tags] for api in catalog.apis)[1]
        scaled = [tf_idf(counts) * _WORDS**0.5, tf_idf(tags) * _TAGS**0.5]
        self._terms = sparse.hstack(scaled, format="csr")
        damping = sparse.diags_array(1 / np.sqrt(catalog.usage + 1))  # of popular APIs
        self._co_use = unit_rows(catalog.co_use @ damping)
        providers = ["".join(words(api.title)[:1]) for api in catalog.apis]
        self._providers = np.unique(np.array(providers, object), return_inverse=True)[1]
        popularity = np.log1p(catalog.usage)
        self._popularity = popularity / max(popularity.max(), np.log(100))

    def of(self, api: int) -> Floats:
        """For every API, the probability that it is a substitute for this one."""
        meaning = _USUAL_MEANING if self._vectors is None else self._vectors @ self._vectors[api]
        content = _products(self._terms, api) + _MEANING * meaning
        usage = _CO_USE * _products(self._co_use, api) + _POPULARITY * self._popularity
        odds = _BIAS + content + usage * np.clip(content / _ALIKE, 0, 1) ** 2
        odds += _SAME_PROVIDER * (self._providers == self._providers[api])
        probabilities: Floats = 1 / (1 + np.exp(-odds, dtype=np.float32))
        probabilities[[api, *self._callers.get(api, ())]] = 0
        return probabilities

    def clear(self, api: int) -> Mask:
        """The APIs that can stand in for this one."""
        alike = self.of(api)
        return alike >= max(CLEAR_SUBSTITUTE, SHARE_OF_BEST * float(alike.max()))

    @cached_property
    def _callers(self) -> dict[int, set[int]]:
        """For each API, those provided by an app that uses it: alike in words, but dependent."""
        index = self._catalog.api_index
        callers: dict[int, set[int]] = defaultdict(set)
        for app in self._catalog.apps:
            for used in app.apis if app.provides else ():
                if used not in app.provides:
                    callers[index[used]].update(index[api] for api in app.provides)
        return dict(callers)

    def explain(self, api: int, other: int) -> list[Evidence]:
        """What `other` has in common with `api`."""
        mine, theirs = self._catalog.apis[api], self._catalog.apis[other]
        remarks = []
        if tags := [tag for tag in mine.tags if tag.casefold() in map(str.casefold, theirs.tags)]:
            remarks.append(f"tagged like {mine.title}: {', '.join(tags)}")
        for shared in shared_words(_own_words(mine), _own_words(theirs)):
            assert isinstance(shared, SharedWords)
            remarks.append(f"words shared with {mine.title}: {', '.join(shared.words)}")
        if self._vectors is not None:
            cosine = self._vectors[api] @ self._vectors[other]
            remarks.append(f"its entry has a similarity of {cosine:.2f} to that of {mine.title}")
        return [Remark(remark) for remark in remarks]

    def none_for(self, apis: Sequence[int], filtered: bool) -> str:
        """The message, without its full stop, that nothing can replace these APIs."""
        names = " or ".join(self._catalog.apis[api].title for api in apis)
        within = " that passes the filters" if filtered else ""
        return f"Nothing in the catalog{within} can clearly replace {names}"

    def sharing_a_word(self, text: str) -> Mask:
        """The APIs whose own words include one of the text's."""
        found = np.zeros(len(self._providers), bool)
        for term in self._vocabulary.index.keys() & stems(text):
            found[row(self._postings, self._vocabulary.index[term])] = True
        return found


def _products(matrix: Sparse, index: int) -> Floats:
    """The dot product of every row with one, without the cost of SciPy's indexing."""
    dense = np.zeros(matrix.shape[1], matrix.dtype)
    dense[row(matrix, index)] = matrix.data[matrix.indptr[index] : matrix.indptr[index + 1]]
    products: Floats = matrix @ dense
    return products
