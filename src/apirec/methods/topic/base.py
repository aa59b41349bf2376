"""What the four topic methods share: they answer from the topics of the query's text."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from apirec.arrays import Floats, Mask
from apirec.catalog import Catalog
from apirec.errors import ApirecError
from apirec.methods.base import Method, Ranking, Request
from apirec.methods.evidence import Evidence, Remark
from apirec.methods.topic.topics import Topics, TopicSettings

_CLEAR_SHARE = 1.5  # times an even share: below it, a topic is there only through the prior


class TopicMethod[S: TopicSettings](Method[S]):
    shapes = frozenset({"text"})

    def rank(self, requests: Sequence[Request], allowed: Sequence[Mask], k: int) -> list[Ranking]:
        mixtures = self.topics.infer([request.text for request in requests])
        return [
            self.rank_mixture(mixture, request.app, mask, k)
            for mixture, request, mask in zip(mixtures, requests, allowed, strict=True)
        ]

    @abstractmethod
    def rank_mixture(self, mixture: Floats, app: int | None, allowed: Mask, k: int) -> Ranking:
        """The ranking for one topic distribution, which is zero if no word was known."""

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.arrays, self.settings)

    def shared_topic(self, mixture: Floats, api: int) -> list[Evidence]:
        """The topic that the text and the API have most in common, if they have one."""
        common = np.minimum(mixture, self.arrays["api_topics"][api])
        topic = int(common.argmax())
        if common[topic] < _CLEAR_SHARE / len(common):
            return []
        return [Remark(f'shares the topic "{self.topics.labels[topic]}" with the text')]


def require_history(catalog: Catalog) -> None:
    if not catalog.links.nnz:
        raise ApirecError(
            "This method learns from the APIs that apps use, and the catalog has no such app. "
            "Add apps, or use the method lda or hybrid."
        )
