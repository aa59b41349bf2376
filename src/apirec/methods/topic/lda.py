"""Functionality alone (section 3.1): the cosine between the text's topics and each API's."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from apirec.arrays import Arrays, Floats, Mask
from apirec.catalog import Catalog
from apirec.methods.base import Ranking, Settings
from apirec.methods.topic.base import TopicMethod
from apirec.methods.topic.topics import TOPIC_SPACE, Topics, TopicSettings, unit
from apirec.progress import log
from apirec.text.encoder import Encoder


class Lda[S: TopicSettings](TopicMethod[S]):
    settings_type: ClassVar[type[Settings]] = TopicSettings
    search_space: ClassVar[Mapping[str, Sequence[object]]] = TOPIC_SPACE

    @classmethod
    def fit(cls, catalog: Catalog, settings: S, seed: int, encoder: Encoder | None) -> Arrays:
        if 2 * sum(bool(api.description) for api in catalog.apis) < len(catalog.apis):
            log.warning(
                "Most APIs have no description, and this method learns its topics from them, so "
                "it will rank poorly. The methods hybrid and rtm also learn from the apps' text."
            )
        texts = [api.text for api in catalog.apis]
        topics = Topics.learn(texts, settings, seed)
        return {**topics.arrays, "api_topics": topics.infer(texts)}

    def rank_mixture(self, mixture: Floats, app: int | None, allowed: Mask, k: int) -> Ranking:
        return Ranking(
            *self.best(self.functionality(mixture), allowed, k),
            explain=lambda api: self.shared_topic(mixture, api),
            confident=bool(mixture.any()),
        )

    def functionality(self, mixture: Floats) -> Floats:
        """The paper's p(a_t | m), for every API."""
        cosines: Floats = self._api_directions @ unit(mixture)
        return cosines.clip(max=1)

    @cached_property
    def _api_directions(self) -> Floats:
        return unit(self.arrays["api_topics"])
