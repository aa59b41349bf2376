"""A validated set of APIs and apps, and the views of it that methods share."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from apirec.arrays import Floats, Indices, Sparse
from apirec.catalog import storage
from apirec.catalog.co_use import co_use
from apirec.catalog.integration import Integration
from apirec.catalog.operations import Operation, Operations
from apirec.catalog.packages import PackageIndex
from apirec.catalog.records import Api, App, Record
from apirec.catalog.tags import TagIndex
from apirec.errors import ApirecError, did_you_mean, quoted
from apirec.files import PathLike
from apirec.text.names import NameIndex

STARTER, STARTER_FOLDER = storage.STARTER, storage.STARTER_FOLDER

# A Backstage entity reference. An imported entity's id is what follows this part of it.
_ENTITY_PREFIX = re.compile(r"(?:(?P<kind>api|resource|component):)?(?:default/)?", re.IGNORECASE)

type Locator = Callable[[int], str]


class Catalog:
    """APIs and the apps built on them. Methods address both by position."""

    apis: Sequence[Api]
    apps: Sequence[App]
    operations: Mapping[str, Operations]
    """The operation records of each API that has any, by its id."""

    def __init__(
        self,
        apis: Iterable[Api],
        apps: Iterable[App] = (),
        operations: Mapping[str, Iterable[Operation]] = {},
    ) -> None:
        self.apis, self.apps = tuple(apis), tuple(apps)
        self.operations = {api: Operations.of(each) for api, each in operations.items()}
        for api in sorted(self.operations.keys() - self.api_index.keys()):
            hint = did_you_mean(api, self.api_index)
            raise ApirecError(f"Operations: no API has the id {quoted(api)}.{hint}")
        self._validate(lambda i: f"API {i + 1}", lambda i: f"app {i + 1}")

    @classmethod
    def load(cls, path: PathLike, *, deleted: Collection[str] = ()) -> Self:
        """Read a catalog folder.

        Args:
            path: The folder, or "starter" for the built-in catalog.
            deleted: Ids of APIs whose links may dangle, for an import that is about to mend them.
        """
        folder = STARTER_FOLDER if path == STARTER else Path(path)
        apis, apps, operations = storage.read(folder)
        catalog = cls.trusted(apis.records, apps.records, operations=operations)
        catalog._validate(apis.locate, apps.locate, deleted)
        return catalog

    @classmethod
    def trusted(
        cls,
        apis: Sequence[Api],
        apps: Sequence[App],
        links: Sparse | None = None,
        operations: Mapping[str, Operations] = {},
    ) -> Self:
        """A catalog of records that have passed validation before."""
        catalog = cls.__new__(cls)
        catalog.apis, catalog.apps, catalog.operations = apis, apps, operations
        if links is not None:
            catalog.links = links
        return catalog

    def save(self, path: PathLike) -> None:
        """Write the catalog.

        Args:
            path: A new folder, an empty one, or a catalog to replace.
        """
        storage.write(Path(path), self.apis, self.apps, operations=self.operations)

    def __repr__(self) -> str:
        return f"<Catalog of {len(self.apis)} APIs and {len(self.apps)} apps>"

    @cached_property
    def api_index(self) -> dict[str, int]:
        """The position of each API, by id."""
        return {api.id: index for index, api in enumerate(self.apis)}

    @cached_property
    def app_index(self) -> dict[str, int]:
        """The position of each app, by id."""
        return {app.id: index for index, app in enumerate(self.apps)}

    @cached_property
    def links(self) -> Sparse:
        """Apps by APIs, 1 where the app uses the API."""
        rows = [sorted({self.api_index[api] for api in app.apis}) for app in self.apps]
        columns = np.array([api for apis in rows for api in apis], np.int32)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        return sparse.csr_array(
            (np.ones(len(columns), np.float32), columns, starts),
            shape=(len(self.apps), len(self.apis)),
        )

    @cached_property
    def users(self) -> Sparse:
        """APIs by apps: `links`, transposed."""
        return self.links.T.tocsr()

    @cached_property
    def usage(self) -> Indices:
        """How many apps use each API."""
        return np.bincount(self.links.indices, minlength=len(self.apis))

    @cached_property
    def co_use(self) -> Sparse:
        """APIs by APIs: how many apps use both."""
        return co_use(self.links)

    def usage_share(self, apis: Indices) -> Floats:
        """The usage of each of these APIs, smoothed, as a share of the most used one's."""
        usage = 1 + self.usage[apis]
        shares: Floats = usage / usage.max(initial=1)
        return shares

    def tagged(self, text: str) -> Indices:
        """The APIs with the tag that this text is: "video-calls", or "a video call API"."""
        return np.array(self._tags.lookup(text), np.intp)

    @cached_property
    def names(self) -> NameIndex:
        """The APIs by name and alias."""
        return NameIndex([(api.title, *api.aliases) for api in self.apis])

    @cached_property
    def packages(self) -> PackageIndex:
        """The APIs by the packages that call them."""
        return PackageIndex(map(Integration.of, self.apis))

    def find_api(self, name: str) -> int:
        """The position of an API.

        Args:
            name: Its id, name, alias or Backstage reference, or a package that calls it. An exact
                id wins. Otherwise case and spacing are ignored, and then a last word "API".
        """
        if name in self.api_index:
            return self.api_index[name]
        matches = self._apis_called(name) or self._apis_referred_to(name)
        matches = matches or self.packages.named(name)
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = ", ".join(quoted(self.apis[index].id) for index in matches[:8])
            raise ApirecError(f"{quoted(name)} could be any of these APIs: {choices}. Give its id.")
        known = (known for api in self.apis for known in (api.title, *api.aliases))
        raise ApirecError(f"No API is called {quoted(name)}.{did_you_mean(name, known)}")

    def find_app(self, app_id: str) -> int:
        """The position of the app with this id or Backstage reference."""
        if app_id in self.app_index:
            return self.app_index[app_id]
        prefix = _ENTITY_PREFIX.match(app_id)
        if prefix and prefix[0] and (rest := app_id[prefix.end() :].lower()) in self.app_index:
            return self.app_index[rest]
        hint = did_you_mean(app_id, self.app_index)
        raise ApirecError(f"No app has the id {quoted(app_id)}.{hint}")

    def _apis_called(self, name: str) -> list[int]:
        exact = {*self.names.lookup(name), *self._ids.lookup(name)}
        return sorted(exact or {*self.names.find(name), *self._ids.find(name)})

    def _apis_referred_to(self, reference: str) -> list[int]:
        prefix = _ENTITY_PREFIX.match(reference)
        if not prefix or not prefix[0]:
            return []
        rest = reference[prefix.end() :].lower()
        matches = self._apis_called(rest)
        if kind := prefix["kind"]:  # an API and a resource may share a name
            is_resource = kind.lower() == "resource"
            matches = [api for api in matches if self.apis[api].resource == is_resource] or matches
        return [api for api in matches if self.apis[api].id == rest] or matches

    @cached_property
    def _tags(self) -> TagIndex:
        return TagIndex(self.apis)

    @cached_property
    def _ids(self) -> NameIndex:
        return NameIndex([(api.id,) for api in self.apis])

    def _validate(
        self, locate_api: Locator, locate_app: Locator, deleted: Collection[str] = ()
    ) -> None:
        _refuse_duplicates(self.apis, locate_api)
        _refuse_duplicates(self.apps, locate_app)
        for index, app in enumerate(self.apps):
            for field, ids in (("apis", app.apis), ("provides", app.provides)):
                for api in ids:
                    if api not in self.api_index and api not in deleted:
                        raise ApirecError(
                            f"{locate_app(index)}: field {field!r}: no API has the id "
                            f"{quoted(api)}. Add that API or remove the link."
                            f"{did_you_mean(api, self.api_index)}"
                        )


def _refuse_duplicates(records: Sequence[Record], locate: Locator) -> None:
    first: dict[str, int] = {}
    for index, record in enumerate(records):
        if first.setdefault(record.id, index) != index:
            raise ApirecError(
                f"{locate(index)}: field 'id': duplicate id {quoted(record.id)}, first used at "
                f"{locate(first[record.id])}. Merge the two or rename one."
            )
