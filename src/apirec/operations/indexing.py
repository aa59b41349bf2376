"""Fitting the arrays of an `OperationIndex`, one API at a time."""

from array import array
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from apirec.arrays import Arrays, Floats, Indices, Sparse, pack_lines, pack_sparse
from apirec.catalog import Api, Catalog
from apirec.catalog.operations import Operation, tool_name
from apirec.methods.hybrid.documents import UNRELATED, full_name
from apirec.operations import wording
from apirec.operations.fields import Field, Interface
from apirec.operations.index import (
    KEYWORDS,
    NEED_FEATURES,
    PRIORS,
    TEXTS,
    VERSION,
    name_digest,
    operations_of,
)
from apirec.operations.links import MAX_SOURCES, SOURCE_FEATURES, NeedFinder
from apirec.progress import track
from apirec.text.encoder import Encoder
from apirec.text.vector_cache import encode_cached
from apirec.text.vectors import common_direction, quantise
from apirec.text.words import split_camel_case, stem

_K1, _B = 1.2, 0.75
_WORDS_ENCODED, _WORDS_MATCHED = 50, 200  # of a description
_API_SHARE = 0.4  # of a description's vector, where a plain string stands for it


def fit(catalog: Catalog, encoder: Encoder | None) -> Arrays:
    terms: dict[str, int] = {}
    documents, needs = {name: _Documents(terms) for name in TEXTS}, _Needs(terms)
    titles, descriptions, ids, tools, digests, facts, priors = [], [], [], [], [], [], []
    starts, keywords = [0], _Keywords()
    for api in track(catalog.apis, "Indexing operations"):
        operations = list(operations_of(catalog, api))
        interfaces = list(map(Interface.of, operations))
        finder = NeedFinder(operations, interfaces)
        is_retired = all(each.deprecated for each in operations)  # then the API's own flag decides
        documents["api"].add(wording.terms(api.title))
        for position, (operation, interface) in enumerate(zip(operations, interfaces, strict=True)):
            title, verb = wording.title(operation), wording.verb(operation)
            about = operation.description.removeprefix(operation.summary).lstrip(". ").split()
            titles.append(title)
            keywords.add(title, verb, interface)
            described = f"{api.title}. {title}. {' '.join(about[:_WORDS_ENCODED])}"
            descriptions.append(described if api.id in catalog.operations else "")
            matched = " ".join([title, operation.id, *about[:_WORDS_MATCHED]])
            documents["title"].add(wording.terms(f"{title} {operation.name}"))
            documents["description"].add(wording.terms(matched))
            documents["fields"].add(_field_terms(interface))
            documents["subject"].add(_subject_terms(operation, interface, verb))
            facts.append((interface.action, operation.deprecated and not is_retired))
            priors.append(_priors(operation, interface, finder))
            ids.append(operation.id.replace("\n", " "))
            tools.append(tool_name(operation))
            digests.append((name_digest(operation.id), name_digest(operation.name or operation.id)))
            needs.add(finder, position, starts[-1], len(operations))
        starts.append(len(ids))

    actions, deprecated = np.array(facts, np.int32).reshape(-1, 2).T
    namesakes = Counter(tools)
    arrays = {
        "version": np.array(VERSION),
        "starts": np.array(starts),
        "ids": pack_lines(ids),
        "names": np.array(digests, np.uint64).reshape(-1, 2).T.copy(),
        "shares_name": np.array([namesakes[name] > 1 for name in tools], bool),
        "terms": pack_lines(list(terms)),
        "actions": actions,
        "deprecated": deprecated.astype(bool),
        "priors": np.array(priors, np.float32).reshape(-1, len(PRIORS)),
        **needs.arrays(starts),
        **keywords.arrays(),
        **_vectors(encoder, catalog.apis, np.diff(starts), titles, descriptions, keywords.words),
    }
    for name, each in documents.items():
        arrays |= pack_sparse(name, each.shares() if name in ("subject", "api") else each.bm25())
    return arrays


