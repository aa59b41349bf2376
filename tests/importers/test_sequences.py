"""Random sequences of import, edit, move, delete and empty cache, against a plain model."""

import itertools
import random
import shutil
from pathlib import Path

import pytest

from apirec import ApirecError

COMMON = ["Stripe", "Twilio", "Mapbox"]


class Source:
    """One team's table or folder of specs. Every team gives it the same file name."""

    def __init__(self, team, rng, number):
        self.team, self.rng = team, rng
        self.is_table, self.is_numbered = rng.random() < 0.6, rng.random() < 0.5
        self.name = f"team{number}" if rng.random() < 0.3 else ""
        self.path = Path(f"team-{number}", "apis.csv" if self.is_table else "specs")
        self.apis = {*rng.sample(COMMON, 2), f"Own {number}"}
        self.imported = set()
        self.write()

    def write(self):
        listed = self.rng.sample(sorted(self.apis), len(self.apis))
        if self.is_table:
            rows = [f"{n}," * self.is_numbered + f"{a},About {a}" for n, a in enumerate(listed, 1)]
            header = "id," * self.is_numbered + "api,description"
            self.team.write(self.path, "\n".join([header, *rows]))
            return
        shutil.rmtree(self.path, ignore_errors=True)
        for number, api in enumerate(listed):
            spec = self.team.spec(api, f"{api.replace(' ', '-')}.test", [f"Call {api}"])
            self.team.write(self.path / f"{number}.json", spec)

    @property
    def argument(self):
        return f"{self.name}={self.path}" if self.name else str(self.path)


@pytest.mark.parametrize("seed", range(25))
def test_nothing_is_lost_and_a_repeat_changes_nothing(team, monkeypatch, seed):
    rng, numbers = random.Random(seed), itertools.count()
    sources = [Source(team, rng, next(numbers)) for _ in range(3)]
    left_behind, ids, edits, deleted = set(), {}, {}, set()
    team.apis = {}

    def run(source):
        before = team.saved() if team.apis else None
        try:
            team.run(source.argument)
        except ApirecError as error:
            assert "Cannot tell whether" in str(error)
            assert team.saved() == before
            source.name = f"name{next(numbers)}"
            left_behind.update(source.imported)
            team.run(source.argument)
        source.imported = set(source.apis)

    for _ in range(30):
        source = rng.choice(sources)
        own = sorted(api.id for api in team.apis.values() if api.name not in COMMON)
        match rng.choice(["import"] * 4 + ["add", "delete", "edit", "erase", "move", "cache"]):
            case "add":
                source.apis.add(f"Own {next(numbers)}")
                source.write()
            case "delete" if len(source.apis) > 1:
                source.apis.remove(rng.choice(sorted(source.apis)))
                source.write()
            case "edit" if own:
                api = team.apis[rng.choice(own)]
                edits[api.id] = (api.name, f"note {next(numbers)}")
                team.edit("apis.jsonl", api.id, note=edits[api.id][1])
            case "erase" if own[1:]:
                api = team.apis.pop(rng.choice(own))
                deleted.add(api.name)
                edits.pop(api.id, None)
                team.edit("apis.jsonl", api.id)
            case "move":
                folder = source.path.parent.rename(f"team-{next(numbers)}")
                source.path = folder / source.path.name
                if not source.name:  # it may count as a new source from here on
                    left_behind.update(source.imported)
            case "cache":
                monkeypatch.setenv("APIREC_CACHE", str(Path(f"cache-{next(numbers)}").resolve()))
            case "import":
                run(source)
                held = {api.name for api in team.apis.values()}
                wanted = {api for each in sources for api in each.imported} - deleted
                assert wanted <= held <= wanted | left_behind | {e[0] for e in edits.values()}
                for id_, edit in edits.items():
                    assert (team.apis[id_].name, team.apis[id_].note) == edit
                for api in team.apis.values():
                    assert api.id in edits or api.model_extra.keys() <= {"hosts"}
                    if api.name not in COMMON and not api.id.isdigit():
                        assert ids.setdefault(api.id, api.name) == api.name
                before = team.saved()
                team.run(source.argument)
                assert team.saved() == before
