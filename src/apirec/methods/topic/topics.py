"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003): learning topics and inferring them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import sparse

from apirec.arrays import Arrays, Floats, Sparse, largest, pack_lines, unpack_lines
from apirec.errors import ApirecError, import_extra
from apirec.methods.base import Settings
from apirec.progress import track
from apirec.text.vocabulary import Vocabulary
from apirec.text.words import content_words, stem, stems

_SWEEPS_AT_ONCE = 50
_TEXTS_AT_ONCE = 256
_INFERENCE_STEPS = 15


# Named, so that each method can give them the default that its own search found.
TopicPrior = Annotated[
    float, Field(ge=1e-4, le=100, description="Dirichlet prior on a text's topics (alpha).")
]
WordPrior = Annotated[
    float, Field(ge=1e-4, le=100, description="Dirichlet prior on a topic's words (beta).")
]


class TopicSettings(Settings):
    topics: int = Field(default=65, ge=1, le=1000, description="How many topics.")
    sweeps: int = Field(default=300, ge=1, description="Passes of Gibbs sampling over the texts.")
    topic_prior: TopicPrior = 0.1
    word_prior: WordPrior = 0.01


TOPIC_SPACE: dict[str, Sequence[object]] = {
    "topics": (30, 50, 65, 80, 100),
    "topic_prior": (0.01, 0.03, 0.1, 0.3, 1.0),
    "word_prior": (0.003, 0.01, 0.03, 0.1),
}


class Topics:
    """A trained topic model. Inference samples nothing, so a text always gets the same topics."""

    def __init__(self, arrays: Arrays, settings: TopicSettings) -> None:
        self.arrays = arrays
        self._prior = settings.topic_prior

    @classmethod
    def learn(cls, texts: Sequence[str], settings: TopicSettings, seed: int) -> Topics:
        tomotopy = import_extra("tomotopy", "Training a topic model")
        model = tomotopy.LDAModel(
            k=settings.topics, alpha=settings.topic_prior, eta=settings.word_prior, seed=seed
        )
        model.optim_interval = 0
        spellings: Counter[str] = Counter()
        for words in filter(None, map(content_words, texts)):
            model.add_doc(stem(words))
            spellings.update(words)
        if not spellings:
            raise ApirecError("The catalog has no words to learn topics from. Add descriptions.")
        for done in track(range(0, settings.sweeps, _SWEEPS_AT_ONCE), "Learning topics"):
            # A seed fixes the result for one worker only.
            model.train(min(_SWEEPS_AT_ONCE, settings.sweeps - done), workers=1)
        rarest_first = [word for word, _ in reversed(spellings.most_common())]
        spelling = dict(zip(stem(rarest_first), rarest_first, strict=True))
        terms = list(model.used_vocabs)
        by_topic = [model.get_topic_word_dist(topic) for topic in range(settings.topics)]
        arrays: Arrays = {
            "terms": pack_lines(terms),
            "spellings": pack_lines([spelling[term] for term in terms]),
            "word_topics": np.column_stack(by_topic).astype(np.float32),
        }
        return cls(arrays, settings)

    def count(self, texts: Sequence[str]) -> Sparse:
        """Texts by terms. Words that the model never saw are dropped."""
        return self._vocabulary.count(map(stems, texts))

    def infer(self, texts: Sequence[str]) -> Floats:
        """Each text's topic distribution; all zero for a text with no known word."""
        word_topics = self.arrays["word_topics"]
        mixtures = np.zeros((len(texts), word_topics.shape[1]), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            counts = self.count(texts[start : start + _TEXTS_AT_ONCE])
            weights = np.ones((counts.shape[0], word_topics.shape[1]), np.float32)
            for _ in range(_INFERENCE_STEPS):
                shares = word_shares(counts, weights, word_topics)
                weights = self._prior + weights * (shares @ word_topics)
            known = np.diff(counts.indptr)[:, None] > 0
            mixtures[start : start + _TEXTS_AT_ONCE] = known * proportions(weights)
        return mixtures

    def top_words(self, topic: int, count: int) -> dict[str, float]:
        """A topic's likeliest words, each with its probability."""
        column = self.arrays["word_topics"][:, topic]
        return {self._spellings[term]: float(column[term]) for term in largest(column, count)}

    @cached_property
    def labels(self) -> list[str]:
        """Four words for each topic that are both likely in it and rare in the others."""
        telling = self.arrays["word_topics"] * proportions(self.arrays["word_topics"])
        return [
            ", ".join(self._spellings[term] for term in largest(column, 4)) for column in telling.T
        ]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(unpack_lines(self.arrays["terms"]))

    @cached_property
    def _spellings(self) -> list[str]:
        return unpack_lines(self.arrays["spellings"])


def word_shares(counts: Sparse, weights: Floats, word_topics: Floats) -> Sparse:
    """The E step: each word's count over its likelihood in its text.

    Word w of text d belongs to topic k in proportion to `weights[d, k] * word_topics[w, k]`, so
    the words expected in each topic are `weights * (shares @ word_topics)` for texts, and
    `word_topics * (shares.T @ weights)` for terms.
    """
    return with_values(counts, counts.data / products_at(counts, weights, word_topics))


def products_at(pattern: Sparse, left: Floats, right: Floats) -> Floats:
    """The entries of `left @ right.T` where `pattern` has one, without forming the rest."""
    rows = np.arange(pattern.shape[0]).repeat(np.diff(pattern.indptr))
    products = np.empty(pattern.nnz, np.float32)
    for start in range(0, pattern.nnz, 2048):  # small blocks stay in the processor's cache
        block = slice(start, start + 2048)
        products[block] = np.einsum("ik,ik->i", left[rows[block]], right[pattern.indices[block]])
    return products


def with_values(pattern: Sparse, values: Floats) -> Sparse:
    return sparse.csr_array((values, pattern.indices, pattern.indptr), shape=pattern.shape)


def proportions(weights: Floats, axis: int = 1) -> Floats:
    scaled: Floats = weights / np.maximum(weights.sum(axis, keepdims=True), 1e-30)
    return scaled


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
    return scaled
