"""Every operation of a catalog by position, with the arrays that ranking reads."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from xxhash import xxh3_64_intdigest

from apirec.arrays import Arrays, Floats, Indices, Mask, unpack_lines, unpack_sparse
from apirec.catalog import Api, Catalog
from apirec.catalog.operations import Operation, distinct_name, tool_name
from apirec.operations import wording
from apirec.operations.fields import Interface
from apirec.text.vectors import SCALE, Scan, Vectors, quantise
from apirec.text.vocabulary import Vocabulary

VERSION = 2
"""Raise it when the arrays change their meaning: older models then fit theirs again."""

TEXTS = ("title", "description", "fields", "subject", "api")
"""The texts that words are matched in. The last is an API's name; the others are an operation's."""
NEED_FEATURES = ("required", "share_of_api", "is_handle", "only_mentioned", "is_container")
KEYWORDS = 8
"""A row of the array `keywords` has a verb, this many words of a title, and as many of inputs."""
PRIORS = (
    "handles",
    "path_depth",
    "is_list",
    "is_search",
    "consumers",
    "inputs",
    "subject_words",
    "description_length",
    "is_personal",
)
"""What may make an operation likely, whatever the task."""


def operations_of(catalog: Catalog, api: Api) -> Sequence[Operation]:
    """An API's records, or else one for each of its plain strings."""
    return catalog.operations.get(api.id) or [
        Operation(id=line, summary=line) for line in dict.fromkeys(api.operations) if line.strip()
    ]


def name_digest(name: str) -> int:
    """Equal for `get_user`, `getUser` and "get user", and for `get /a` and `GET /a`."""
    method, _, path = name.partition(" /")
    key = f"{method.upper()} /{path}" if path else "".join(wording.split(name)) or name
    return xxh3_64_intdigest(key.encode(errors="replace"))


def as_api(api: Api, operation: Operation, id_: str) -> Api:
    """An operation as an item of a catalog, which any method can rank."""
    about = operation.description or operation.summary
    return Api(
        id=id_,
        name=f"{api.title}: {operation.name or operation.id}",
        description=about
        if about.startswith(operation.summary)
        else f"{operation.summary}. {about}",
        deprecated=operation.deprecated,
    )


class OperationIndex:
    """The fitted arrays of a catalog's operations. An API's operations are adjacent."""

    def __init__(self, catalog: Catalog, arrays: Arrays) -> None:
        self.catalog, self.arrays = catalog, arrays
        self.starts: Indices = arrays["starts"]
        self.size = int(self.starts[-1])
        self.api_of = np.repeat(np.arange(len(catalog.apis)), np.diff(self.starts))
        self.vocabulary = Vocabulary(unpack_lines(arrays["terms"]))
        self.postings = {name: unpack_sparse(name, arrays) for name in TEXTS}
        self.needs = unpack_sparse("needs", arrays)
        """Needs by operations: each need's sources, in the order of `source_features`."""
        self.interface = lru_cache(1024)(lambda position: Interface.of(self.record(position)))
        self._of_api = lru_cache(256)(lambda api: operations_of(catalog, catalog.apis[api]))

    def api(self, position: int) -> Api:
        return self.catalog.apis[int(self.api_of[position])]

    def record(self, position: int) -> Operation:
        api = int(self.api_of[position])
        return self._of_api(api)[position - int(self.starts[api])]

    def suppliers(self, position: int) -> set[str]:
        """The ids of the APIs that have a source for one of its needs."""
        first, end = self.needs.indptr[self.arrays["need_starts"][position : position + 2]]
        apis = set(self.api_of[self.needs.indices[first:end]].tolist())
        return {self.catalog.apis[api].id for api in apis}

    def tool_name(self, position: int, record: Operation) -> str:
        """A name that every SDK accepts, and that no other operation of the catalog has."""
        name = tool_name(record)
        is_shared = self.arrays["shares_name"][position]
        return distinct_name(name, self.api(position).id, record.id) if is_shared else name

    def allowed(self, apis: Mask, include_deprecated: bool) -> Mask:
        """The operations of the APIs that `apis` marks."""
        allowed: Mask = apis[self.api_of]
        return allowed if include_deprecated else allowed & ~self.arrays["deprecated"]

    def named(self, text: str, allowed: Mask) -> list[int]:
        """The allowed operations whose id or name this is, but for case and punctuation."""
        is_named = (self.arrays["names"] == np.uint64(name_digest(text))).any(axis=0)
        return list(np.flatnonzero(is_named & allowed).tolist())

    def quantise(self, vectors: Floats) -> Vectors:
        """The vectors of tasks, as those of the index are kept."""
        return quantise(vectors, self.arrays["centre"])

    def cosines(self, name: str, queries: Vectors, positions: Indices) -> Floats:
        """Of each query with some of the `titles`, `descriptions`, `apis` or `words`."""
        some = self.arrays[name][positions].astype(np.float32)
        cosines: Floats = queries.astype(np.float32) @ some.T / SCALE**2
        return cosines

    def word_weights(self, name: str, terms: Sequence[int], positions: Indices) -> Floats:
        """Terms by positions, which are distinct: each term's weight in one of `TEXTS`."""
        postings = self.postings[name]
        weights = np.zeros((len(terms), len(positions) + 1), np.float32)
        places = np.full(postings.shape[1], -1)  # any other position goes to the spare column
        places[positions] = np.arange(len(positions))
        starts, columns, values = postings.indptr, postings.indices, postings.data
        for row, term in zip(weights, terms, strict=True):
            found = slice(starts[term], starts[term + 1])
            row[places[columns[found]]] = values[found]
        return weights[:, :-1]

    @cached_property
    def title_terms(self) -> set[str]:
        """The terms in the names of APIs and the titles of operations."""
        used = np.diff(self.postings["title"].indptr) + np.diff(self.postings["api"].indptr)
        return {self.vocabulary.terms[term] for term in np.flatnonzero(used).tolist()}

    @cached_property
    def ids(self) -> list[str]:
        return unpack_lines(self.arrays["ids"])

    @cached_property
    def scan(self) -> Scan:
        """Over the descriptions of all operations."""
        return Scan(self.arrays["descriptions"])
