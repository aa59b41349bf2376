"""What the six methods share: starting the trainer, and answering with NumPy."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from apirec.arrays import Arrays, Floats, Mask, Sparse, row
from apirec.catalog import Catalog
from apirec.errors import ApirecError, import_extra
from apirec.methods.base import Method, Ranking, Request
from apirec.methods.evidence import used_with
from apirec.methods.graph.settings import GraphSettings
from apirec.text.encoder import Encoder

if TYPE_CHECKING:
    from apirec.methods.graph.trainer import Trainer

_PRIOR_APPS = 3
"""An API's typical app is pulled towards the average app, as if by this many more users."""


class GraphMethod[S: GraphSettings](Method[S]):
    shapes = frozenset({"uses"})
    network: ClassVar[str]
    """The PyTorch module to train, as module:Class, so that answering never imports it."""

    @staticmethod
    def score(arrays: Arrays, apps: Floats) -> Floats:
        """Every API's score for each row of app vectors: the inner product of eq. 11."""
        scores: Floats = apps @ arrays["apis"].T
        return scores

    @classmethod
    def trainer(cls, settings: S, seed: int) -> Trainer:
        import_extra("torch", "Training this method")
        from apirec.methods.graph.trainer import Trainer

        return Trainer(resolve_name(cls.network), cls.score, settings, seed)

    @classmethod
    def fit(cls, catalog: Catalog, settings: S, seed: int, encoder: Encoder | None) -> Arrays:
        if not catalog.links.nnz:
            raise ApirecError(
                "This method learns from the APIs that apps use, and no app in the catalog uses "
                "any. Add apps, or use the method hybrid."
            )
        arrays = cls.trainer(settings, seed).fit(catalog.links)
        return arrays | {"typical_apps": typical_apps(catalog.links, arrays["apps"])}

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        return [self._rank(each, mask, k) for each, mask in zip(requests, allowed, strict=True)]

    def _rank(self, request: Request, allowed: Mask, k: int) -> Ranking:
        scores = self.score(self.arrays, self._app_vector(request)[None])[0]
        return Ranking(
            *self.best(scores, allowed, k),
            explain=lambda api: used_with(self.catalog, request.uses, api),
            confident=bool(self.catalog.usage[list(request.uses)].any()),
        )

    def _app_vector(self, request: Request) -> Floats:
        """The vector learnt for the app or, for other APIs in use, that of their typical app."""
        app = request.app
        if app is not None and np.array_equal(request.uses, row(self.catalog.links, app)):
            return np.asarray(self.arrays["apps"][app])
        return np.asarray(self.arrays["typical_apps"][list(request.uses)].mean(axis=0))


def typical_apps(links: Sparse, apps: Floats) -> Floats:
    """For each API, the mean vector of the apps that use it."""
    average = apps[np.diff(links.indptr) > 0].mean(axis=0)
    users = links.sum(axis=0)[:, None]
    return np.asarray((links.T @ apps + _PRIOR_APPS * average) / (users + _PRIOR_APPS))
