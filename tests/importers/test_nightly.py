import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apirec import Api, ApirecError, App, Catalog
from apirec.catalog import storage
from apirec.importers import import_sources


@pytest.fixture
def imported(team):
    team.write("specs/geo.json", team.spec("Geo", "geo.test", description="Finds places"))
    team.write("specs/pay.json", team.spec("Pay", "pay.test"))
    team.write("apps.csv", "name,tags,apis\nShop,retail,Geo|Pay\nGym,sport,Pay\n")
    team.run("specs", "apps.csv")
    return team


def test_importing_again_changes_nothing(imported):
    before = imported.saved()
    for sources in (["specs", "apps.csv"], ["specs/geo.json"], ["."], ["out", "apps.csv"]):
        report = imported.run(*sources)
        assert imported.saved() == before
        assert not (report.apis.added or report.apis.changed or report.apps.removed)


def test_changes_and_removals_apply_to_that_source_only(imported):
    imported.write("apps.csv", "name,tags,apis\nShop,retail,Geo\nBar,food,Geo\n")
    difference = imported.run("apps.csv").apps
    assert (difference.added, difference.removed) == (["bar"], ["gym"])
    assert difference.changed == {"shop": ["apis"]}
    Path("specs/pay.json").unlink()
    assert imported.run("apps.csv").apis.removed == []
    assert imported.run("specs").apis.removed == ["pay"]


def test_a_deleted_api_that_is_still_named_becomes_a_placeholder_and_comes_back(imported):
    before = imported.saved()
    shutil.move("specs/pay.json", "pay.json")
    assert [each.source for each in imported.run("specs").placeholders] == ["pay"]
    shutil.move("pay.json", "specs/pay.json")
    imported.run("specs")
    assert imported.saved() == before


@pytest.mark.parametrize("content", ['{"openapi": "3.1.0",\n"info": ', "", '{"error": "denied"}'])
def test_a_broken_file_removes_nothing(imported, content):
    before = imported.saved()
    imported.write("specs/geo.json", content)
    assert [each.source for each in imported.run("specs").broken] == ["specs/geo.json"]
    assert imported.saved() == before
    imported.write("specs/new.json", imported.spec("New"))
    with pytest.raises(ApirecError, match=r"specs/geo\.json"):
        imported.run("specs", strict=True)
    assert imported.saved() == before


def test_hand_edits_survive_changes_to_the_same_record(imported):
    imported.edit("apis.jsonl", "geo", description="Ours", note="ask Kim", attributes={"a": "b"})
    imported.edit("apps.jsonl", "shop", tags=["retail", "vip"], apis=["geo"])
    imported.write(
        "specs/geo.json", imported.spec("Geo", "geo.test", ["Route a trip"], version="2")
    )
    imported.write("apps.csv", "name,tags,apis\nShop,web,Geo|Pay|Mail\n")
    for _ in range(2):
        imported.run("specs", "apps.csv")
        geo, shop = imported.apis["geo"], imported.apps["shop"]
        assert (geo.description, geo.note, geo.operations) == ("Ours", "ask Kim", ("Route a trip",))
        assert geo.attributes == {"version": "2", "a": "b"}
        assert (shop.tags, shop.apis) == (("web", "vip"), ("geo", "mail"))


def test_a_hand_deletion_holds_until_a_bare_id_undoes_it(imported):
    imported.edit("apis.jsonl", "pay")
    imported.edit("apps.jsonl", "gym")
    for _ in range(2):
        imported.run("specs", "apps.csv")
        assert (list(imported.apis), list(imported.apps)) == (["geo"], ["shop"])
        assert imported.apps["shop"].apis == ("geo",)
    imported.edit("apis.jsonl", "pay", id="pay")
    imported.run("specs")
    assert (imported.apis["pay"].name, imported.apps["shop"].apis) == ("Pay", ("geo", "pay"))


def test_hand_work_outlives_its_source(imported):
    imported.edit("apps.jsonl", "mine", name="Mine", apis=["pay"])
    imported.edit("apis.jsonl", "geo", description="Ours")
    for _ in range(2):
        imported.write("specs/geo.json", imported.spec("Geo", "geo.test"))
        imported.run("specs")
    assert imported.run(forget=["specs", "apps.csv"]).apis.kept == ["geo", "pay"]
    imported.run(imported.write("other.json", imported.spec("Other")))
    assert (imported.apis["geo"].description, imported.apis["pay"].name) == ("Ours", "Pay")
    assert {app.id: app.apis for app in imported.apps.values()} == {"mine": ("pay",)}


