"""Which of a catalog's sources a given one is."""

import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pytest

from apirec import ApirecError
from apirec.importers import import_sources


def names(*rows):
    return "\n".join(["api", *rows, ""])


def checkout(folder, origin):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", origin], check=True)


def test_two_teams_files_of_one_name_both_stay_however_much_they_share(team):
    shared = [f"Shared {n}" for n in "abcdefgh"]
    team.run(team.write("north/apis.csv", names(*shared, "Ferry")))
    (note,) = team.run(team.write("south/apis.csv", names(*shared, "Tram"))).left_out
    assert "--forget apis.csv" in note.message
    assert team.apis["ferry"].sources == ("apis.csv",)
    assert team.apis["tram"].sources == ("south/apis.csv",)
    assert team.run(team.write("north/apis.csv", names(*shared))).apis.removed == ["ferry"]


def test_two_specs_of_one_file_name_keep_their_own_ids(team):
    team.run(team.write("north/openapi.json", team.spec("Ferry", "city.test")))
    team.run(team.write("south/openapi.json", team.spec("Tram", "city.test")))
    assert {api.id: api.name for api in team.apis.values()} == {"ferry": "Ferry", "tram": "Tram"}


def test_doubt_stops_the_import_and_says_how_to_settle_it(team):
    team.run(team.write("north/apis.csv", names("Ferry", "Bus")))
    team.edit("apis.jsonl", "bus", tags=["ours"])
    shutil.rmtree("north")
    team.write("south/apis.csv", names("Tram", "Bus"))
    before = team.saved()
    with pytest.raises(ApirecError, match=r"--forget apis\.csv.*NEW-NAME="):
        team.run("south/apis.csv")
    assert team.saved() == before

    shutil.copytree("out", "copy")
    assert import_sources(["south=south/apis.csv"], "copy").apis.removed == []
    assert team.run("south/apis.csv", forget=["apis.csv"]).apis.removed == ["ferry"]
    assert team.apis["bus"].tags == ("ours",)


def test_a_source_that_moved_and_lost_nothing_needs_no_word(team):
    team.run(team.write("old/apis.csv", names("Ferry")))
    shutil.move("old", "new")
    team.run(team.write("new/apis.csv", names("Ferry", "Tram")))
    assert [api.sources for api in team.apis.values()] == [("apis.csv",), ("apis.csv",)]


def test_a_fresh_checkout_that_holds_the_catalog_removes_what_left(team, monkeypatch):
    with chdir(Path(team.write("job-1/specs/a.json", team.spec("Ferry"))).parents[1]):
        team.write("specs/b.json", team.spec("Tram"))
        team.run("specs")
        assert str(Path.cwd()).encode() not in team.saved()["imported.json"]
    shutil.copytree("job-1", "far/job-2")
    monkeypatch.setenv("APIREC_CACHE", str(Path("empty").resolve()))
    with chdir("far/job-2"):
        team.run("specs")
        assert team.saved() == team.saved("../../job-1/out")
        Path("specs/a.json").unlink()
        assert team.run("specs").apis.removed == ["ferry"]


def test_a_repository_is_known_by_its_origin_wherever_it_is_checked_out(team):
    checkout("job-1", "https://job:hunter2@git.test/city/transit.git")
    team.run(team.write("job-1/apis.csv", names("Ferry", "Tram")))
    assert b"hunter2" not in team.saved()["imported.json"]
    checkout("job-2", "git@git.test:city/transit")
    assert team.run(team.write("job-2/apis.csv", names("Tram"))).apis.removed == ["ferry"]

    shutil.rmtree("job-2")
    checkout("job-2", "git@git.test:city/parks")
    assert team.run(team.write("job-2/apis.csv", names("Pond"))).apis.removed == []


def test_a_named_source_is_one_source_under_any_path(team):
    team.run(f"transit={team.write('monday.csv', names('Ferry', 'Tram'))}")
    report = team.run(f"transit={team.write('tuesday.csv', names('Tram'))}")
    assert (report.apis.removed, team.apis["tram"].sources) == (["ferry"], ("transit",))
    with pytest.raises(ApirecError, match="count as one source"):
        team.run("transit=monday.csv", "transit=tuesday.csv")


def test_a_source_that_no_longer_exists_is_pointed_out(team):
    team.run(team.write("monday.csv", names("Ferry")))
    Path("monday.csv").unlink()
    (note,) = team.run(team.write("tuesday.csv", names("Tram"))).left_out
    assert "--forget monday.csv" in note.message
    assert list(team.apis) == ["ferry", "tram"]


def test_a_folder_is_known_when_most_of_it_is_broken(team):
    for name in ("ferry", "tram"):
        team.write(f"specs/{name}.json", team.spec(name))
    team.run("specs")
    for name in ("ferry", "tram"):
        team.write(f"specs/{name}.json", "{")
    team.write("specs/bus.json", team.spec("bus"))
    assert len(team.run("specs").broken) == 2
    assert list(team.apis) == ["bus", "ferry", "tram"]
