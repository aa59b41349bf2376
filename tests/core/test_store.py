import json
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from apirec import ApirecError, Recommender

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and links")

# The real command, killed just before a file is renamed into the given place.
KILLED = """
import os, re, signal, sys
from apirec.cli import main

place = sys.argv.pop(1)

def kill(event, arguments):
    if event in ("os.rename", "shutil.rmtree") and re.search(place, f"{event} {arguments[:2]}"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
main()
"""


def contents(folder):
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def edit_manifest(folder, /, **changes):
    file = folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_the_command_and_the_library_save_the_same_bytes(
    cli, catalog_folder, model_folder, tmp_path
):
    cli("train", catalog_folder, "-o", tmp_path / "new" / "model")
    saved = contents(tmp_path / "new" / "model")
    assert saved == contents(model_folder)
    assert {file.suffix for file in saved} <= {"", ".json", ".jsonl", ".npy"}


def test_a_loaded_model_can_be_saved_again(model_folder, tmp_path):
    Recommender.load(model_folder).save(tmp_path)
    assert contents(tmp_path) == contents(model_folder)


@posix
@pytest.mark.parametrize(
    ("place", "survivor"),
    [
        ("rename.*apps.jsonl", "keyword"),
        (r"rename.*data-(?!0{16}).*share", "keyword"),
        ("rename.*manifest.json", "keyword"),
        ("rmtree.*data-(?!0{16})", "popular"),
    ],
)
def test_a_killed_train_leaves_a_whole_model(
    start, catalog_folder, keyword_model, keyword_folder, place, survivor
):
    before = contents(keyword_folder)
    arguments = ["train", catalog_folder, "-o", keyword_folder, "--method=popular"]
    assert start(place, *arguments, script=KILLED).wait() == -signal.SIGKILL
    model = Recommender.load(keyword_folder)
    assert model.method_name == survivor
    assert model.recommend("sms").results
    keyword_model.save(keyword_folder)
    assert contents(keyword_folder) == before


@posix
def test_a_killed_first_train_can_be_run_again(start, catalog_folder, keyword_model, tmp_path):
    arguments = ["train", catalog_folder, "-o", tmp_path, "--method=popular"]
    assert start("rename.*manifest", *arguments, script=KILLED).wait() == -signal.SIGKILL
    with pytest.raises(ApirecError, match="Train it again"):
        Recommender.load(tmp_path)
    keyword_model.save(tmp_path)
    assert Recommender.load(tmp_path).method_name == "keyword"