def test_a_mistyped_hand_link_is_an_error_and_not_dropped(imported):
    imported.edit("apps.jsonl", "shop", apis=["goe"])
    with pytest.raises(ApirecError, match=r"apps.jsonl, line 2.*'goe'"):
        imported.run("specs")


def test_ids_and_links_stay_when_a_namesake_appears_or_a_file_changes(imported):
    imported.write("specs/a.json", imported.spec("Geo", "another.test"))
    imported.run("specs")
    assert imported.apis["geo"].url == "https://geo.test/v1"
    assert imported.apps["shop"].apis == ("geo", "pay")
    Path("specs/geo.json").rename("specs/z.json")
    imported.write("specs/pay.json", imported.spec("Payments", "new.test"))
    report = imported.run("specs")
    assert list(imported.apis) == ["geo", "geo-another", "pay"]
    assert not report.placeholders
    Path("specs/z.json").unlink()
    imported.write("apps.csv", "name,apis\nShop,Payments\n")
    imported.run("specs", "apps.csv")
    assert list(imported.apis) == ["geo-another", "pay"]


def test_edits_follow_a_placeholder_to_the_api_that_replaces_it(team):
    team.run(team.write("apps.csv", "name,apis\nShop,Mail\n"))
    team.edit("apis.jsonl", "mail", tags=["ours"])
    team.edit("apps.jsonl", "mine", apis=["mail"])
    team.run(team.write("apis.csv", "id,name\nm-1,Mail\n"))
    assert [(api.id, api.tags, api.attributes) for api in team.apis.values()] == [
        ("m-1", ("ours",), {})
    ]
    assert [app.apis for app in team.apps.values()] == [("m-1",), ("m-1",)]


def test_only_a_catalog_is_overwritten_and_its_other_files_stay(imported):
    with pytest.raises(ApirecError, match="not a catalog"):
        import_sources(["apps.csv"], "specs")
    imported.write("out/README.md", "ours")
    imported.run("specs")
    assert imported.saved().keys() == {
        "README.md",
        "apis.jsonl",
        "apps.jsonl",
        "operations.jsonl",
        "imported.json",
    }


@pytest.mark.parametrize("exists", [True, False])
def test_a_write_killed_at_any_step_leaves_the_old_catalog_or_the_new(team, exists):
    def version(name):
        return Catalog([Api(id=name)], [App(id=name, apis=[name])])

    seen = []
    for step in range(100):
        folder = f"out{step}"
        if exists:
            version("old").save(folder)
        if not (child := os.fork()):
            steps = iter(range(step, -1, -1))

            def die_in_turn(event, _, steps=steps):
                if event.startswith(("os.", "open", "shutil.")) and not next(steps):
                    os._exit(9)

            sys.addaudithook(die_in_turn)
            version("new").save(folder)
            os._exit(0)
        killed = os.waitpid(child, 0)[1]
        if exists or storage.is_catalog(Path(folder)):
            catalog = Catalog.load(folder)
            assert catalog.apps[0].id == catalog.apis[0].id
            seen.append(catalog.apis[0].id)
        version("next").save(folder)
        assert team.saved(folder).keys() == {"apis.jsonl", "apps.jsonl"}
        if not killed:
            break
    assert seen.count("new") > 2
    assert ("old" in seen) == exists


def test_imports_at_the_same_time_lose_nothing(team):
    files = [team.write(f"{name}.json", team.spec(name)) for name in "abcdef"]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda file: import_sources([file], "out"), files))
    assert [api.id for api in Catalog.load("out").apis] == list("abcdef")


_ROWS = st.lists(
    st.tuples(
        st.sampled_from(["", "", "geo", "1", "x"]),
        st.sampled_from(["Geo", "Geo API", "Pay", "geo"]),
        st.sampled_from(["", "https://a.test", "https://b.test"]),
    ),
    min_size=1,
    max_size=4,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from("ab"), _ROWS), min_size=1, max_size=3))
def test_a_second_run_never_changes_a_byte(team, tmp_path_factory, nights):
    with chdir(tmp_path_factory.mktemp("nights")):
        team.write("s/apps.csv", "name,apis\nShop,Geo|Pay\nShop,x\n")
        team.write("s/w.json", team.workflow("Shop", "geo"))
        for name, rows in nights:
            team.write(f"s/{name}.csv", "\n".join(["id,api,url", *map(",".join, rows)]))
            team.run("s")
            before = team.saved()
            team.run("s")
            assert team.saved() == before


