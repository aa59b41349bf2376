"""Sequence tagging: the role of each word in a sentence, by a bidirectional GRU.

A word's input is the sum of its features' embeddings, the encoder's contextual vector for it, and
the mean input of the heading that the sentence stands under.
"""

import re
from collections.abc import Sequence
from itertools import batched
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.special import expit, softmax

from apirec.arrays import Arrays, Floats, Indices, unpack_lines
from apirec.reading.mentions import Name
from apirec.reading.sentences import Sentence
from apirec.text.encoder import Encoder
from apirec.text.words import fold, stem

type Role = Literal["other", "need", "app", "constraint", "use", "out", "swap", "unwanted"]
"""`app` says what kind of app it is. `use`, `out` and `swap` hold the names of APIs that are in
use, ruled out, and to be replaced. `unwanted` is mentioned but not asked for."""

ROLES: tuple[Role, ...] = get_args(Role.__value__)
NEXT_NEED = len(ROLES)
"""The tag of a need's first word, which parts it from a need just before."""

_LINKS = frozenset({"and", "or", "with", "plus", ",", ";", "&", "+"})  # roles change freely here
_NEED = ROLES.index("need")
_RULING_OUT = [ROLES.index("out"), ROLES.index("swap")]
_SURELY_RULED_OUT = 0.75  # parts real exclusions from false ones in real apps' descriptions
_JOINT = re.compile(r"(?<=\w)[-'\u2019](?=\w)")  # no span ends within "self-hosted"
# In log-probability, chosen by the plans for the held-out requests.
_CHANGE_COST = 0.7
_NEED_GAIN = 0.2  # the scorer can reject a doubtful need, but cannot find one
_BATCH_SIZE = 128


class Words(NamedTuple):
    """A sentence as the network reads it."""

    features: list[list[str]]
    """The same number for each word."""
    states: Floats | None


def prepare(
    sentence: Sentence, names: Sequence[Name], alone: bool, encoder: Encoder | None
) -> Words:
    """Describe each word of a sentence. `alone` says that it is the whole text."""
    words = sentence.words()
    features = []
    for word, root in zip(words, stem([fold(word[0]) for word in words]), strict=True):
        name = next((each for each in names if each.start <= word.start() < each.end), None)
        kind = "none" if name is None else "ordinary" if name.ordinary else "sure"
        spaced = sentence.text[word.start() - 1 : word.start()].isspace()
        features.append(
            [
                "word:NAME" if kind == "sure" else f"word:{root}",
                f"end:{word[0][-2:].lower()}",
                f"shape:{_shape(word[0])}:{spaced}",
                f"name:{kind}",
                f"block:{sentence.block}:{alone}",
            ]
        )
    return Words(features, _states([word[0] for word in words], encoder) if encoder else None)


def _shape(word: str) -> str:
    if not word[0].isalpha():
        return "digit" if word[0].isdigit() else "sign"
    return "lower" if word.islower() else "upper" if word.isupper() else "title"


def _states(words: list[str], encoder: Encoder) -> Floats:
    """The mean of the encoder's vectors for each word's tokens."""
    tokens, spans = encoder.token_states(" ".join(words))
    ends = np.cumsum([len(word) + 1 for word in words])
    owners = np.searchsorted(ends, spans[:, 0], side="right")
    belongs = (owners == np.arange(len(words))[:, None]) & (spans[:, 1] > 0)
    states: Floats = belongs.astype(np.float32) @ tokens
    return states / np.maximum(belongs.sum(axis=1, keepdims=True, dtype=np.float32), 1)


class Span(NamedTuple):
    """A run of words with one role, by character."""

    role: Role
    start: int
    end: int
    probability: float
    """That it states a need."""


