"""The papers' protocols. Each module has `reproduce(catalog, seed, quick) -> Report`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    data_set: str
    reproduce: str
    """Where its protocol is, as module:function."""


PAPERS = {
    "ngcf": Paper("programmableweb-2019", "apirec.evaluation.papers.ngcf:reproduce"),
    "topic-bayes": Paper("programmableweb", "apirec.evaluation.papers.topic:reproduce"),
}
