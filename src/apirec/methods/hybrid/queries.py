"""Training queries: requests with known answers, made from the catalog's apps.

Each is answered from a history that lacks its app's whole fold. Leaving out only the app itself
would leak the answer: its APIs' counts would be exactly one short.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xxhash

from apirec.arrays import Floats, Indices, row
from apirec.catalog import App, Catalog
from apirec.methods.base import Request
from apirec.methods.hybrid.documents import describes_one_api
from apirec.text.names import mask_names
from apirec.text.words import same_text_key

FOLDS = 5
_RECENCY = 2.0
_NAMING_SHARE = 0.1


@dataclass(frozen=True)
class TrainingQuery:
    request: Request
    expected: tuple[int, ...]
    augments: int | None = None
    """The app whose text this is a shortened or masked form of."""


def app_weights(catalog: Catalog) -> Floats:
    """Up to 1 for the newest app, and 0 for one that is no history. No date counts as oldest."""
    days = np.array([app.created.toordinal() if app.created else 0 for app in catalog.apps])
    newness = np.sort(days).searchsorted(days, "right") / len(days)
    counted = [bool(app.apis) and not describes_one_api(app) for app in catalog.apps]
    weights: Floats = (np.exp(_RECENCY * (newness - 1)) * counted).astype(np.float32)
    return weights


def training_queries(
    catalog: Catalog, limit: int, seed: int
) -> tuple[Indices, list[list[TrainingQuery]]]:
    """Each app's fold, and the queries of each fold, from at most `limit` apps.

    Examples give none: what real requests are like cannot be learned from them.
    All choices follow from a hash of the app's text. So equal descriptions share a fold, and a
    few new apps change few queries, whose texts are then all that retraining must encode.
    """
    keys = [same_text_key(app.description or app.name) or app.id for app in catalog.apps]
    hashes = np.array([xxhash.xxh32_intdigest(key.encode(), seed) for key in keys], np.int64)
    folds, weights = hashes % FOLDS, app_weights(catalog)
    # A history costs as much as a thousand queries, so a large catalog uses fewer folds.
    real = (weights > 0) & np.array([not app.example for app in catalog.apps], bool)
    needed = max(round(limit * FOLDS / max(int(real.sum()), 1)), 1)
    pool = np.flatnonzero(real & (folds < needed))
    priority = np.log((hashes[pool] + 1) / 2**32) / weights[pool] ** 2
    made: list[list[TrainingQuery]] = [[] for _ in range(FOLDS)]
    for app in pool[np.argsort(-priority, kind="stable")[:limit]].tolist():
        made[folds[app]] += queries_of(catalog, app, random.Random(int(hashes[app])))
    return folds, made


def queries_of(catalog: Catalog, position: int, rng: random.Random) -> Iterator[TrainingQuery]:
    """An app's text, whole and short, one of them masked; and some of its APIs, less the rest."""
    app, apis = catalog.apps[position], row(catalog.links, position).tolist()
    if app.description or len(app.name.split()) >= 3:
        plain, masked = rng.sample([app.text, _short_form(app, rng)], 2)
        names = [n for api in apis for n in (catalog.apis[api].title, *catalog.apis[api].aliases)]
        for text in filter(None, [plain, mask_names(masked, names)]):
            yield TrainingQuery(Request(text), tuple(apis), None if text == app.text else position)
    if len(apis) > 1:
        for text in (app.text, "") if app.text else ("",) * 4:
            rng.shuffle(apis)
            hidden = 1 + sum(rng.random() < 0.15 for _ in apis[2:])
            yield TrainingQuery(Request(text, tuple(sorted(apis[hidden:]))), tuple(apis[:hidden]))
    # People name APIs in a request even where no app's description does.
    if rng.random() < _NAMING_SHARE and app.text and not catalog.names.mentions(app.text):
        text = f"{_short_form(app, rng)} with {catalog.apis[rng.choice(apis)].title}"
        yield TrainingQuery(Request(text), tuple(apis), position)


def _short_form(app: App, rng: random.Random) -> str:
    """The app in a few words, as people type: its title, or the opening of a long description."""
    if len(app.name.split()) >= 3:
        return app.name
    words = app.description.split()
    return " ".join(words[: rng.randint(6, 14)]) if len(words) > 30 else app.text