def test_an_alias_added_by_hand_resolves_a_placeholder(imported):
    imported.run(imported.write("apps.csv", "name,apis\nShop,Maps\n"))
    imported.edit("apis.jsonl", "geo", aliases=["Maps"])
    assert imported.run("apps.csv").apis.removed == ["maps"]
    assert imported.apps["shop"].apis == ("geo",)


def test_losing_a_link_to_a_deleted_api_is_no_hand_edit(imported):
    imported.edit("apis.jsonl", "pay")
    imported.run("specs")
    assert imported.run(imported.write("apps.csv", "name,apis\nShop,Geo\n")).apps.removed == ["gym"]


def test_a_link_to_the_latest_export_is_one_source(team):
    for night, names in enumerate((["Geo", "Pay"], ["Geo"])):
        for name in names:
            team.write(f"export{night}/{name}.json", team.spec(name))
        team.write(
            f"export{night}/i.yaml", team.entity("API", "g", definition={"$text": "Geo.json"})
        )
        Path("latest").unlink(missing_ok=True)
        Path("latest").symlink_to(f"export{night}")
        team.run("latest")
    assert [api.sources for api in team.apis.values()] == [("latest/Geo.json", "latest/i.yaml")]


def test_an_emptied_part_of_a_spec_removes_nothing(team):
    team.write("s/geo.json", team.spec("Geo") | {"paths": {"/a": {"$ref": "a.json"}}})
    team.write("s/pay.json", team.spec("Pay"))
    team.write("s/a.json", {"get": {"summary": "Find a place"}})
    team.run("s")
    team.write("s/a.json", "")
    assert "a.json: the file is empty" in team.run("s").broken[0].message
    assert team.apis["geo"].operations == ("Find a place",)


@pytest.mark.parametrize("sources", [["s"], ["s/apis.csv", "s/staff.csv"]])
def test_skipping_a_table_takes_its_records_out(team, sources):
    team.write("s/apis.csv", "name\nGeo\n")
    team.write("s/staff.csv", "name,description,url\nAnn,Developer,https://ann.test\n")
    team.run(*sources)
    assert team.run(*sources, kinds={"staff.csv": "skip"}, strict=True).apis.removed == ["ann"]


@pytest.mark.parametrize("file", ["apps.jsonl", "apis.jsonl"])
def test_the_records_of_a_deleted_catalog_file_return(imported, file):
    before = imported.saved()
    Path("out", file).unlink()
    imported.run("specs", "apps.csv")
    assert imported.saved() == before


@pytest.mark.parametrize("header", ["id", "#", "No."])
def test_a_hand_edit_follows_its_api_when_rows_are_numbered_again(team, header):
    team.run(team.write("apis.csv", f"{header},name\n1,Fax\n2,Mail\n3,Chat\n"))
    ids = {api.name: api.id for api in team.apis.values()}
    team.edit("apis.jsonl", ids["Fax"], deprecated=True)
    team.run(team.write("apis.csv", f"{header},name\n1,Atlas\n2,Chat\n3,Fax\n"))
    assert [api.name for api in team.apis.values() if api.deprecated] == ["Fax"]
    now = {api.name: api.id for api in team.apis.values()}
    assert (now["Fax"], now["Chat"]) == (ids["Fax"], ids["Chat"])
    assert now["Atlas"] not in ids.values()


def test_a_file_that_comes_to_hold_another_api_does_not_pass_on_its_id(team):
    team.run(team.write("openapi.json", team.spec("Fax", "fax.test", ["Send a fax"])))
    team.edit("apis.jsonl", "fax", tags=["ours"])
    team.run(team.write("openapi.json", team.spec("Chat", "chat.test", ["Post a message"])))
    assert {api.id: api.tags for api in team.apis.values()} == {"chat": (), "fax": ("ours",)}


def test_a_failed_write_names_its_path_and_loses_nothing(imported, cli):
    import resource

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    before = imported.saved()
    imported.write("specs/mail.json", imported.spec("Mail"))
    done = cli("import", "specs", "-o", "out", status=2, preexec_fn=small_files)
    assert "out" in done.stderr and "too large" in done.stderr
    assert imported.saved() == before


def test_a_placeholders_id_goes_to_the_row_that_gives_it(team):
    team.run(team.write("apps.csv", "name,apis\nShop,Geo\n"))
    team.run(team.write("apis.csv", "id,name,url\n1,Geo,https://a.test\ngeo,Geo,https://b.test\n"))
    assert team.apis["geo"].url == "https://b.test"
