"""How well each span of a task matches each candidate operation, as features."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from apirec.arrays import Floats, Indices, Mask
from apirec.operations import wording
from apirec.operations.index import KEYWORDS, PRIORS, OperationIndex
from apirec.operations.spans import Task
from apirec.operations.wording import Action

CANDIDATES = 120
_LEAST_DEPTH = 15
_WORTH_A_SCAN = 2000  # fewer vectors are quicker to pick out than all are to scan

type _Features = Iterator[tuple[str, Any]]
"""Names, each with an array that broadcasts to spans by candidates."""


@dataclass(frozen=True)
class Matches:
    task: Task
    candidates: Indices
    """Positions of operations, rising."""
    apis: Indices
    """Of each candidate, its API's place among those of the candidates."""
    names: tuple[str, ...]
    features: Floats
    """Spans by `names` by candidates."""


def match(index: OperationIndex, task: Task, allowed: Mask) -> Matches:
    """Compare a task with the operations that `allowed` marks, of which there must be one."""
    candidates = _retrieve(index, task, np.flatnonzero(allowed))
    apis, of_api = np.unique(index.api_of[candidates], return_inverse=True)
    columns = {
        **dict(_by_meaning(index, task, candidates)),
        **dict(_word_by_word(index, task, candidates)),
        **dict(_by_terms(index, task, candidates)),
        **dict(_by_action(index, task, candidates)),
        **{name: each[..., of_api] for name, each in _by_api(index, task, apis)},
        **dict(zip(PRIORS, index.arrays["priors"][candidates].T, strict=True)),
    }
    columns["both_personal"] = columns["is_personal"] * task.given.is_personal
    features = np.empty((len(task.clauses), len(columns), len(candidates)), np.float32)
    for place, column in enumerate(columns.values()):
        features[:, place] = column
    return Matches(task, candidates, of_api, tuple(columns), features)