def _vectors(
    encoder: Encoder | None,
    apis: Iterable[Api],
    sizes: Indices,
    titles: list[str],
    descriptions: list[str],
    words: list[str],
) -> Arrays:
    # As the default method words them, so that the vector cache has them.
    about = (split_camel_case(full_name(api)) + api.text.removeprefix(api.title) for api in apis)
    api_texts = [text * bool(size) for text, size in zip(about, sizes, strict=True)]
    groups = (api_texts, titles, descriptions, words, UNRELATED)
    texts = [text for group in groups for text in group]
    # An empty text, or any with no encoder, gets the zero vector.
    vectors = np.zeros((len(texts), encoder.size if encoder else 1), np.float16)
    if encoder:
        places = [at for at, text in enumerate(texts) if text]
        vectors[places] = encode_cached(encoder, [texts[at] for at in places])
    ends = np.cumsum([len(group) for group in groups[:-1]])
    of_apis, of_titles, of_descriptions, of_words, unrelated = np.split(vectors, ends)
    plain = np.flatnonzero([not text for text in descriptions])
    around = of_apis[np.repeat(np.arange(len(sizes)), sizes)[plain]]
    of_descriptions[plain] = (1 - _API_SHARE) * of_titles[plain] + _API_SHARE * around
    centre = common_direction(unrelated)
    firsts = np.cumsum(sizes) - sizes
    means = np.zeros_like(of_apis)
    for api in np.flatnonzero(sizes).tolist():
        means[api] = of_descriptions[firsts[api] : firsts[api] + sizes[api]].mean(0, np.float32)
    return {
        "words": quantise(of_words, centre),
        "api_means": quantise(means, centre),
        "centre": centre,
        "apis": quantise(of_apis, centre),
        "titles": quantise(of_titles, centre),
        "descriptions": quantise(of_descriptions, centre),
    }


def _field_terms(interface: Interface) -> Iterator[str]:
    for field in interface.inputs[:40]:
        yield from field.name
        yield from wording.name_terms(field.description[:100])
        yield from wording.name_terms(field.choices)
    for field in interface.outputs[:100]:
        yield from wording.name_terms(".".join(field.path.rsplit(".", 2)[-2:]))[-2:]


def _subject_terms(operation: Operation, interface: Interface, verb: str) -> list[str]:
    """What its summary or name says, less the verb: all that a task for it should mention."""
    own = operation.summary if interface.path else operation.name or operation.id
    words = wording.split(own)[:10]
    return wording.terms(" ".join(word for word in words if word not in _forms(verb)))


def _priors(operation: Operation, interface: Interface, finder: NeedFinder) -> tuple[float, ...]:
    return (
        min(sum(bool(each.kind and each.is_main) for each in interface.inputs), 3),
        np.log1p(len(wording.resource_words(interface.path))),
        interface.is_list,
        interface.is_search,
        np.log1p(finder.consumers[interface.subject[-1]] if interface.subject else 0),
        np.log1p(len(interface.inputs)),
        np.log1p(len(wording.terms(wording.title(operation)))),
        np.log1p(len(operation.description) / 100),
        interface.is_personal,
    )


class _Documents:
    """Documents as they come, to become a matrix of terms by documents."""

    def __init__(self, terms: dict[str, int]) -> None:
        self._terms, self._columns, self._starts = terms, array("i"), array("i", [0])

    def add(self, document: Iterable[str]) -> None:
        self._columns.extend(self._terms.setdefault(term, len(self._terms)) for term in document)
        self._starts.append(len(self._columns))

    def bm25(self) -> Sparse:
        """BM25 weights, scaled to at most 1 so that they mean the same in any catalog."""
        counts, idf = self._counts()
        lengths = counts.sum(axis=0)
        relative = lengths[counts.indices] / max(lengths.sum() / max(len(lengths), 1), 1)
        counts.data *= idf / (counts.data + _K1 * (1 - _B + _B * relative))
        return counts

    def shares(self) -> Sparse:
        """Each term's share of its document, rare terms counting for more."""
        counts, idf = self._counts()
        counts.data[:] = idf
        counts.data /= counts.sum(axis=0)[counts.indices]
        return counts

    def _counts(self) -> tuple[Sparse, Floats]:
        count = len(self._starts) - 1
        parts = (np.ones(len(self._columns), np.float32), self._columns, self._starts)
        counts = sparse.csr_array(parts, shape=(count, len(self._terms))).T.tocsr()
        counts.sum_duplicates()
        documents = np.diff(counts.indptr)
        idf = np.log1p((count - documents + 0.5) / (documents + 0.5)) / np.log1p(count / 1.5 + 1)
        return counts, idf.repeat(documents)


