import re

import pytest

from apirec import Api, ApirecError, App, Catalog, Recommender, enrich
from apirec.importers import import_sources
from apirec.llm import examples

TABLE = "name,description\nPigeon,Delivers letters\nLedger,Keeps accounts\nAtlas,Draws charts\n"


def writer(body):
    name = re.search(r"Name: (.+)", body["messages"][1]["content"])[1]
    return {"requests": [f"Request {n} for {name}" for n in range(8)]}


def written(folder):
    found = {}
    for app in Catalog.load(folder).apps:
        if app.example:
            found.setdefault(*app.apis, []).append(app.description)
    return found


@pytest.fixture
def folder(tmp_path, endpoint):
    endpoint.replies = [writer]
    (tmp_path / "apis.csv").write_text(TABLE)
    import_sources([tmp_path / "apis.csv"], tmp_path / "catalog")
    return tmp_path / "catalog"


def test_examples_teach_words_that_the_catalog_lacks(folder, endpoint, llm):
    def best():
        model = Recommender.train(Catalog.load(folder))
        return model.recommend("zorbly quarterly").results[:1]

    assert not any("example" in reason for each in best() for reason in each.reasons)
    endpoint.replies = [{"requests": ["Do our zorbly\nquarterly", "do our zorbly quarterly", "…"]}]
    enrich(folder, llm, apis=["Ledger"])
    assert written(folder) == {"ledger": ["do our zorbly quarterly"]}
    assert best()[0].id == "ledger"


def test_a_copy_of_the_entry_is_not_an_example(folder, endpoint, llm):
    copies = ["Ledger", "keeps accounts.", "Description: Keeps accounts"]
    endpoint.replies = [{"requests": copies}, {"requests": [*copies, "Who keeps our accounts?"]}]
    enrich(folder, llm, apis=["Ledger"])
    assert written(folder) == {"ledger": ["Who keeps our accounts?"]}
    assert "your own words" in endpoint.received[1]["body"]["messages"][-1]["content"]


def test_it_adds_to_a_catalog_and_changes_nothing_in_it(tmp_path, endpoint, llm):
    apis = [
        Api(id="big", description="password: kq7Zp2vXw9Lm4Tb8", operations=["Ping"] * 9999, team=1),
        Api(id="bare"),
        Api(id="old", description="Faxes", deprecated=True),
    ]
    apps = [
        App(id="big-example-1", description="A private project", apis=["big"]),
        App(id="mine", description="My own example", apis=["big"], example=True),
    ]
    Catalog(apis, apps).save(tmp_path)
    endpoint.replies = [writer]
    done = enrich(tmp_path, llm)
    assert (done.examples, done.apis, done.undescribed) == (4, 1, 1)
    after = Catalog.load(tmp_path)
    assert (after.apis, after.apps[:2]) == (tuple(apis), tuple(apps))
    assert len(written(tmp_path)["big"]) == 5
    (sent,) = endpoint.sent()
    assert len(sent) < 5000
    schema = endpoint.received[0]["body"]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["requests"]["minItems"] == 4
    assert not re.search("kq7Zp2vXw9Lm4Tb8|private", sent)


@pytest.mark.parametrize("save_seconds", [0, 1000])
def test_a_stopped_run_goes_on_where_it_stopped(folder, endpoint, llm, monkeypatch, save_seconds):
    monkeypatch.setattr(examples, "_SAVE_SECONDS", save_seconds)
    endpoint.replies = [writer, writer, (403, "No credit", {})]
    with pytest.raises(ApirecError, match="No credit"):
        enrich(folder, llm, jobs=1)
    assert len(written(folder)) == 2
    endpoint.replies, endpoint.received = [writer], []
    assert (enrich(folder, llm).examples, enrich(folder, llm).examples) == (5, 0)
    assert len(endpoint.received) == 1
    assert [len(texts) for texts in written(folder).values()] == [5, 5, 5]


def test_an_api_with_invalid_replies_is_an_error_that_blocks_no_other(folder, endpoint, llm):
    endpoint.replies = [lambda body: {"requests": []} if "Atlas" in str(body) else writer(body)]
    with pytest.raises(ApirecError, match=r"not valid.*No examples for: atlas"):
        enrich(folder, llm, jobs=1)
    assert written(folder).keys() == {"ledger", "pigeon"}


def test_a_model_that_never_gives_a_valid_reply_is_not_asked_for_every_api(tmp_path, endpoint, llm):
    Catalog(Api(id=f"api-{n}", description="Faxes") for n in range(500)).save(tmp_path)
    endpoint.replies = ["No."]
    with pytest.raises(ApirecError, match="not valid"):
        enrich(tmp_path, llm, jobs=1)
    assert len(endpoint.received) < 100


def test_examples_survive_imports_and_leave_with_their_api(folder, llm):
    enrich(folder, llm)
    before, table = written(folder), folder.parent / "apis.csv"
    for content in (TABLE, TABLE.replace("letters", "post"), TABLE + "Fax,Sends faxes\n"):
        table.write_text(content)
        import_sources([table], folder)
        assert written(folder) == before
    assert enrich(folder, llm).apis == 1

    for _ in range(2):
        table.write_text(TABLE)
        import_sources([table], folder)
        assert written(folder) == before
        assert "fax" not in Catalog.load(folder).api_index


def test_an_import_during_a_run_is_kept(folder, endpoint, llm):
    table = folder.parent / "apis.csv"

    def import_first(body):
        table.write_text(TABLE.replace("Atlas,Draws charts", "Fax,Sends faxes"))
        import_sources([table], folder)
        return writer(body)

    endpoint.replies = [import_first, writer]
    enrich(folder, llm, jobs=1)
    assert Catalog.load(folder).api_index.keys() == {"fax", "ledger", "pigeon"}
    assert written(folder).keys() == {"ledger", "pigeon"}


def test_the_built_in_catalog_is_not_changed(llm):
    with pytest.raises(ApirecError, match="apirec import starter"):
        enrich("starter", llm)


def test_the_command(cli, folder, endpoint):
    options = ["--llm", "small", "--llm-url", endpoint.url]
    printed = cli("enrich", folder, *options, "--examples", 2).stdout
    assert "Example apps added: 6. APIs enriched: 3." in printed