@posix
def test_a_train_that_cannot_write_changes_nothing(cli, catalog_folder, keyword_folder):
    import resource

    before = contents(keyword_folder)
    done = cli(
        *["train", catalog_folder, "-o", keyword_folder, "--method=popular"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        status=2,
    )
    assert "too large" in done.stderr
    assert contents(keyword_folder) == before


def test_two_trains_at_once(start, catalog_folder, tmp_path):
    methods = ["popular", "keyword"]
    runs = [start("train", catalog_folder, "-o", tmp_path / "m", "--method", m) for m in methods]
    assert [run.wait() for run in runs] == [0, 0]
    assert Recommender.load(tmp_path / "m").method_name in methods
    assert len(list(tmp_path.glob("m/data-*"))) == 1


def test_loading_while_others_save(catalog, keyword_model, keyword_folder):
    models = [Recommender.train(catalog, "popular"), keyword_model]
    answers = [model.recommend("sms") for model in models]
    with ThreadPoolExecutor(2) as pool:
        saves = [pool.submit(model.save, keyword_folder) for model in models * 10]
        while not all(save.done() for save in saves):
            assert Recommender.load(keyword_folder).recommend("sms") in answers
    assert [save.exception() for save in saves] == [None] * 20


@posix
@pytest.mark.parametrize("name", ["site", "site/manifest.json", "link", "dangling", "link/a.txt/m"])
def test_only_a_model_is_overwritten(keyword_model, tmp_path, name):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/manifest.json").write_text('{"name": "a web app", "format_version": 1}')
    (tmp_path / "site/a.txt").write_text("mine")
    (tmp_path / "link").symlink_to("site")
    (tmp_path / "dangling").symlink_to("absent")
    before = contents(tmp_path)
    with pytest.raises(ApirecError, match=r"is not an apirec model|is not a folder"):
        keyword_model.save(tmp_path / name)
    assert contents(tmp_path) == before


def test_a_bad_destination_is_refused_before_training(cli, catalog_folder):
    done = cli("train", catalog_folder, "-o", catalog_folder, "--encoder", "./absent", status=2)
    assert "exists and is not an apirec model" in done.stderr


@posix
def test_saving_keeps_a_link_and_the_users_files(catalog, keyword_folder, tmp_path):
    (keyword_folder / "notes.txt").write_text("mine")
    (tmp_path / "live").symlink_to(keyword_folder)
    Recommender.train(catalog, "popular").save(tmp_path / "live")
    assert (tmp_path / "live").is_symlink()
    assert Recommender.load(keyword_folder).method_name == "popular"
    assert (keyword_folder / "notes.txt").read_text() == "mine"


def test_damage_to_any_file_is_reported(keyword_folder):
    for file in [keyword_folder / "manifest.json", *keyword_folder.glob("data-*/*")]:
        whole = file.read_bytes()
        for content in (
            whole[: len(whole) // 2],
            whole[:-2] + bytes([whole[-2] ^ 1, whole[-1]]),
            None,
        ):
            file.unlink() if content is None else file.write_bytes(content)
            with pytest.raises(ApirecError, match=f"is damaged.*{file.name}.*Train it again"):
                Recommender.load(keyword_folder)
        file.write_bytes(whole)


def test_a_file_missing_from_the_manifest_is_reported_at_once(keyword_folder):
    files = json.loads((keyword_folder / "manifest.json").read_text())["files"]
    edit_manifest(keyword_folder, files=dict(reversed(files.items())))
    assert Recommender.load(keyword_folder).recommend("sms").confident
    del files["method.terms.npy"]
    edit_manifest(keyword_folder, files=files)
    with pytest.raises(ApirecError, match="is damaged"):
        Recommender.load(keyword_folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99, "files": "anything"}, "newer apirec.*Upgrade"),
        ({"folder": "../elsewhere"}, "is damaged"),
        ({"files": {"../manifest.json": "0"}}, "is damaged"),
        ({"method": "hybrid", "settings": {}}, "is damaged"),
        ({"method": "hybrid"}, "is damaged"),
        ({"method": "semantic", "method_version": 1, "settings": {}}, "is damaged.*encoder"),
        ({"method": "popular", "method_version": 1}, "is damaged.*no setting"),
        (
            {"method": "popular", "method_version": 1, "settings": {}},
            "is damaged.*lacks the array 'share'",
        ),
        ({"method_version": 99}, "newer version of the method keyword"),
        ({"method": "future"}, "No method is called 'future'"),
    ],
)
def test_a_manifest_that_cannot_be_followed(keyword_folder, changes, message):
    edit_manifest(keyword_folder, **changes)
    with pytest.raises(ApirecError, match=message):
        Recommender.load(keyword_folder).recommend("sms")


def test_a_manifest_without_its_encoder(cli, model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    edit_manifest(folder, encoder=None)
    assert "is damaged" in cli("recommend", "sms", "--model", folder, status=2).stderr


def test_a_model_cannot_choose_code_to_run(keyword_folder, tmp_path, monkeypatch):
    (tmp_path / "own_method.py").write_text("from apirec.methods.keyword import Keyword as Own")
    monkeypatch.syspath_prepend(tmp_path)
    edit_manifest(keyword_folder, method="own_method:Own")
    monkeypatch.setenv("APIREC_METHODS", "other:Own")
    with pytest.raises(ApirecError, match=r"'own_method:Own'.*APIREC_METHODS"):
        Recommender.load(keyword_folder)
    assert "own_method" not in sys.modules

    monkeypatch.setenv("APIREC_METHODS", "other:Own, own_method:Own")
    assert Recommender.load(keyword_folder).recommend("sms").confident
    monkeypatch.delenv("APIREC_METHODS")  # having imported it is enough
    assert Recommender.load(keyword_folder).recommend("sms").confident
    del sys.modules["own_method"]


def test_a_model_may_be_moved(keyword_model, keyword_folder, tmp_path):
    moved = shutil.move(keyword_folder, tmp_path / "moved")
    assert Recommender.load(moved).recommend("sms") == keyword_model.recommend("sms")
