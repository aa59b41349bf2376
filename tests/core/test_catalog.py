import datetime
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apirec import Api, ApirecError, App, Catalog, files

LONG = "x" * 5000


def write(folder, apis, apps=None):
    (folder / "apis.jsonl").write_bytes(apis if isinstance(apis, bytes) else apis.encode())
    if apps is not None:
        (folder / "apps.jsonl").write_text(apps)
    return folder


texts = st.text(max_size=12)
ids = texts.filter(str.strip)
lists = st.lists(texts, max_size=2)
apis = st.builds(
    Api,
    id=ids,
    name=texts,
    tags=lists,
    operations=lists,
    deprecated=st.booleans(),
    quality=st.none() | st.floats(0, 1),
    attributes=st.dictionaries(texts, texts, max_size=2),
)


@given(st.lists(apis, min_size=1, max_size=4, unique_by=lambda api: api.id), ids, st.dates())
def test_any_catalog_comes_back_as_it_was_saved(tmp_path_factory, apis, app_id, created):
    app = App(id=app_id, apis=[apis[0].id], provides=[apis[-1].id], created=created, example=True)
    folder = tmp_path_factory.mktemp("saved")
    Catalog(apis, [app]).save(folder)
    loaded = Catalog.load(folder)
    assert (loaded.apis, loaded.apps) == (tuple(apis), (app,))


def test_a_users_own_fields_survive_a_save(tmp_path):
    Catalog.load(write(tmp_path, '{"id": "a", "team": [1], "tag": "v2", "tags": []}')).save(
        tmp_path
    )
    assert Catalog.load(tmp_path).apis[0].model_extra == {"team": [1], "tag": "v2"}


@pytest.mark.parametrize(
    "content",
    [
        '{"id": "7", "name": "Café"}',
        '\ufeff{"id": "7", "name": "Café"}\r\n',
        '\n  \n {"name": "Caf\\u00e9", "id": "7"} \n\n',
        '{"id": 7, "name": "Café", "tags": null, "description": null}\n',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert Catalog.load(write(tmp_path, content, "")).apis == (Api(id="7", name="Café"),)


def test_a_time_stamp_is_read_as_its_date():
    assert App(id="a", created="2024-03-31T23:00:00Z").created == datetime.date(2024, 3, 31)


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("apis", '{"name": "B"}', "field 'id' is required"),
        ("apis", '{"id": " "}', "field 'id': must not be blank"),
        ("apis", '{"id": "a"}', "duplicate id 'a', first used at .*apis.jsonl, line 1"),
        ("apis", '{"id": "b", "quality": 5}', "field 'quality'.* 1 "),
        ("apis", '{"id": "b", "quality": NaN}', "field 'quality'"),
        ("apis", '{"id": "b", "tags": "maps"}', "field 'tags'.*array"),
        ("apis", '{"id": "b", "descripton": "x"}', "Did you mean 'description'"),
        ("apis", '{"id": "b",}', "at column 12. Expected one whole JSON object"),
        ("apis", '["b"]', "one JSON object, not a list"),
        ("apis", '{"id": "café"}', "not UTF-8"),
        ("apis", '{"id": "b", "attributes": {"' + LONG + '": []}}', "field 'attributes.xx"),
        ("apps", '{"id": "a"}', "duplicate id 'a'"),
        ("apps", '{"id": "b", "apis": ["A"]}', "field 'apis': no API has the id 'A'.*mean 'a'"),
        ("apps", '{"id": "b", "provides": ["' + LONG + '"]}', "field 'provides': no API"),
        ("apps", '{"id": "b", "created": "01/02/2024"}', "field 'created'.*ISO date"),
        ("apps", '{"id": "b", "created": "2024-02-30"}', "field 'created'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_names_its_file_line_and_field(tmp_path, file, line, message):
    write(tmp_path, '{"id": "a"}')
    (tmp_path / f"{file}.jsonl").write_bytes(f'{{"id": "a"}}\n\n{line}\n'.encode("cp1252"))
    with pytest.raises(ApirecError, match=f"{file}.jsonl, line 3: .*{message}") as caught:
        Catalog.load(tmp_path)
    assert len(str(caught.value)) < 500


def test_utf16_and_overlong_lines_are_refused(tmp_path, monkeypatch):
    with pytest.raises(ApirecError, match="line 1: not UTF-8"):
        Catalog.load(write(tmp_path, '{"id": "a"}'.encode("utf-16")))
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 1000)
    with pytest.raises(ApirecError, match="line 1: longer than"):
        Catalog.load(write(tmp_path, json.dumps({"id": LONG})))


def test_a_catalog_made_in_python_is_validated_too():
    with pytest.raises(ApirecError, match=r"API 2: .*duplicate id"):
        Catalog([Api(id="a"), Api(id="a")])
    with pytest.raises(ApirecError, match=r"app 1: .*no API has the id 'b'"):
        Catalog([Api(id="a")], [App(id="x", apis=["b"])])


def test_a_folder_that_is_no_catalog_is_neither_read_nor_written(catalog, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ApirecError, match=r"has no apis\.jsonl"):
        Catalog.load(tmp_path)
    with pytest.raises(ApirecError, match="does not exist"):
        Catalog.load(tmp_path / "absent")
    for target in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(ApirecError, match="is not a catalog"):
            catalog.save(target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_repeated_link_counts_once():
    assert Catalog([Api(id="a")], [App(id="x", apis=["a", "a"])]).usage.tolist() == [1]
