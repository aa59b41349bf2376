"""What the classifier learns from: labelled texts, and the classes that it tells apart."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from apirec.arrays import Floats, Indices, Sparse
from apirec.methods.hybrid.examples import Examples, Probes
from apirec.methods.hybrid.picks import Picks
from apirec.methods.hybrid.vectors import Vectors

_MAX_APIS = 512
_MAX_STACKS = 1024
_MIN_STACK_APPS = 8


@dataclass(frozen=True)
class Lessons:
    """The examples, then rewordings of some: shortened, or with their APIs' names masked."""

    rows: Sparse
    vectors: Vectors
    source: Indices
    """The example that each lesson takes its labels and weight from."""

    @classmethod
    def gather(cls, examples: Examples, rewordings: Probes, apps: Indices) -> Lessons:
        rows = rewordings.terms.matrix(examples.rows.shape[1])
        return cls(
            sparse.vstack([examples.rows, rows], format="csr"),
            np.vstack([examples.vectors, rewordings.vectors]),
            np.append(np.arange(len(examples.vectors)), examples.first_app + apps),
        )


@dataclass(frozen=True)
class Classes:
    """Each API with enough history, then each stack: a set of APIs that many apps use as it is.

    Predicting a whole stack keeps its APIs together in the ranking.
    """

    apis: Indices
    members: Sparse
    """Classes by APIs; each row sums to 1."""
    stack_of: Indices
    """Each example's class if its APIs are a stack, or -1."""

    @classmethod
    def find(cls, examples: Examples, weights: Floats) -> Classes:
        first, links = examples.first_app, examples.catalog.links
        present = weights[first:] > 0
        apis = most_frequent(links.T @ present.astype(np.float32), 2, _MAX_APIS)
        columns = links.indices.tolist()
        sets = [tuple(columns[start:end]) for start, end in pairwise(links.indptr.tolist())]
        counts = Counter(sets[app] for app in np.flatnonzero(present) if len(sets[app]) > 1)
        stacks = [stack for stack, n in counts.most_common(_MAX_STACKS) if n >= _MIN_STACK_APPS]
        number = {stack: len(apis) + place for place, stack in enumerate(stacks)}
        members = Picks.counted([*([api] for api in apis.tolist()), *stacks])
        members = members.weighted(1 / members.sizes[members.owner])
        stack_of = np.array([-1] * first + [number.get(stack, -1) for stack in sets])
        return cls(apis, members.matrix(examples.api_count), stack_of)


def most_frequent(counts: Floats | Indices, at_least: int, at_most: int) -> Indices:
    kept = min(at_most, np.count_nonzero(counts >= at_least))
    return np.sort(np.argsort(-counts, kind="stable")[:kept])
