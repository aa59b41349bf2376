"""Dividing a catalog into what a method trains on and the queries that test it.

Every choice follows a seeded hash of the records, so their order in the files plays no part.
"""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median_low

import xxhash

from apirec.catalog import App, Catalog
from apirec.errors import ApirecError
from apirec.progress import log
from apirec.query import MAX_NAMES, MAX_TEXT_LENGTH, LabelledQuery
from apirec.text.names import mask_names
from apirec.text.words import same_text_key

TEST_SEED = 0
"""`apirec evaluate` splits with this whatever its --seed, so tuning knows what to stay off."""
TEST_SHARE = 0.2
MAX_QUERIES = 2_000
MIN_QUERIES = 5

_NO_TEXT = "#"  # starts the key of an app with no words, which is a group of its own


@dataclass(frozen=True)
class Split:
    """A catalog to train on, and named sets of queries, called tasks, to test with."""

    name: str
    train: Catalog
    tasks: Mapping[str, Sequence[LabelledQuery]]
    how: str = ""
    """How it was made, in words for a report."""
    warnings: Sequence[str] = ()
    how_by_task: Mapping[str, str] = field(default_factory=dict)
    """In place of `how`, where the tasks were made apart."""


def describe_split(
    catalog: Catalog,
    seed: int = TEST_SEED,
    share: float = TEST_SHARE,
    limit: int | None = MAX_QUERIES,
) -> Split:
    """Apps held out. The task `text` asks with their text, and `masked` without APIs' names."""
    train, held, by_time = hold_out_apps(catalog, seed, share)
    asked = sample(held, limit, seed)
    chosen = "the newest by date" if by_time else "chosen at random"
    if by_time and (undated := sum(app.created is None for app in catalog.apps)):
        chosen += f"; the {undated:,} with no date stay in training"
    how = f"{len(held):,} of {len(catalog.apps):,} apps held out ({chosen})."
    tasks = {shape: new_app_queries(catalog, asked, shape) for shape in ("text", "masked")}
    return Split(
        "describe", train, tasks, how + sampled(len(asked), len(held), "apps"), _warnings(asked)
    )


def complete_split(
    catalog: Catalog,
    seed: int = TEST_SEED,
    share: float = TEST_SHARE,
    limit: int | None = MAX_QUERIES,
) -> Split:
    """Links held out. The task `app` asks for them, given the app's text and its other APIs."""
    train, hidden = hold_out_links(catalog, seed, share)
    held = [app for app in catalog.apps if app.id in hidden]
    asked = sample(held, limit, seed)
    how = (
        f"{sum(map(len, hidden.values())):,} of {catalog.links.nnz:,} links held out at random "
        f"from {len(held):,} apps, each of which keeps at least one."
    )
    queries = [LabelledQuery.parse({"app": app.id, "expect": hidden[app.id]}) for app in asked]
    return Split(
        "complete",
        train,
        {"app": queries},
        how + sampled(len(asked), len(held), "apps"),
        _warnings(asked),
    )


SPLITS = {"describe": describe_split, "complete": complete_split}
_NEEDS = {"describe": "differing descriptions and an API", "complete": "two or more APIs"}


def make_splits(catalog: Catalog, names: Iterable[str], seed: int, limit: int) -> list[Split]:
    """The named splits, less any task that has too few queries to measure with."""
    splits, lacking = [], []
    for name in dict.fromkeys(names):
        split = SPLITS[name](catalog, seed, limit=limit)
        if tasks := {task: qs for task, qs in split.tasks.items() if len(qs) >= MIN_QUERIES}:
            splits.append(replace(split, tasks=tasks))
        else:
            lacking.append(f"{name} needs more apps with {_NEEDS[name]}")
    problem = f"Fewer than {MIN_QUERIES} queries can be held out: {'; '.join(lacking)}."
    if not splits:
        raise ApirecError(
            f"{problem} Add apps to the catalog (about 25 to evaluate, 35 to tune), or label "
            "some queries and run apirec evaluate --queries FILE."
        )
    if lacking:
        log.warning(problem)
    return splits


def without_test_data(catalog: Catalog) -> Catalog:
    """What every split of `apirec evaluate` trains on: the only part that tuning may see."""
    held = {app.id for app in hold_out_apps(catalog)[1]}
    apps = hold_out_links(catalog)[0].apps
    return Catalog.trusted(catalog.apis, [app for app in apps if app.id not in held])


