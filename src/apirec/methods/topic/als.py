"""Usage history alone (section 3.2): what the apps nearest in topic space use, or would use.

The factorisation is alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008).
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse
from threadpoolctl import threadpool_limits

from apirec.arrays import Arrays, Floats, Indices, Mask, Sparse, largest, row
from apirec.catalog import Catalog
from apirec.errors import import_extra
from apirec.methods.base import Ranking, Settings
from apirec.methods.evidence import Evidence, SimilarApps
from apirec.methods.topic.base import require_history
from apirec.methods.topic.lda import Lda
from apirec.methods.topic.topics import (
    TOPIC_SPACE,
    Topics,
    TopicSettings,
    products_at,
    proportions,
    unit,
    with_values,
)
from apirec.text.encoder import Encoder

Neighbours = Annotated[
    int, Field(ge=1, description="How many similar apps stand in for the new one.")
]
Sharpness = Annotated[
    float, Field(ge=0, le=32, description="A neighbour's weight is its cosine to this power.")
]
Factors = Annotated[int, Field(ge=1, le=1024, description="Latent factors per app and API.")]
Regularization = Annotated[float, Field(ge=1e-4, le=1e6, description="L2 penalty on the factors.")]
Confidence = Annotated[
    float, Field(gt=0, le=1e4, description="A link's weight; an absent link's is 1.")
]


class AlsSettings(TopicSettings):
    neighbours: Neighbours = 50
    sharpness: Sharpness = 2.0
    factors: Factors = 32
    regularization: Regularization = 1.0
    confidence: Confidence = 5.0
    iterations: int = Field(default=10, ge=1, description="Rounds of alternating least squares.")


class Als[S: AlsSettings](Lda[S]):
    settings_type: ClassVar[type[Settings]] = AlsSettings
    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        **TOPIC_SPACE,
        "neighbours": (10, 25, 50, 100, 200),
        "sharpness": (1.0, 2.0, 4.0, 8.0),
        "factors": (16, 32, 64),
        "regularization": (0.1, 1.0, 10.0),
        "confidence": (1.0, 5.0, 20.0),
    }

    @classmethod
    def fit(cls, catalog: Catalog, settings: S, seed: int, encoder: Encoder | None) -> Arrays:
        require_history(catalog)
        arrays = super().fit(catalog, settings, seed, encoder)
        topics = Topics(arrays, settings)
        # An app that uses nothing has nothing to teach, so it is nobody's neighbour.
        app_topics = topics.infer([app.text if app.apis else "" for app in catalog.apps])
        app_factors, api_factors = factorise(catalog.links, settings, seed)
        return {
            **arrays,
            "app_directions": unit(app_topics),
            "app_factors": app_factors,
            "api_factors": api_factors,
            "shortfall": 1 - products_at(catalog.links, app_factors, api_factors),
        }

    def rank_mixture(self, mixture: Floats, app: int | None, allowed: Mask, k: int) -> Ranking:
        neighbours, scores = self.history(mixture, app)
        return Ranking(
            *self.best(scores, allowed, k),
            explain=lambda api: self.users_among(neighbours, api),
            confident=bool(len(neighbours)),
        )

    def history(self, mixture: Floats, app: int | None) -> tuple[Indices, Floats]:
        """The nearest apps, and the paper's p(a_u | m) for every API.

        That is the weighted mean of those apps' rows in the completed matrix: 1 for an API that
        the app uses, and the ALS estimate for any other. With no neighbour, it is the share of
        all apps that use the API.
        """
        cosines = self.arrays["app_directions"] @ unit(mixture)
        if app is not None:
            cosines[app] = 0
        nearest = largest(cosines, self.settings.neighbours)
        nearest = nearest[cosines[nearest] > 0]
        if not len(nearest):
            return nearest, self.usage_share
        weights = proportions(
            (cosines[nearest] / cosines[nearest[0]]) ** self.settings.sharpness, 0
        )
        estimates = self.arrays["api_factors"] @ (weights @ self.arrays["app_factors"][nearest])
        return nearest, (estimates + weights @ self._shortfall[nearest]).clip(0, 1)

    def users_among(self, neighbours: Indices, api: int) -> list[Evidence]:
        users = neighbours[np.isin(neighbours, row(self.catalog.users, api))]
        return [SimilarApps(tuple(users.tolist()))] if len(users) else []

    @cached_property
    def usage_share(self) -> Floats:
        return self.catalog.usage / len(self.catalog.apps)

    @cached_property
    def _shortfall(self) -> Sparse:
        """What lifts the estimate of each real link to 1."""
        return with_values(self.catalog.links, self.arrays["shortfall"])


def factorise(links: Sparse, settings: AlsSettings, seed: int) -> tuple[Floats, Floats]:
    """The factors of apps and of APIs, whose products estimate `links`."""
    als = import_extra("implicit.cpu.als", "Training ALS")
    with threadpool_limits(1, "blas"):  # implicit has threads of its own
        model = als.AlternatingLeastSquares(
            factors=settings.factors,
            regularization=settings.regularization,
            alpha=settings.confidence,
            iterations=settings.iterations,
            random_state=seed,
        )
        model.fit(sparse.csr_matrix(links), show_progress=False)
    return model.user_factors, model.item_factors
