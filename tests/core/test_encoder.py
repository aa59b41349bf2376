import json
import logging
import os
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from apirec import Api, ApirecError, Catalog, Recommender
from apirec import starter as starter_module
from apirec.text.encoder import DEFAULT_ENCODER, Encoder
from apirec.text.vector_cache import encode_cached

TEXTS = ["send SMS", "draw maps", "send SMS", ""]


@pytest.fixture(scope="module")
def encoder():
    return Encoder.open(DEFAULT_ENCODER)


@pytest.fixture
def offline(tmp_path):
    """The environment of a machine with no network and nothing downloaded."""
    return {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("APIREC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def messages(caplog):
    caplog.set_level(logging.INFO, "apirec")
    return caplog


def test_a_vector_does_not_depend_on_the_other_texts(encoder):
    texts = [f"send {number % 37} SMS" for number in range(40)] + ["", "word " * 9999]
    together = encoder.encode(texts)
    assert np.array_equal(together, [encoder.encode([text])[0] for text in texts])
    assert np.allclose(np.linalg.norm(together, axis=1), 1)


def test_token_states_come_with_their_places_in_characters(encoder):
    text = "Café 🙂 SMS 地图"
    states, spans = encoder.token_states(text)
    assert [text[start:end] for start, end in spans] == [
        "",
        "Café",
        "🙂",
        "SMS",
        "地图",
        "地图",
        "",
    ]
    pooled = states.mean(axis=0)
    assert np.allclose(pooled / np.linalg.norm(pooled), encoder.encode([text])[0], atol=1e-6)
    assert len(encoder.token_states("word " * 999)[0]) == 128


def test_offline_a_model_needs_its_encoder_bundled(cli, model, model_folder, offline, tmp_path):
    refusal = cli("recommend", "songs", "--model", model_folder, env=offline, status=2).stderr
    assert "--encoder FOLDER" in refusal
    assert "--encoder none" not in refusal
    model.save(tmp_path / "bundled", bundle_encoder=True)
    done = cli("recommend", "songs", "--json", "--model", tmp_path / "bundled", env=offline)
    assert json.loads(done.stdout) == model.recommend("songs").model_dump()


def test_no_encoder_needs_no_network(cli, catalog_folder, offline, tmp_path):
    cli("train", catalog_folder, "-o", tmp_path / "m", env={**offline, "APIREC_ENCODER": "none"})
    done = cli("recommend", "music playlists", "--json", "--model", tmp_path / "m", env=offline)
    assert json.loads(done.stdout)["results"][0]["id"] in {"spotify", "deezer"}


def test_asking_for_no_encoder_does_not_break_a_model_that_has_one(model, model_folder):
    assert Recommender.load(model_folder, "none").recommend("songs") == model.recommend("songs")


def test_an_encoder_in_a_folder_that_moves_and_changes(catalog, encoder, tmp_path):
    first, second, saved = tmp_path / "first", tmp_path / "second", tmp_path / "model"
    first.mkdir()
    for name, content in encoder.files.items():
        (first / name).write_bytes(content)
    model = Recommender.train(catalog, "semantic", {"encoder": str(first)})
    model.save(saved)
    first.rename(second)
    with pytest.raises(ApirecError, match=r"first is not a folder.*--encoder FOLDER"):
        Recommender.load(saved)
    assert Recommender.load(saved, str(second)).recommend("songs") == model.recommend("songs")

    (second / "tokenizer.json").write_bytes(encoder.files["tokenizer.json"] + b" ")
    with pytest.raises(ApirecError, match="not the one used in training"):
        Recommender.load(saved, str(second))
    (second / "model.onnx").write_text("a failed copy")
    with pytest.raises(ApirecError, match="is not a sentence encoder"):
        Encoder.open(str(second))
    with pytest.raises(ApirecError, match="holds no sentence encoder"):
        Encoder.open(str(tmp_path))


@pytest.fixture
def hub_cache(encoder, offline):
    """A hub cache of the test's own, and a function that puts a file of the default encoder in."""
    repository = Path(offline["HF_HUB_CACHE"], f"models--{DEFAULT_ENCODER.replace('/', '--')}")

    def put(commit, file, content):
        snapshot = repository / "snapshots" / commit
        for path, data in [
            (snapshot / file, content),
            (snapshot / "tokenizer.json", encoder.files["tokenizer.json"]),
            (repository / "refs/main", commit.encode()),
        ]:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    return put


def test_other_files_in_a_shared_hub_cache_do_not_block_a_model(
    cli, catalog_folder, encoder, hub_cache, offline, tmp_path
):
    hub_cache("a" * 40, "onnx/model.onnx", encoder.files["model.onnx"])
    arguments = ["--method=semantic", "--encoder", f"{DEFAULT_ENCODER}@{'a' * 40}"]
    cli("train", catalog_folder, "-o", tmp_path / "m", *arguments, env=offline)
    record = json.loads((tmp_path / "m/manifest.json").read_text())["encoder"]
    assert (record["revision"], record["file"]) == ("a" * 40, "onnx/model.onnx")

    # Another program downloads the file that apirec prefers, and then a newer revision.
    for commit in ("a" * 40, "b" * 40):
        hub_cache(commit, "onnx/model_quantized.onnx", b"other weights")
    for model in (tmp_path / "m", Path(__file__).parents[1] / "released/format-1/semantic"):
        assert "Spotify" in cli("recommend", "songs", "--model", model, env=offline).stdout


def test_a_model_downloads_its_own_revision_and_file(
    cli, model_folder, encoder, hub_cache, offline
):
    hub_cache("b" * 40, "onnx/model.onnx", b"other weights")
    env = {"HF_HUB_CACHE": offline["HF_HUB_CACHE"]}
    assert "Downloading" in cli("recommend", "songs", "--model", model_folder, env=env).stderr
    assert list(Path(env["HF_HUB_CACHE"]).glob(f"*/*/{encoder.record.revision}/onnx/*quantized*"))


def test_a_revision_that_does_not_exist_is_named():
    with pytest.raises(ApirecError, match=f"Could not download.*{DEFAULT_ENCODER}@absent"):
        Encoder.open(f"{DEFAULT_ENCODER}@absent")


@pytest.mark.parametrize("status", [None, 503], ids=["dropped", "unavailable"])
def test_a_failed_download_is_tried_once_and_names_the_choices(cli, cache, tmp_path, status):
    asked = []

    class BrokenHub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if status:
                self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), BrokenHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        done = cli("recommend", "send SMS", env=env, status=2)
        hub.shutdown()
    assert sum(DEFAULT_ENCODER in path for path in asked) == 1
    for part in (
        "Could not download",
        "--encoder OWNER/NAME",
        "--encoder FOLDER",
        "--encoder none",
    ):
        assert part in done.stderr


def test_retraining_encodes_only_new_texts(catalog, cache, messages):
    first = Recommender.train(catalog, "semantic")
    again = Recommender.train(catalog, "semantic")
    Recommender.train(Catalog([*catalog.apis, Api(id="one more")]), "semantic")
    assert messages.messages == [
        "Encoding texts: 16 new, 0 cached.",
        "Encoding texts: 1 new, 16 cached.",
    ]
    assert np.array_equal(first.method.api_vectors, again.method.api_vectors)


@pytest.mark.parametrize("value", [None, "x'0000'", "zeroblob(length(vector))", "'text'", "NULL"])
def test_a_damaged_vector_cache_mends_itself(encoder, cache, messages, value):
    expected = encode_cached(encoder, TEXTS)
    (file,) = cache.glob("vectors/*")
    if value is None:
        file.write_bytes(b"not a database" * 99)
    else:
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(f"UPDATE vectors SET vector = {value}")
    assert np.array_equal(encode_cached(encoder, TEXTS), expected)
    messages.clear()
    assert np.array_equal(encode_cached(encoder, TEXTS), expected)
    assert not messages.messages


@pytest.fixture
def small_starter(catalog_folder, monkeypatch):
    monkeypatch.setattr(starter_module, "STARTER", catalog_folder)


def test_a_cache_that_cannot_be_written_only_warns(small_starter, cache, messages):
    cache.write_text("a file")
    assert Recommender.starter().recommend("send SMS").confident
    assert "Set APIREC_CACHE" in messages.text


def test_the_starter_is_trained_once_and_again_if_damaged(small_starter, cache, messages):
    expected = Recommender.starter("none").recommend("songs")
    assert Recommender.starter("none").recommend("songs") == expected
    assert messages.text.count("Training on the starter") == 1
    next(cache.glob("starter-*/manifest.json")).write_text("")
    for _ in range(2):
        assert Recommender.starter("none").recommend("songs") == expected
    assert messages.text.count("Training on the starter") == 2


def test_old_starter_models_do_not_pile_up(small_starter, cache):
    old = [cache / f"starter-{age:016x}" for age in range(5)]
    for age, folder in enumerate([*old, cache / "starter-mine"]):
        (folder / "data").mkdir(parents=True)
        os.utime(folder, (0, 1000 - age))
    Recommender.starter("none")
    assert [folder.exists() for folder in old] == [True, True, False, False, False]
    assert len(list(cache.iterdir())) == 4