def hold_out_apps(
    catalog: Catalog, seed: int = TEST_SEED, share: float = TEST_SHARE
) -> tuple[Catalog, list[App], bool]:
    """The catalog less a share of its described apps, those apps, and whether they are the newest.

    Apps with equal descriptions stay on one side.
    """
    groups = _twins(catalog.apps)
    askable = {
        key: [app for app in apps if _findable(catalog, app)]
        for key, apps in groups.items()
        if not key.startswith(_NO_TEXT)
    }
    order = sorted((key for key in askable if askable[key]), key=lambda key: _draw(seed, key))
    wanted = round(share * sum(map(len, askable.values())))

    def first(keys: Iterable[str]) -> list[str]:
        taken, room = [], wanted
        for key in keys:
            if len(askable[key]) <= room:
                taken.append(key)
                room -= len(askable[key])
        return taken

    # Twins are as old as the first of them, and an app with no date counts as old.
    dates = {key: min(app.created or datetime.date.min for app in groups[key]) for key in order}
    dated = [key for key in order if dates[key] > datetime.date.min]
    newest = first(sorted(dated, key=dates.__getitem__, reverse=True))
    # A few dates, or one date for most apps (the day of an import), give no order in time.
    by_time = (
        bool(newest)
        and 2 * len(dated) >= len(order)
        and dates[newest[-1]] > median_low(dates.values())
    )
    chosen = newest if by_time else first(order)
    gone = {app.id for key in chosen for app in groups[key]}
    train = Catalog.trusted(catalog.apis, [app for app in catalog.apps if app.id not in gone])
    return train, [app for key in chosen for app in askable[key]], by_time


def hold_out_links(
    catalog: Catalog, seed: int = TEST_SEED, share: float = TEST_SHARE
) -> tuple[Catalog, dict[str, list[str]]]:
    """The catalog less a share of the links of apps with several, and each app's hidden APIs.

    Each app keeps a link. Apps with equal descriptions lose an API together, or a copy would
    give the answer away.
    """
    left = {app.id: len(set(app.apis)) for app in catalog.apps}
    holders: dict[tuple[str, str], list[str]] = defaultdict(list)
    for key, apps in _twins(catalog.apps).items():
        for app in apps:
            for api in _findable(catalog, app):
                holders[key, api].append(app.id)
    room = round(share * sum(left[app] > 1 for apps in holders.values() for app in apps))
    hidden: dict[str, list[str]] = defaultdict(list)
    for key, api in sorted(holders, key=lambda link: _draw(seed, *link)):
        owners = holders[key, api]
        if len(owners) <= room and all(left[owner] > 1 for owner in owners):
            room -= len(owners)
            for owner in owners:
                left[owner] -= 1
                hidden[owner].append(api)
    kept = [_without(app, hidden[app.id]) if app.id in hidden else app for app in catalog.apps]
    return Catalog.trusted(catalog.apis, kept), dict(hidden)


def new_app_queries(catalog: Catalog, apps: Iterable[App], shape: str) -> list[LabelledQuery]:
    """Queries for apps that the model never saw, of the shape text, masked, uses or text+uses.

    The shapes with uses hide one API and give the rest. An app with nothing to give is left out.
    """
    queries = []
    for app in apps:
        text, uses, expect = app.text[:MAX_TEXT_LENGTH], [], _findable(catalog, app)
        if shape == "masked":
            apis = [catalog.apis[catalog.api_index[api]] for api in expect]
            text = mask_names(text, [name for api in apis for name in (api.title, *api.aliases)])
        if "uses" in shape:
            expect = [min(expect, key=lambda api: _draw(0, app.id, api))]
            uses = sorted(set(app.apis) - set(expect))
        if uses if "uses" in shape else same_text_key(text):
            text = "" if shape == "uses" else text
            own = list(app.provides[:MAX_NAMES])
            fields = {"text": text, "uses": uses, "exclude": own, "expect": expect}
            queries.append(LabelledQuery.parse(fields))
    return queries


def sample(apps: Iterable[App], limit: int | None, seed: int = 0) -> list[App]:
    """At most `limit` of the apps. A smaller sample is part of a larger one."""
    return sorted(apps, key=lambda app: _draw(seed, "sample", app.id))[:limit]


def sampled(asked: int, available: int, things: str) -> str:
    """A sentence that states the sample, with a leading space, or nothing if all are asked."""
    return f" A seeded sample of {asked:,} of those {things} is asked." if asked < available else ""


def _draw(seed: int, *key: str) -> int:
    return xxhash.xxh3_64_intdigest("\0".join(key).encode(errors="replace"), seed)


def _twins(apps: Iterable[App]) -> dict[str, list[App]]:
    groups = defaultdict(list)
    for app in sorted(apps, key=lambda app: app.id):
        key = same_text_key(app.description) or same_text_key(app.name) or _NO_TEXT + app.id
        groups[key].append(app)
    return groups


def _findable(catalog: Catalog, app: App) -> list[str]:
    """The app's APIs that an answer may hold; none if they are too many for one query."""
    used = set(app.apis)
    if len(used) > MAX_NAMES:
        return []
    apis = (catalog.apis[catalog.api_index[api]] for api in sorted(used.difference(app.provides)))
    return [api.id for api in apis if not (api.deprecated or api.resource)]


def _without(app: App, apis: Sequence[str]) -> App:
    return app.model_copy(update={"apis": tuple(api for api in app.apis if api not in apis)})


def _warnings(asked: Sequence[App]) -> list[str]:
    if not any(app.example for app in asked):
        return []
    return [
        "Some or all of the tested apps are model-written examples, not apps that anyone built, "
        "so these figures do not measure accuracy on real requests."
    ]