class Tagger:
    """The fitted network. `fitting/network.py` is the same in PyTorch."""

    def __init__(self, weights: Arrays) -> None:
        self._weights = weights
        self._rows = {each: row for row, each in enumerate(unpack_lines(weights["features"]))}

    def tag(self, sentences: Sequence[Words], leads: Sequence[Words | None]) -> list[Floats]:
        """For each sentence, the probability of each tag for each word."""
        inputs = [self._embed(words) for words in sentences]
        for each, lead in zip(inputs, leads, strict=True):
            if lead:
                each += self._embed(lead).mean(axis=0) @ self._weights["lead"]
        order = sorted(range(len(inputs)), key=lambda place: len(inputs[place]))
        found: dict[int, Floats] = {}
        for places in batched(order, _BATCH_SIZE, strict=False):
            found.update(zip(places, self._run([inputs[place] for place in places]), strict=True))
        return [found[place] for place in range(len(inputs))]

    def _embed(self, words: Words) -> Floats:
        rows = [[self._rows.get(feature, 0) for feature in word] for word in words.features]
        vectors: Floats = self._weights["embeddings"][rows].sum(axis=1)
        if words.states is not None and "states" in self._weights:
            vectors += words.states @ self._weights["states"]
        return vectors

    def _run(self, inputs: list[Floats]) -> list[Floats]:
        """Both directions of every sentence advance together, one word at a time."""
        weights, size = self._weights, self._weights["hidden"].shape[1]
        padded = np.zeros((len(inputs[-1]), 2, len(inputs), inputs[0].shape[1]), np.float32)
        for place, each in enumerate(inputs):
            padded[: len(each), 0, place], padded[: len(each), 1, place] = each, each[::-1]
        steps = padded @ weights["input"] + weights["input_bias"]
        states = np.zeros((len(steps) + 1, 2, len(inputs), size), np.float32)
        for time, step in enumerate(steps):
            carried = states[time] @ weights["hidden"] + weights["hidden_bias"]
            gates = expit(step[..., : 2 * size] + carried[..., : 2 * size])
            new = np.tanh(step[..., 2 * size :] + gates[..., :size] * carried[..., 2 * size :])
            states[time + 1] = new + gates[..., size:] * (states[time] - new)
        outputs = []
        for place, each in enumerate(inputs):
            own = states[1 : len(each) + 1, :, place]
            joined = np.hstack([own[:, 0], own[::-1, 1]])
            outputs.append(softmax(joined @ weights["output"] + weights["output_bias"], axis=1))
        return outputs


def combined(first: Floats, second: Floats) -> Floats:
    """The geometric mean of two taggers' probabilities."""
    both: Floats = np.sqrt(first * second)
    both /= both.sum(axis=1, keepdims=True)
    return both


def find_spans(sentence: Sentence, tags: Floats) -> list[Span]:
    """The runs of words that have a role."""
    words = sentence.words()
    joints = {place for each in _JOINT.finditer(sentence.text) for place in each.span()}
    free = np.array([word.start() not in joints for word in words])
    roles = tags[:, :NEXT_NEED].copy()
    roles[:, _NEED] += tags[:, NEXT_NEED]
    links = np.array([False, *(word[0].lower() in _LINKS for word in words)])
    costs = np.where(free, _CHANGE_COST * ~(links[:-1] | links[1:]), np.inf)
    best = _viterbi(np.log(roles) + _NEED_GAIN * (np.arange(NEXT_NEED) == _NEED), costs)
    opens = free & (best == _NEED) & (tags[:, NEXT_NEED] > tags[:, _NEED])
    ruled_out = tags[:, _RULING_OUT].sum(axis=1)
    starts = np.flatnonzero(opens | (np.diff(best, prepend=-1) != 0)).tolist()
    return [
        Span(
            ROLES[best[first]],
            words[first].start(),
            words[end - 1].end(),
            float(roles[first:end, _NEED].mean()),
        )
        for first, end in zip(starts, [*starts[1:], len(words)], strict=True)
        if best[first]
        and (best[first] not in _RULING_OUT or ruled_out[first:end].mean() >= _SURELY_RULED_OUT)
    ]


def _viterbi(scores: Floats, costs: Floats) -> Indices:
    """The roles with the highest sum of scores, less the cost at each word where they change."""
    totals = scores.copy()
    for place in range(1, len(scores)):
        totals[place] += np.maximum(totals[place - 1], totals[place - 1].max() - costs[place])
    path = [totals[-1].argmax()]
    for earlier, cost in zip(totals[-2::-1], costs[:0:-1], strict=True):
        path.append(path[-1] if earlier[path[-1]] >= earlier.max() - cost else earlier.argmax())
    return np.array(path[::-1])
