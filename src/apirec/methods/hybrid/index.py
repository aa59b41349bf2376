"""The search index: every text of the catalog as terms and as a vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from apirec.arrays import Arrays, Floats, Indices, Sparse, pack_sparse, unpack_sparse
from apirec.catalog import Catalog
from apirec.methods.hybrid.documents import UNRELATED, examples_per_api, full_name
from apirec.methods.hybrid.terms import Terms
from apirec.methods.keyword import bm25, bm25_idf
from apirec.text.encoder import Encoder
from apirec.text.names import without_api_suffix
from apirec.text.tfidf import tf_idf
from apirec.text.vector_cache import encode_cached
from apirec.text.vectors import SCALE, Scan, Vectors, common_direction, quantise
from apirec.text.vocabulary import Vocabulary
from apirec.text.words import search_words, split_camel_case, stem, stems

_WITHIN_A_SENTENCE = re.compile(r"[\w,(] ?\Z")


@dataclass(frozen=True)
class Name:
    """An API's name, as a text spells it."""

    phrase: str
    distinctive: bool
    """False for an ordinary word, such as "search", that is not capitalised as a name."""


@dataclass(frozen=True)
class EncodedText:
    words: dict[str, str]
    """The text's words by their stems, less stop words."""
    stems: Indices
    """The columns of the stems that the catalog has."""
    pairs: Indices
    terms: Indices
    weights: Floats
    """The TF-IDF of `terms`."""
    vector: Vectors
    names: dict[int, Name]
    term_count: int

    @cached_property
    def dense(self) -> Floats:
        """The TF-IDF of every term of the catalog."""
        weights = np.zeros(self.term_count, np.float32)
        weights[self.terms] = self.weights
        return weights


class Index:
    """Its documents are the passages of each API in turn, and then the apps.

    An API's passages are its description, its operations, and the examples of it alone.
    """

    def __init__(self, catalog: Catalog, arrays: Arrays, encoder: Encoder | None) -> None:
        self.catalog = catalog
        self.encoder = encoder
        self.terms = Terms(arrays)
        self.vectors: Vectors = arrays["vectors"]
        self.scan = Scan(self.vectors)
        self.documents = unpack_sparse("documents", arrays)
        """Documents by terms: TF-IDF."""
        self.passage_starts = arrays["passage_starts"]
        self.first_app = int(self.passage_starts[-1])
        self.passage_apps = arrays["passage_apps"]
        """The example app that each passage is, or -1."""
        self.purpose_weights = arrays["purpose_weights"]
        """An API's passages times these weights add up to the unit vector of its purpose."""
        self.app_postings = unpack_sparse("app_postings", arrays)
        """Terms by apps: TF-IDF."""
        self.bm25 = unpack_sparse("bm25", arrays)
        """Stems by APIs, with each API's passages as one text."""
        self.bm25_idf = arrays["bm25_idf"]
        self.pair_postings = unpack_sparse("pair_postings", arrays)
        """Pairs of neighbouring stems by APIs: 1 where one of the API's passages has the pair."""
        self.name_stems = unpack_sparse("name_stems", arrays)
        """APIs by stems: the share of the API's name that the stem makes up, by rarity."""
        self.name_postings = unpack_sparse("name_postings", arrays)
        self.chance, self.spread = arrays["chance"].tolist()
        """An unrelated text's highest cosine with a document, and the deviation of them all."""
        self._centre = arrays["centre"]

    @staticmethod
    def fit(catalog: Catalog, encoder: Encoder | None) -> Arrays:
        names = [full_name(api) for api in catalog.apis]
        passages, encoded, passage_apps, sizes = [], [], [], []
        for api, name, apps in zip(catalog.apis, names, examples_per_api(catalog), strict=True):
            about = api.text.removeprefix(api.title)
            examples = [catalog.apps[app].text for app in apps]
            passages += [" ".join([name + about, *api.aliases]), *api.operations, *examples]
            encoded += [split_camel_case(name) + about, *map(split_camel_case, api.operations)]
            encoded += examples
            passage_apps += [-1] * (1 + len(api.operations)) + apps
            sizes.append(1 + len(api.operations) + len(apps))
        starts = np.cumsum([0, *sizes])

        tagged_apps = [" ".join([app.text, *app.tags]) for app in catalog.apps]
        arrays, counts = Terms.fit(passages + tagged_apps)
        terms = Terms(arrays)
        documents = tf_idf(counts, terms.idf)
        all_terms = _group(starts, np.ones(starts[-1])) @ counts[: starts[-1]]
        per_api, pairs = all_terms[:, : len(terms.columns)], all_terms[:, len(terms.columns) :]
        idf = bm25_idf(per_api)
        name_stems = _name_stems(names, terms, idf)
        arrays |= _fit_vectors(encoder, encoded, [app.text for app in catalog.apps])
        return {
            **arrays,
            "passage_starts": starts,
            "passage_apps": np.array(passage_apps, np.int32),
            "purpose_weights": _purpose_weights(arrays["vectors"], starts),
            "bm25_idf": idf,
            **pack_sparse("bm25", bm25(per_api)),
            **pack_sparse("pair_postings", pairs.sign().T.tocsr()),
            **pack_sparse("documents", documents),
            **pack_sparse("app_postings", documents[starts[-1] :].T.tocsr()),
            **pack_sparse("name_stems", name_stems),
            **pack_sparse("name_postings", name_stems.T.tocsr()),
        }

    def encode(self, texts: Sequence[str], cached: bool = False) -> list[EncodedText]:
        if self.encoder is None:
            vectors: Floats = np.zeros((len(texts), 1))
        elif cached:
            vectors = encode_cached(self.encoder, texts, "query")
        else:
            vectors = self.encoder.encode(texts, "query")
        return list(map(self._encoded, texts, quantise(vectors, self._centre), strict=True))

    def word_cosines(self, text: EncodedText, start: int, end: int) -> Floats:
        """The TF-IDF cosine of the text with each of a run of documents."""
        starts = self.documents.indptr[start : end + 1]
        entries = slice(starts[0], starts[-1])
        products = self.documents.data[entries] * text.dense[self.documents.indices[entries]]
        owners = np.arange(end - start).repeat(starts[1:] - starts[:-1])
        return np.bincount(owners, products, end - start).astype(float, copy=False)

    def _encoded(self, text: str, vector: Vectors) -> EncodedText:
        words = search_words(text)
        roots = stem(words)
        terms, weights = self.terms.tf_idf(roots)
        split = terms.searchsorted(len(self.terms.columns))
        return EncodedText(
            words=dict(zip(roots, words, strict=True)),
            stems=terms[:split],
            pairs=terms[split:] - len(self.terms.columns),
            terms=terms,
            weights=weights,
            vector=vector,
            names=self._names(text),
            term_count=len(self.terms.idf),
        )

    def _names(self, text: str) -> dict[int, Name]:
        names = {}
        for start, end, apis in self.catalog.names.mentions(text):
            phrase = text[start:end]
            word = without_api_suffix(phrase)  # "a search API" is no more a name than "search"
            distinctive = (
                not word.isalpha()
                or len(phrase) == len(text)
                or (word[0].isupper() and _WITHIN_A_SENTENCE.search(text, max(start - 2, 0), start))
                or (self.encoder and not self.encoder.knows(word))
            )
            for api in apis:
                if distinctive or api not in names:
                    names[api] = Name(phrase, bool(distinctive))
        return names


