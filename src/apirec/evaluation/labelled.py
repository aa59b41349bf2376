"""A user's own labelled queries, as a split that trains on the whole catalog."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from apirec.catalog import Catalog
from apirec.errors import ApirecError
from apirec.evaluation.splits import TEST_SEED, Split, sampled
from apirec.files import read_lines
from apirec.query import LabelledQuery
from apirec.recommender import Recommender
from apirec.text.words import same_text_key


def labelled_split(catalog: Catalog, files: Sequence[Path], limit: int | None = None) -> Split:
    """One task per file, named after it. Every line is checked before anything is trained."""
    resolver = Recommender.train(catalog, "popular")
    known = {same_text_key(text) for app in catalog.apps for text in (app.text, app.description)}
    known.discard("")
    tasks: dict[str, list[LabelledQuery]] = {}
    warnings, how = [], {}
    for file in files:
        lines = list(_read(file, resolver))
        if not lines:
            raise ApirecError(f"{file} has no queries.")
        if barred := [number for number, _, reachable in lines if not reachable]:
            warnings.append(
                f"{file.name}, {_lines(barred)}: an expected API is in use, excluded, filtered out "
                "or deprecated, so no method can return it. It counts as a miss."
            )
        if seen := [number for number, query, _ in lines if same_text_key(query.text) in known]:
            warnings.append(
                f"{file.name}, {_lines(seen)}: the text is that of an app in the catalog, which "
                "flatters the methods that learn from apps."
            )
        total = len(lines)
        if limit is not None and len(lines) > limit:
            lines = sorted(random.Random(TEST_SEED).sample(lines, limit))
        name = file.stem
        while name in tasks:
            name += f"-{len(tasks) + 1}"
        tasks[name] = [query for _, query, _ in lines]
        noun = "query" if total == 1 else "queries"
        how[name] = f"Trained on the whole catalog, and tested on {total:,} labelled {noun}."
        how[name] += sampled(len(lines), total, "queries")
    return Split("queries", catalog, tasks, warnings=warnings, how_by_task=how)


def _read(file: Path, resolver: Recommender) -> Iterator[tuple[int, LabelledQuery, bool]]:
    """Each query, with its line number and whether an answer may hold all that it expects."""
    for number, line in read_lines(file):
        try:
            query = LabelledQuery.parse(line)
            if not query.expect:
                raise ApirecError("field 'expect' must list the APIs that a right answer holds.")
            expected = [resolver.catalog.find_api(name) for name in query.expect]
            allowed = resolver.engine.resolve(query).allowed
        except ApirecError as error:
            raise ApirecError(f"{file}, line {number}: {error}") from error
        yield number, query, bool(allowed[expected].all())


def _lines(numbers: Sequence[int]) -> str:
    return f"line {numbers[0]}" + (f" and {len(numbers) - 1:,} more" if numbers[1:] else "")