def _retrieve(index: OperationIndex, task: Task, allowed: Indices) -> Indices:
    """The best for each span, by its cosine and BM25 with their descriptions."""
    if len(allowed) <= CANDIDATES:
        return allowed
    if len(allowed) < _WORTH_A_SCAN:
        rough = index.cosines("descriptions", task.span_vectors, allowed)
    else:
        rough = index.scan.cosines(task.span_vectors).take(allowed, axis=1)
    rough += _scaled(task) @ index.word_weights("description", task.terms.ids, allowed)
    depth = max(CANDIDATES // len(rough), _LEAST_DEPTH)
    return allowed[np.unique(np.argpartition(rough, -depth)[:, -depth:])]


def _scaled(task: Task) -> Floats:
    """Spans by terms, so that a long span does not outscore a short one."""
    scaled: Floats = task.terms.in_span / np.sqrt(1 + task.terms.in_span.sum(1, keepdims=True))
    return scaled


def _by_meaning(index: OperationIndex, task: Task, candidates: Indices) -> _Features:
    both = np.concatenate([task.span_vectors, task.object_vectors])
    titles, count = index.cosines("titles", both, candidates), len(task.clauses)
    descriptions = index.cosines("descriptions", task.span_vectors, candidates)
    yield "title_cosine", titles[:count]
    yield "object_cosine", titles[count:]
    yield "description_cosine", descriptions
    yield "task_cosine", descriptions[0]


def _word_by_word(index: OperationIndex, task: Task, candidates: Indices) -> _Features:
    """Late interaction (Khattab and Zaharia, 2020) between a span's words and an operation's."""
    distinct, places = np.unique(index.arrays["keywords"][candidates].T, return_inverse=True)
    both = np.concatenate([task.verb_vectors, task.word_vectors])
    cosines, count = index.cosines("words", both, distinct), len(task.clauses)
    verbs, words = cosines[:count], cosines[count:]
    title, inputs = places[1 : 1 + KEYWORDS], places[1 + KEYWORDS :]
    idf = index.arrays["keyword_idf"][distinct][title]
    closest = np.array([words[each].max(axis=0, initial=0) for each in task.word_in_span])
    covered = (np.maximum(closest, verbs).take(title, axis=1) * idf).sum(axis=1)
    yield "title_covered", covered / (idf.sum(axis=0) + 1e-9)
    in_title = words.take(title, axis=1).max(axis=1)
    means = task.word_in_span / np.maximum(task.word_in_span.sum(axis=1, keepdims=True), 1)
    yield "span_covered", means @ in_title
    yield "inputs_cover", means @ np.maximum(words.take(inputs, axis=1).max(axis=1) - in_title, 0)
    yield "verb_cosine", verbs.take(places[0], axis=1)
    yield "verb_in_title", verbs.take(places[: 1 + KEYWORDS], axis=1).max(axis=1)


def _by_terms(index: OperationIndex, task: Task, candidates: Indices) -> _Features:
    terms, synonyms, values, scaled = task.terms, task.synonyms, task.values, _scaled(task)

    def weights(text: str, *groups: list[int]) -> list[Floats]:
        found = index.word_weights(text, [term for each in groups for term in each], candidates)
        ends = list(accumulate(map(len, groups), initial=0))
        return [found[start:end] for start, end in pairwise(ends)]

    own, implied, valued = weights("description", terms.ids, synonyms.ids, values.ids)
    yield "description_words", (words := scaled @ own)
    yield "task_words", words[0]
    yield "synonym_words", (synonyms.in_span[:, :, None] * implied).max(axis=1, initial=0)
    yield "value_words", values.in_span @ valued
    own, valued = weights("fields", terms.ids, values.ids)
    yield "field_words", (words := scaled @ own)
    yield "task_field_words", words[0]
    yield "value_field_words", values.in_span @ valued
    own, implied = weights("subject", terms.ids, synonyms.ids)
    yield "subject_covered", terms.in_span @ own
    yield "synonyms_covered", synonyms.in_span @ implied
    yield "title_words", scaled @ index.word_weights("title", terms.ids, candidates)
    yield "handle_given", _takes_given(index, task, candidates)


def _by_action(index: OperationIndex, task: Task, candidates: Indices) -> _Features:
    asked = np.array([[int(wording.action_of_verb(verb))] for verb in task.verbs])
    does = index.arrays["actions"][candidates]
    reads, deletes, is_other = (does == int(a) for a in (Action.READ, Action.DELETE, Action.OTHER))
    to_read, to_delete, to_other = (
        asked == int(a) for a in (Action.READ, Action.DELETE, Action.OTHER)
    )
    is_question = np.array([[wording.is_question(verb)] for verb in task.verbs])
    writes = ~reads & ~is_other
    yield "same_action", (asked == does) & ~to_other
    yield "deletes_unasked", deletes & ~to_delete
    yield "not_deleting", ~deletes & to_delete
    yield "writes_unasked", writes & to_read
    yield "writes_for_question", writes & is_question
    yield "reads_unasked", reads & ~to_read & ~to_other
    yield "reads_for_order", reads & to_other
    yield "reads", reads


def _by_api(index: OperationIndex, task: Task, apis: Indices) -> _Features:
    yield "api_cosine", index.cosines("apis", task.span_vectors[:1], apis)
    yield "api_mean_cosine", index.cosines("api_means", task.span_vectors, apis)
    yield "api_named", task.terms.in_span @ index.word_weights("api", task.terms.ids, apis)


def _takes_given(index: OperationIndex, task: Task, candidates: Indices) -> Mask:
    """Whether each needs a handle that the task states."""
    known, starts = index.vocabulary.index, index.arrays["need_starts"]
    nouns = [known[noun] for noun in task.given.nouns if noun in known]
    if not nouns:
        return np.zeros(len(candidates), bool)
    needs = np.flatnonzero(np.isin(index.arrays["need_nouns"], nouns))
    takes: Mask = needs.searchsorted(starts[candidates + 1]) > needs.searchsorted(
        starts[candidates]
    )
    return takes
