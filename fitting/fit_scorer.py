"""Fitting the scorer, on what the reader finds in requests that it was not fitted on."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

import corpus
import numpy as np
import torch
from fit_kinds import minimize

from apirec import Api, Catalog, Recommender
from apirec.arrays import Arrays, Floats
from apirec.tasks.scorer import FEATURES, Candidates, Scorer
from apirec.text.encoder import NO_ENCODER, reusing_vectors

HIDDEN = 10
PENALTY = 1e-4
PARTLY = 0.4  # the label of an API of another kind that can do this too
COMPOSED = 500
KIND_COLUMNS = [
    FEATURES.index(n)
    for n in ("first tag", "later tag", "tag is known", "best first tag", "no known tag")
]


class Sample(NamedTuple):
    candidates: Candidates
    labels: Floats
    weight: float


def models(catalog: Catalog) -> Iterator[tuple[Recommender, float]]:
    """The starter, then catalogs as users' own come: with fewer kinds, and no tags or apps.

    Each comes with the share of the requests that it is asked.
    """
    rng = random.Random(0)

    def bare(share: float, most: int) -> Catalog:
        kinds: dict[str, list[Api]] = {}
        for api in catalog.apis:
            kinds.setdefault(api.tags[0], []).append(api)
        kept = [api for apis in kinds.values() if rng.random() < share for api in apis[:most]]
        return Catalog(api.model_copy(update={"tags": ()}) for api in kept)

    yield Recommender.starter(), 1
    yield Recommender.starter(NO_ENCODER), 0.25
    yield Recommender.train(bare(0.7, 10)), 0.4
    yield Recommender.train(bare(0.25, 2)), 0.3
    yield Recommender.train(bare(0.7, 4), "hybrid", {"encoder": NO_ENCODER}), 0.25
    yield Recommender.train(bare(0.7, 4), "keyword"), 0.15
    yield Recommender.train(bare(0.7, 4), "semantic"), 0.15


def labels(catalog: Catalog, request: corpus.Request, phrase: str, apis: list[str]) -> Floats:
    """How far each API is right for the marks that the phrase overlaps."""
    own = set(phrase.lower().split())
    marks = [m for m in request.marks if m.text in phrase or phrase in m.text] or [
        m for m in request.marks if len(own & set(m.text.lower().split())) >= len(own) / 2
    ]
    kinds = {kind.partition("+")[0] for mark in marks for kind in mark.kinds}
    named = {mark.label[1:] for mark in marks if mark.label[0] == "@"}
    # No harm is done by a second phrase that leads to an API which the request needs anyway.
    anyway = {tag for mark in request.marks for tag in mark.tags}
    for mark in marks:
        anyway.update(re.split("[+/]", mark.label.partition("app:")[2]))

    def label(api) -> float:
        if api.id in named or api.tags[0] in kinds:
            return 1.0
        return PARTLY * (not kinds.isdisjoint(api.tags) if kinds else api.tags[0] in anyway)

    return np.array([label(catalog.apis[catalog.api_index[api]]) for api in apis], np.float32)


@reusing_vectors()
def samples(catalog: Catalog) -> list[Sample]:
    composer = corpus.Composer(catalog, "held-out", seed=10)
    requests = [*corpus.written("held-out"), *(composer.request() for _ in range(COMPOSED))]
    rng, found = random.Random(0), []
    for model, share in models(catalog):
        engine = model.engine
        for request in rng.sample(requests, int(share * len(requests))):
            reading, scorer = engine.reader.read(request.text), Scorer(engine)
            for phrase in reading.phrases if reading.text and not reading.problem else ():
                candidates = scorer.candidates(phrase)
                ids = [model.catalog.apis[api].id for api in candidates.apis]
                right = labels(catalog, request, phrase.text, ids)
                found.append(Sample(candidates, right, 1 if request.source == "composed" else 3))
    return found


def fit_scorer(found: list[Sample]) -> Arrays:
    features = np.concatenate([each.candidates.features for each in found])
    targets = np.concatenate([each.labels for each in found])
    # What matters is the top of each list, so its long tail counts for less.
    shares = ("share of the best pooled score", "first tag")
    standing = features[:, [FEATURES.index(name) for name in shares]].max(axis=1)
    weights = np.concatenate([np.full(len(each.labels), each.weight) for each in found])
    weights = weights * (0.1 + standing)
    # A catalog may have tags that the classifier does not know.
    tagged = features[:, FEATURES.index("tag is known")] > 0
    copy = features[tagged]
    copy[:, KIND_COLUMNS] = 0
    features, targets = np.vstack([features, copy]), np.hstack([targets, targets[tagged]])
    weights = np.hstack([weights, weights[tagged] / 4])

    mean, scale = features.mean(axis=0), features.std(axis=0) + 0.1
    inputs, labels = torch.tensor((features - mean) / scale), torch.tensor(targets)
    share = torch.tensor(weights / weights.sum()).float()
    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(len(FEATURES), HIDDEN), torch.nn.Linear(HIDDEN, 1)

    def objective() -> torch.Tensor:
        logits = output(torch.tanh(hidden(inputs)))[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            logits, labels, share, reduction="sum"
        )
        return loss + PENALTY * (10 * hidden.weight.square().sum() + output.weight.square().sum())

    minimize([*hidden.parameters(), *output.parameters()], objective, steps=150)
    first = hidden.weight.detach().numpy().T / scale[:, None]
    return {
        "hidden": first,
        "hidden_bias": hidden.bias.detach().numpy() - mean @ first,
        "output": output.weight.detach().numpy()[0],
        "output_bias": output.bias.detach().numpy()[0],
    }
