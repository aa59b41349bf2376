"""Several methods on the same splits: what `apirec evaluate` measures."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from apirec.catalog import Catalog
from apirec.errors import ApirecError
from apirec.evaluation.metrics import METRICS, Difference, Scores, paired
from apirec.evaluation.scoring import DEPTH, Run, run_method
from apirec.evaluation.splits import Split
from apirec.methods import find_method
from apirec.progress import log

BASELINE = "popular"

_FEW_QUERIES = 50


@dataclass(frozen=True)
class Task:
    """Every method's result on one set of queries."""

    split: Split
    name: str
    runs: Sequence[Run]
    k: int

    @property
    def title(self) -> str:
        return f"{self.split.name}/{self.name}"

    @property
    def how(self) -> str:
        """How its queries were made."""
        return self.split.how_by_task.get(self.name, self.split.how)

    @property
    def size(self) -> int:
        return len(self.split.tasks[self.name])

    @property
    def scores(self) -> dict[str, Scores]:
        """For each method that can answer."""
        return {run.method: run.scores[self.name] for run in self.runs if self.name in run.scores}

    @property
    def unable(self) -> dict[str, str]:
        """For each method that cannot answer, the reason."""
        return {
            run.method: "failed" if run.failure else f"cannot answer: it needs {_needs(run.method)}"
            for run in self.runs
            if self.name not in run.scores
        }

    @property
    def leader(self) -> str:
        return max(self.scores, key=lambda method: self.scores[method].mean("recall", self.k))

    @property
    def warnings(self) -> list[str]:
        found = [
            f"{method} needs {_needs(method)}, so {scores.unanswered:,} of the {self.size:,} "
            "queries count as its misses."
            for method, scores in self.scores.items()
            if scores.unanswered
        ]
        if self.size < _FEW_QUERIES:
            found.append("With so few queries, figures and intervals are rough.")
        return found

    def difference(self, method: str, other: str, metric: str = "recall") -> Difference:
        return paired(*(self.scores[name].per_query(metric, self.k) for name in (method, other)))

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.title,
            "split": self.how,
            "queries": self.size,
            "warnings": self.warnings,
            "methods": {run.method: self._result(run) for run in self.runs},
        }

    def _result(self, run: Run) -> dict[str, object]:
        if run.method in self.unable:
            return {"answers": False, "reason": self.unable[run.method]}
        scores = self.scores[run.method]
        return {
            "answers": True,
            "unanswered": scores.unanswered,
            **{name: value and asdict(value) for name, value in scores.summary(self.k).items()},
            "against": {
                other: {name: asdict(self.difference(run.method, other, name)) for name in METRICS}
                for other in self.scores
                if other != run.method
            },
        }


@dataclass(frozen=True)
class Comparison:
    catalog: Catalog
    settings: Mapping[str, Mapping[str, object]]
    """Every setting of every method, defaults included."""
    seed: int
    k: int
    tasks: Sequence[Task]

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(text for task in self.tasks for text in task.split.warnings))

    @property
    def failures(self) -> list[str]:
        failed = (run for task in self.tasks for run in task.runs if run.failure)
        return list(dict.fromkeys(f"{run.method} failed: {run.failure}" for run in failed))

    def to_json(self) -> dict[str, object]:
        return {
            "catalog": {"apis": len(self.catalog.apis), "apps": len(self.catalog.apps)},
            "k": self.k,
            "seed": self.seed,
            "settings": self.settings,
            "warnings": self.warnings,
            "failures": self.failures,
            "tasks": [task.to_json() for task in self.tasks],
        }


def compare(
    catalog: Catalog,
    splits: Sequence[Split],
    methods: Mapping[str, Mapping[str, object]],
    seed: int = 0,
    k: int = 5,
) -> Comparison:
    """Train and test each method, given with its settings, on each split, beside popularity."""
    methods = {BASELINE: {}, **methods}
    settings = {
        method: find_method(method).settings_type.parse(given, method).model_dump(mode="json")
        for method, given in methods.items()
    }
    tasks = []
    for split in splits:
        runs = []
        for method, given in methods.items():
            log.info(f"Evaluating {method} on {split.name}.")
            try:
                runs.append(run_method(split, method, given, seed, max(k, DEPTH)))
            except ApirecError as error:  # the other methods' work is worth keeping
                if method == BASELINE:
                    raise
                runs.append(Run(method, {}, failure=str(error)))
        tasks += [Task(split, name, runs, k) for name in split.tasks]
    return Comparison(catalog, settings, seed, k, tasks)


def _needs(method: str) -> str:
    return "a description" if "text" in find_method(method).shapes else "the APIs in use"
