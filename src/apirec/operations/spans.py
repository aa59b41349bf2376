"""A task read once: its spans, with the verb, terms and vectors of each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apirec.arrays import Floats, Mask
from apirec.operations import wording
from apirec.operations.clauses import (
    Clause,
    Given,
    clauses,
    file_steps,
    given,
    has_names,
    without_values,
)
from apirec.operations.index import OperationIndex
from apirec.text.encoder import Encoder
from apirec.text.vectors import Vectors
from apirec.text.words import WORD

_MAX_WORDS = 100  # compared by meaning
_MAX_TERMS = 200


class Terms(NamedTuple):
    ids: list[int]
    """Places in the catalog's vocabulary."""
    in_span: Floats
    """Spans by those terms: 1 where the span has the term."""


@dataclass(frozen=True)
class Task:
    """All that has a row for each span has the whole task first."""

    text: str
    """As given, and then the steps that its files imply."""
    clauses: list[Clause]
    verbs: list[str]
    """Of each span, or empty."""
    given: Given
    has_names: bool
    terms: Terms
    synonyms: Terms
    values: Terms
    """Those of its names, quotations and addresses."""
    unknown: list[float]
    """The share of each span's words that no title in the catalog has."""
    span_vectors: Vectors
    object_vectors: Vectors
    """Of each span less its verb."""
    verb_vectors: Vectors
    word_vectors: Vectors
    """Of each word that says what the task is about."""
    word_in_span: Mask
    """Spans by those words."""


def read(index: OperationIndex, encoder: Encoder | None, text: str) -> Task:
    plain = without_values(text, index.title_terms)
    spans, known = clauses(plain), index.vocabulary.index
    for step in file_steps(text):
        spans.append(Clause(len(text) + 1, len(text) + 1 + len(step), "file"))
        text, plain = f"{text} {step}", f"{plain} {step}"
    verbs, texts = _verbs(plain, spans), [plain[start:end] for start, end, _ in spans]
    said = [set(wording.terms(each)) for each in texts]
    values = [set(wording.terms(text[start:end])) - said[0] for start, end, _ in spans]

    def table(of_spans: list[set[str]]) -> Terms:
        found = dict.fromkeys(t for each in (*of_spans[1:], of_spans[0]) for t in sorted(each))
        terms = [term for term in found if term in known][:_MAX_TERMS]
        in_span = np.array([[term in each for term in terms] for each in of_spans], np.float32)
        return Terms([known[term] for term in terms], in_span)

    words = [
        each for each in WORD.finditer(plain) if wording.is_object_word(each[0].lower(), verbs)
    ]
    words = words[:_MAX_WORDS]
    starts = [each.start() for each in words]
    if encoder is None:
        vectors: Floats = np.zeros((3 * len(spans) + len(words), 1))
    elif encoder.is_mean_of_tokens:
        vectors = _pooled(encoder, plain, spans, verbs, starts)
    else:
        texts_ = [" ".join(each.split()) for each in texts]
        vectors = encoder.encode([*texts_, *texts_, *verbs, *(each[0] for each in words)], "query")
    quantised, count = index.quantise(vectors), len(spans)
    return Task(
        text=text,
        clauses=spans,
        verbs=verbs,
        given=given(text),
        has_names=has_names(text, plain),
        terms=table(said),
        synonyms=table([wording.synonyms(each) for each in texts]),
        values=table(values),
        unknown=[len(each - index.title_terms) / max(len(each), 1) for each in said],
        span_vectors=quantised[:count],
        object_vectors=quantised[count : 2 * count],
        verb_vectors=quantised[2 * count : 3 * count],
        word_vectors=quantised[3 * count :],
        word_in_span=_within(spans, starts),
    )


def _verbs(text: str, spans: list[Clause]) -> list[str]:
    verbs = [wording.first_verb(text[start:end]) for start, end, _ in spans]
    for at, span in enumerate(spans):  # an item or a phrase takes the verb of its clause
        first = wording.split(text[span.start : span.end].lstrip().removeprefix("to "))[:1]
        if span.is_fragment and not any(map(wording.is_verb, first)):
            within = (i for i, each in enumerate(spans[:at]) if each.start <= span.start < each.end)
            verbs[at] = verbs[max(within)]
    return verbs


def _within(spans: list[Clause], places: list[int]) -> Mask:
    bounds = np.array([span[:2] for span in spans])
    within: Mask = (bounds[:, :1] <= places) & (places < bounds[:, 1:])
    return within


def _pooled(
    encoder: Encoder, text: str, spans: list[Clause], verbs: list[str], word_starts: list[int]
) -> Floats:
    """The vectors of a `Task`, in order. Each clause is encoded once, and its tokens are pooled."""
    parts = [each for each in spans if each.kind == "clause"] or spans[:1]
    parts += [each for each in spans if each.kind == "file"]
    encoded = [encoder.token_states(text[start:end]) for start, end, _ in parts]
    states = np.concatenate([each for each, _ in encoded])
    places = np.concatenate(
        [at[:, 0] + part.start for (_, at), part in zip(encoded, parts, strict=True)]
    )
    is_word = np.concatenate([at[:, 1] > 0 for _, at in encoded])
    within = _within(spans, places.tolist())
    # A special token has its clause's place, and belongs to no fragment of that clause.
    within[[span.is_fragment for span in spans]] &= is_word
    verb_starts = [_verb_start(text, *each) for each in zip(spans, verbs, strict=True)]
    singles = (np.array([*verb_starts, *word_starts])[:, None] == places) & is_word
    masks = np.vstack([within, within & singles[len(spans) :].any(axis=0), singles])
    pooled: Floats = masks.astype(np.float32) @ states
    pooled /= np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-9
    return pooled


def _verb_start(text: str, span: Clause, verb: str) -> int:
    """Where the span's verb is. A clause with none that is known may start with one."""
    words = WORD.finditer(text, span.start, span.end)
    fitting = (each for each in words if each[0].lower().startswith(verb))
    found = None if span.is_fragment and not verb else next(fitting, None)
    return found.start() if found and not wording.is_question(verb) else -1