class _Keywords:
    """The words of each operation that are compared by meaning: verb, title and inputs."""

    def __init__(self) -> None:
        self.words = [""]
        self._places, self._rows = {"": 0}, array("i")

    def add(self, title: str, verb: str, interface: Interface) -> None:
        inputs = (each for each in interface.inputs[:20] if not each.kind)
        named = " ".join(f"{e.path.rpartition('.')[2]} {e.choices[:40]}" for e in inputs)
        self._add([verb] * bool(verb), 1)
        for text in (title, named):
            said = wording.split(text)
            self._add(
                [word for word in said if wording.is_object_word(word, _forms(verb))], KEYWORDS
            )

    def _add(self, words: list[str], size: int) -> None:
        row = []
        for term, word in list(dict(zip(stem(words), words, strict=True)).items())[:size]:
            if self._places.setdefault(term, len(self.words)) == len(self.words):
                self.words.append(word)
            row.append(self._places[term])
        self._rows.extend(row + [0] * (size - len(row)))

    def arrays(self) -> Arrays:
        rows = np.array(self._rows, np.int32).reshape(-1, 1 + 2 * KEYWORDS)
        counts = np.bincount(rows[:, : 1 + KEYWORDS].ravel(), minlength=len(self.words))
        idf = np.log1p(len(rows) / np.maximum(counts, 1)) * (np.arange(len(counts)) > 0)
        return {"keywords": rows, "keyword_idf": idf.astype(np.float32)}


def _forms(verb: str) -> tuple[str, ...]:
    return verb, f"{verb}s", f"{verb}es"


class _Needs:
    """The needs of all operations, each with the calls that can supply it."""

    def __init__(self, terms: dict[str, int]) -> None:
        self._terms = terms
        self._sizes = [0]
        self._facts: list[tuple[float, ...]] = []
        self._sources, self._features = array("i"), array("b")
        self._unsupplied: list[tuple[int, Field]] = []
        self._offers: dict[tuple[str, str], dict[int, tuple[int, ...]]] = defaultdict(dict)

    def add(self, finder: NeedFinder, position: int, first: int, count: int) -> None:
        """Those of one operation of an API that has `count`, from the position `first` on."""
        for field, sources in finder.needs(position):
            placed = {first + source: features for source, features in sources.items()}
            self._add(first + position, field, finder.consumers[field.head] / (count + 10), placed)
        self._unsupplied += [(first + position, each) for each in finder.unsupplied(position)]
        for handle, features in finder.offers(position):
            self._offers[handle][first + position] = features

    def _add(
        self, call: int, field: Field, share: float, sources: dict[int, tuple[int, ...]]
    ) -> None:
        term = self._terms.setdefault(field.head, len(self._terms))
        unnamed = not field.path
        kinds = bool(field.kind), unnamed and not field.name, unnamed and bool(field.name)
        self._facts.append((call, term, field.is_main, share, *kinds))
        self._sizes.append(len(sources))
        self._sources.extend(sources)
        self._features.extend(value for features in sources.values() for value in features)

    def arrays(self, starts: list[int]) -> Arrays:
        """Given the position of each API's first operation, and then the number of all."""
        # Another API supplies a handle only if it alone has such records.
        sole = {h for h, at in self._offers.items() if len({bisect(starts, p) for p in at}) == 1}
        for call, field in self._unsupplied:
            if (handle := (field.head, field.kind)) in sole:
                self._add(call, field, 0, dict(islice(self._offers[handle].items(), MAX_SOURCES)))
        facts = np.array(self._facts, np.float64).reshape(-1, 2 + len(NEED_FEATURES))
        order = np.argsort(facts[:, 0], kind="stable")
        sources = np.array(self._sources, np.int32)
        parts = (np.arange(len(sources)), sources, np.cumsum(self._sizes, dtype=np.int32))
        needs = sparse.csr_array(parts, shape=(len(facts), starts[-1]))[order]
        features = np.array(self._features, np.int8).reshape(-1, len(SOURCE_FEATURES))[needs.data]
        needs.data = np.ones(len(sources), bool)
        return {
            **pack_sparse("needs", needs),
            "need_starts": facts[order, 0].searchsorted(np.arange(starts[-1] + 1)),
            "need_nouns": facts[order, 1].astype(np.int32),
            "need_features": facts[order, 2:].astype(np.float32),
            "source_features": features,
        }
