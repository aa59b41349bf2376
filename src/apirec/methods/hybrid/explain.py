"""The evidence behind a ranking."""

from functools import cached_property

import numpy as np

from apirec.arrays import row
from apirec.methods import evidence as ev
from apirec.methods.base import Request
from apirec.methods.hybrid.features import name_trust
from apirec.methods.hybrid.history import History
from apirec.methods.hybrid.index import Index
from apirec.methods.hybrid.retrieve import Retrieval, TextMatch, similarity
from apirec.methods.hybrid.rows import Rows

_TRUSTED_NAME = 0.4
_SIMILAR = 0.22
_CLOSE_MEANING = 0.28
_NEAREST_APPS = 48
_EMPTY_STEMS = frozenset(["api", "app", "applic", "servic", "use"])


class Explanation:
    """Finds the evidence for one request's results, when it is asked for."""

    def __init__(self, index: Index, history: History, request: Request, found: Retrieval) -> None:
        self._index, self._history, self._uses = index, history, request.uses
        self._co_use: ev.CoUse | None = None
        self._content = found.content
        self._apps = found.apps and (found.apps.neighbours, found.apps.similarity)

    def __call__(self, api: int) -> list[ev.Evidence]:
        found = self._from_text(self._content, api) if self._content else []
        if not self._uses:
            return found
        self._co_use = self._co_use or ev.CoUse(self._index.catalog, self._uses)
        return found + self._co_use.evidence(api)

    def _from_text(self, content: TextMatch, api: int) -> list[ev.Evidence]:
        index, said = self._index, ""
        found: list[ev.Evidence] = []
        name = content.text.names.get(api)
        if name and name_trust(self._history, api, name) >= _TRUSTED_NAME:
            said = name.phrase.lower()
            found.append(ev.Named(name.phrase))

        description, end = index.passage_starts[api : api + 2].tolist()
        apps = self._similar_apps.get(api, [])
        if end > description + 1:
            by_words = index.word_cosines(content.text, description + 1, end)
            alike = similarity(by_words, content.cosines[description + 1 : end])
            examples = index.passage_apps[description + 1 : end]
            operations = alike[examples < 0]
            if operations.max(initial=0) > _SIMILAR:
                found.append(ev.Operation(int(operations.argmax())))
            order = np.argsort(-alike)
            apps = examples[order][((examples >= 0) & (alike > _SIMILAR))[order]].tolist() + apps

        shared = self._words.keys() & row(index.documents, description).tolist()
        rarest_first = sorted(map(self._words.__getitem__, shared))
        if words := tuple(word for _, word in rarest_first if word not in said):
            found.append(ev.SharedWords(words[:5]))
        if not found and content.cosines[description] > _CLOSE_MEANING:
            found.append(ev.CloseMeaning(float(content.cosines[description])))
        if apps:
            found.append(ev.SimilarApps(tuple(apps[:3])))
        return found

    @cached_property
    def _words(self) -> dict[int, tuple[float, str]]:
        """The text's telling words by term, each after a key that sorts the rarest first."""
        assert self._content is not None
        terms = self._index.terms
        return {
            (term := terms.columns[stem]): (-terms.idf.item(term), word)
            for stem, word in self._content.text.words.items()
            if stem in terms.columns and stem not in _EMPTY_STEMS
        }

    @cached_property
    def _similar_apps(self) -> dict[int, list[int]]:
        users: dict[int, list[int]] = {}
        if self._apps:
            nearest, alike = self._apps
            apps = nearest[alike > _SIMILAR][:_NEAREST_APPS]
            links = Rows.of(self._index.catalog.links, apps)
            owners = apps.repeat(links.lengths).tolist()
            for app, api in zip(owners, links.columns.tolist(), strict=True):
                users.setdefault(api, []).append(app)
        return users
