"""How well each span of a task matches each candidate operation, as features."""

from dataclasses import dataclass

import numpy as np

from apirec.arrays import Floats, Indices, Mask
from apirec.operations import wording
from apirec.operations.clauses import Clause, Given, clauses, given, without_values
from apirec.operations.index import PRIORS, OperationIndex
from apirec.operations.wording import Action
from apirec.text.encoder import Encoder
from apirec.text.vectors import Vectors

MATCH_FEATURES = (
    "title_cosine",
    "description_cosine",
    "object_cosine",
    "task_cosine",
    "api_cosine",
    "title_words",
    "description_words",
    "field_words",
    "subject_covered",
    "task_words",
    "task_field_words",
    "api_named",
    "same_verb",
    "same_action",
    "deletes_unasked",
    "not_deleting",
    "writes_unasked",
    "reads_unasked",
    "reads",
    "handle_given",
    *PRIORS,
)
CANDIDATES = 120

_WORTH_A_SCAN = 200  # fewer vectors are quicker to pick out than all are to scan


@dataclass(frozen=True)
class Matches:
    """A task's spans against its candidates. The first span is the whole task."""

    text: str
    clauses: list[Clause]
    verbs: list[str]
    """Of each span, or empty."""
    unknown: list[float]
    """The share of each span's words that no title in the catalog has."""
    given: Given
    has_values: bool
    terms: set[int]
    """The task's terms, by their place in the vocabulary."""
    candidates: Indices
    """Positions of operations, rising."""
    features: Floats
    """Spans by candidates by `MATCH_FEATURES`."""
    vector: Vectors
    """Of the whole task, as one row."""


def match(index: OperationIndex, encoder: Encoder | None, text: str, allowed: Mask) -> Matches:
    """Compare a task with the operations that `allowed` marks, of which there must be one."""
    plain = without_values(text, index.title_terms)
    spans, known = clauses(plain), index.vocabulary.index
    span_terms = [dict.fromkeys(wording.terms(plain[start:end])) for start, end, _ in spans]
    terms = [[known[term] for term in each if term in known] for each in span_terms]
    verbs = _verbs(plain, spans)
    encoded = _encode(encoder, plain, spans, verbs) if encoder else np.zeros((2 * len(spans), 1))
    vectors, objects = np.split(index.quantise(encoded), 2)
    scale = np.sqrt([[1 + len(each)] for each in terms], dtype=np.float32)

    candidates = np.flatnonzero(allowed)
    description_words = index.word_scores("description", terms, candidates) / scale
    if len(candidates) > CANDIDATES:
        some = candidates if len(candidates) < _WORTH_A_SCAN else None
        rough = index.cosines("titles", vectors, some) + index.cosines(
            "descriptions", vectors, some
        )
        rough = rough[:, candidates] if rough.shape[1] > len(candidates) else rough
        depth = max(CANDIDATES // len(spans), CANDIDATES // 4)
        best = np.unique(np.argpartition(rough + description_words, -depth)[:, -depth:])
        candidates, description_words = candidates[best], description_words[:, best]

    asked = np.array([[wording.action_of_verb(verb)] for verb in verbs])
    does, stated = index.arrays["actions"][candidates], given(text)
    reads, deletes, asks_read = does == Action.READ, does == Action.DELETE, asked == Action.READ
    of_api = index.api_of[candidates]
    descriptions = index.cosines("descriptions", vectors, candidates)
    titles = index.cosines("titles", np.concatenate([vectors, objects]), candidates)
    field_words = index.word_scores("fields", terms, candidates) / scale
    columns = (
        titles[: len(spans)],
        descriptions,
        titles[len(spans) :],
        descriptions[0],
        index.cosines("apis", vectors[:1], of_api),
        index.word_scores("title", terms, candidates) / scale,
        description_words,
        field_words,
        index.word_scores("subject", terms, candidates),
        description_words[0],
        field_words[0],
        index.word_scores("api", terms[:1], of_api),
        np.array([[known.get(verb, -2)] for verb in verbs]) == index.arrays["verbs"][candidates],
        (asked == does) & (asked != Action.OTHER),
        deletes & (asked != Action.DELETE),
        ~deletes & (asked == Action.DELETE),
        asks_read & ~reads & (does != Action.OTHER),
        reads & ~asks_read & (asked != Action.OTHER),
        reads,
        _takes_given(index, candidates, stated),
    )
    features = np.empty((len(spans), len(candidates), len(MATCH_FEATURES)), np.float32)
    for place, column in enumerate(columns):
        features[:, :, place] = column
    features[:, :, len(columns) :] = index.arrays["priors"][candidates]
    unknown = [len(each.keys() - index.title_terms) / max(len(each), 1) for each in span_terms]
    return Matches(
        text,
        spans,
        verbs,
        unknown,
        stated,
        plain != text,
        set(terms[0]),
        candidates,
        features,
        vectors[:1],
    )


def _verbs(text: str, spans: list[Clause]) -> list[str]:
    verbs = [wording.first_verb(text[start:end]) for start, end, _ in spans]
    for at, span in enumerate(spans):  # an item of a list takes the verb that the list has
        if span.kind == "item" and not wording.is_verb(
            wording.split(text[span.start : span.end])[0]
        ):
            within = (i for i, each in enumerate(spans[:at]) if each.start <= span.start < each.end)
            verbs[at] = verbs[max(within)]
    return verbs


def _encode(encoder: Encoder, text: str, spans: list[Clause], verbs: list[str]) -> Floats:
    """A vector for each span, and then one for each span less its verb.

    Each clause is encoded once. The other spans pool its token vectors, which costs nothing more.
    """
    if not encoder.is_mean_of_tokens:
        vectors = encoder.encode([" ".join(text[a:b].split()) for a, b, _ in spans], "query")
        return np.concatenate([vectors, vectors])
    parts = [each for each in spans if each.kind == "clause"] or spans[:1]
    encoded = [encoder.token_states(text[start:end]) for start, end, _ in parts]
    states = np.concatenate([each for each, _ in encoded])
    places = np.concatenate(
        [at[:, 0] + part.start for (_, at), part in zip(encoded, parts, strict=True)]
    )
    lengths = np.concatenate([at[:, 1] - at[:, 0] for _, at in encoded])
    bounds = np.array([span[:2] for span in spans])
    within = (bounds[:, :1] <= places) & (places < bounds[:, 1:])
    # A special token has its clause's place, and belongs to no item of that clause.
    within[[span.kind == "item" for span in spans]] &= lengths > 0
    is_object = [
        wording.is_object_word(text[place : place + length].lower(), verbs)
        for place, length in zip(places.tolist(), lengths.tolist(), strict=True)
    ]
    pooled: Floats = np.concatenate([within, within & is_object]).astype(np.float32) @ states
    pooled /= np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-9
    return pooled


def _takes_given(index: OperationIndex, candidates: Indices, stated: Given) -> Mask:
    """Whether each needs a handle that the task states."""
    known, starts = index.vocabulary.index, index.arrays["need_starts"]
    nouns = [known[noun] for noun in stated.nouns if noun in known]
    if not nouns:
        return np.zeros(len(candidates), bool)
    before = np.concatenate([[0], np.isin(index.arrays["need_nouns"], nouns).cumsum()])
    takes: Mask = before[starts[candidates + 1]] > before[starts[candidates]]
    return takes
