"""The one trainer: BPR with L2 (eq. 12) by mini-batch Adam, early stopping, and a refit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from apirec.arrays import Arrays, Floats, Sparse
from apirec.errors import ApirecError
from apirec.methods.graph.networks import Network
from apirec.methods.graph.sampling import Triples, hold_out, link_apps
from apirec.methods.graph.settings import GraphSettings
from apirec.progress import log, track

type Scorer = Callable[[Arrays, Floats], Floats]

CHECK_EVERY = 5
"""Epochs between looks at the validation links."""
MIN_HELD_OUT = 30
"""Fewer validation links than this say too little about when to stop."""
MAX_HELD_OUT = 2000
"""Each is ranked against every API, so their number must not grow with the catalog."""

_SCORES_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Trainer:
    kind: type[Network[Any]]
    score: Scorer
    settings: GraphSettings
    seed: int

    def fit(self, links: Sparse) -> Arrays:
        """Find the best number of epochs on some of the links, then train that long on all."""
        wanted = min(round(self.settings.validation * links.nnz), MAX_HELD_OUT)
        kept, held = hold_out(links, wanted, np.random.default_rng(self.seed))
        count = self._best_epoch(kept, held) if held.nnz >= MIN_HELD_OUT else self.settings.epochs
        *_, network = track(self.epochs(links, count), "Training", count)
        return self._arrays(network) | {"epochs": np.array(count)}

    def epochs(self, links: Sparse, count: int) -> Iterator[Network[Any]]:
        """Train a new network, and yield it after each epoch."""
        settings, rng = self.settings, np.random.default_rng(self.seed)
        network = self.kind(links, settings, rng, find_device(settings.device))
        triples = Triples(links)
        # Adam's weight decay is the gradient of eq. 12's penalty, at no cost.
        optimiser = torch.optim.Adam(
            network.parameters(), settings.rate, weight_decay=2 * settings.l2, fused=True
        )
        for _ in range(count):
            for batch in triples.epoch(settings.batch_size or links.nnz, settings.negatives, rng):
                optimiser.zero_grad()
                torch.autograd.backward(len(triples) * bpr(network.scores(batch)))
                optimiser.step()
            yield network

    def _best_epoch(self, kept: Sparse, held: Sparse) -> int:
        limit = self.settings.epochs
        best_gain, best = -math.inf, limit
        for epoch, network in enumerate(track(self.epochs(kept, limit), "Validating", limit), 1):
            if epoch % CHECK_EVERY and epoch < limit:
                continue
            gain = self.gain(self._arrays(network), kept, held)
            if gain > best_gain:
                best_gain, best = gain, epoch
            elif epoch - best >= self.settings.patience:
                break
        log.info("%d validation links ranked best after %d epochs.", held.nnz, best)
        return best

    def gain(self, arrays: Arrays, kept: Sparse, held: Sparse) -> float:
        """The held links' mean discounted gain: with no cut-off, it is steadier than recall."""
        apps, total = link_apps(held), 0.0
        step = max(_SCORES_AT_ONCE // held.shape[1], 1)
        for start in range(0, held.nnz, step):
            some, apis = apps[start : start + step], held.indices[start : start + step]
            scores = self.score(arrays, arrays["apps"][some])
            scores[kept[some].nonzero()] = -np.inf
            ranks = np.count_nonzero(scores >= scores[np.arange(len(some)), apis, None], axis=1)
            total += (1 / np.log2(1 + ranks)).sum()
        return total / int(held.nnz)

    def _arrays(self, network: Network[Any]) -> Arrays:
        arrays = network.arrays()
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ApirecError(f"Training diverged at rate={self.settings.rate}. Set a lower rate.")
        return arrays


def bpr(scores: Tensor) -> Tensor:
    """The mean of eq. 12's first term, for rows of one used API's score and then unused ones'."""
    return functional.softplus(scores[:, 1:] - scores[:, :1]).mean()


def find_device(name: str) -> torch.device:
    found = torch.cuda.device_count() if name != "cpu" else 0
    if name != "cpu" and int(name.partition(":")[2] or 0) >= found:
        raise ApirecError(
            f"Cannot train on device={name}: PyTorch {torch.__version__} finds {found or 'no'} "
            "CUDA devices. Set device=cpu, or use a GPU with a CUDA build of PyTorch."
        )
    return torch.device(name)