def _fit_vectors(encoder: Encoder | None, passages: list[str], apps: list[str]) -> Arrays:
    if encoder is None:  # every cosine is then zero
        vectors = np.zeros((len(passages) + len(apps), 1), np.int8)
        return {"vectors": vectors, "centre": np.zeros(1, np.float32), "chance": np.zeros(2)}
    unrelated = encode_cached(encoder, UNRELATED, "query")
    centre = common_direction(unrelated)
    passage_centre = common_direction(encode_cached(encoder, UNRELATED, "document"))
    vectors = np.vstack(
        [
            quantise(encode_cached(encoder, passages, "document"), passage_centre),
            quantise(encode_cached(encoder, apps, "query"), centre),
        ]
    )
    cosines = Scan(vectors).cosines(quantise(unrelated, centre))
    chance = np.array([cosines.max(axis=1).mean(), cosines.std()])
    return {"vectors": vectors, "centre": centre, "chance": chance}


def _purpose_weights(vectors: Vectors, starts: Indices) -> Floats:
    """An API's purpose lies halfway between its description and the mean of its other passages."""
    passages = vectors[: starts[-1]].astype(np.float32) / SCALE
    sizes = np.diff(starts)

    def normalised(weights: Floats) -> Floats:
        lengths = np.linalg.norm(_group(starts, weights) @ passages, axis=1)
        return weights / np.where(lengths > 0, lengths, 1).repeat(sizes)  # type: ignore[no-any-return]

    description = np.zeros(len(passages), np.float32)
    description[starts[:-1]] = 1
    return normalised(description + normalised(1 - description))


def _group(starts: Indices, weights: Floats) -> Sparse:
    """APIs by passages."""
    columns = np.arange(len(weights), dtype=np.int32)
    return sparse.csr_array((weights.astype(np.float32), columns, starts.astype(np.int32)))


def _name_stems(names: list[str], terms: Terms, idf: Floats) -> Sparse:
    spelt = (stems(without_api_suffix(name)) for name in names)
    shares = Vocabulary(list(terms.columns)).count(spelt).sign()
    shares.data *= idf[shares.indices]
    shares.data /= shares.sum(axis=1).repeat(np.diff(shares.indptr))
    return shares
