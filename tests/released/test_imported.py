"""A catalog and `imported.json` of format 1, with a hand edit, a deletion and an added record."""

import shutil
from pathlib import Path

import pytest

from apirec import ApirecError, Catalog
from apirec.importers import TableOptions, import_sources

SOURCES = ["apis.csv", "apps.csv", "specs"]


@pytest.fixture
def before(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("format-1") / "imported", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "sources")
    return Catalog.load("../catalog")


def test_its_sources_import_again_whole(before):
    report = import_sources(SOURCES, "../catalog")
    after = Catalog.load("../catalog")
    assert not (report.apis.added or report.apis.removed)
    assert report.apis.withheld == ["3"]
    assert list(after.apps) == list(before.apps)
    for old, new in zip(before.apis, after.apis, strict=True):
        # The spec is silent on auth, which format 1 stored as `none`.
        attributes = {key: value for key, value in old.attributes.items() if key != "auth"}
        assert (new.attributes, new.operations) == (attributes, old.operations)
        assert (new.id, new.name, new.description) == (old.id, old.name, old.description)
        assert (new.deprecated, new.sources, new.url) == (old.deprecated, old.sources, old.url)


def test_another_source_leaves_it_as_it_is(before):
    Path("more.csv").write_text("api\nFerry\n")
    report = import_sources(["more.csv"], "../catalog")
    assert (report.apis.added, report.apis.changed, report.apis.removed) == (["ferry"], {}, [])
    assert list(Catalog.load("../catalog").apps) == list(before.apps)


def test_a_source_that_lost_a_record_is_confirmed_once_and_keeps_edits_and_columns(before):
    Path("apis.csv").write_text("id,name,description,Calls\n1,Atlas,Finds places by address,41\n")
    with pytest.raises(ApirecError, match=r"--forget apis\.csv once"):
        import_sources(SOURCES, "../catalog")
    import_sources(SOURCES, "../catalog", forget=["apis.csv"])
    (atlas,) = (api for api in Catalog.load("../catalog").apis if api.name == "Atlas")
    assert (atlas.id, atlas.deprecated, atlas.attributes) == ("2", True, {"calls": "41"})


def test_a_column_that_it_holds_can_be_dropped(before):
    import_sources(SOURCES, "../catalog", TableOptions(dropped=["Notes"]))
    assert not any(b"month end" in path.read_bytes() for path in Path("../catalog").iterdir())
