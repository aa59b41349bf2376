"""Models of format 1 answer today: as they are, or fitted again from what their folder holds."""

import json
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import xxhash
from huggingface_hub import hf_hub_download

from apirec import Catalog, Recommender
from apirec.methods.hybrid import Hybrid
from apirec.text.encoder import DEFAULT_ENCODER

RELEASED = Path(__file__).with_name("format-1")
ANSWERS = json.loads((RELEASED / "answers.json").read_text())
RETRAINED = "training it again"


class Subclass(Hybrid):
    pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("APIREC_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO, "apirec")
    return tmp_path / "cache"


@pytest.fixture
def old(tmp_path):
    """A copy of the released hybrid model, with changes to its manifest."""

    def copy(settings=None, **changes):
        folder = shutil.copytree(RELEASED / "model", tmp_path / "old", dirs_exist_ok=True)
        manifest = json.loads((folder / "manifest.json").read_text()) | changes
        manifest["settings"] |= settings or {}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        return folder

    return copy


@pytest.fixture
def old_with_encoder(old, model):
    record = json.loads((RELEASED / "semantic/manifest.json").read_text())["encoder"]
    return old({"encoder": DEFAULT_ENCODER}, encoder=record)


def snapshot(folder):
    return {file: file.stat().st_mtime_ns for file in [folder, *folder.rglob("*")]}


def assert_trained_as(model, settings, seed=0):
    fresh = Recommender.train(Catalog.load(RELEASED / "catalog"), "hybrid", settings, seed)
    assert model.method.settings == fresh.method.settings
    assert model.method.arrays.keys() == fresh.method.arrays.keys()
    for name, array in fresh.method.arrays.items():
        assert np.array_equal(model.method.arrays[name], array), name


@pytest.mark.parametrize("name", ANSWERS)
def test_other_methods_answer_as_they_did(name, monkeypatch):
    monkeypatch.syspath_prepend(RELEASED.parent)
    monkeypatch.setenv("APIREC_METHODS", "released_method:Nearest")
    answer = Recommender.load(RELEASED / name).recommend(
        "send SMS reminders", uses=["Cloudinary"], k=3
    )
    assert [result.id for result in answer.results] == ANSWERS[name]


def test_a_method_that_has_not_changed_is_not_trained_again(cache):
    Recommender.load(RELEASED / "mf")
    assert not cache.exists()


def test_hybrid_is_trained_again_once_and_its_folder_is_only_read(old, caplog):
    folder = old({"practice_apps": 7}, seed=3)
    before = snapshot(folder)
    for _ in range(2):
        assert_trained_as(Recommender.load(folder), {"encoder": "none", "practice_apps": 7}, 3)
    assert caplog.text.count(RETRAINED) == 1
    assert snapshot(folder) == before
    assert_trained_as(Recommender.load(old(seed=4)), {"encoder": "none"}, 4)


def test_a_subclass_of_hybrid_is_trained_again(old, caplog):
    model = Recommender.load(old(method=f"{__name__}:Subclass"))
    assert isinstance(model.method, Subclass)
    assert RETRAINED in caplog.text


def test_settings_that_no_longer_apply_are_dropped_and_named(old, caplog):
    model = Recommender.load(old({"gone": 1, "without": ["gone"], "practice_apps": 7}))
    assert_trained_as(model, {"encoder": "none", "practice_apps": 7})
    assert "gone=1 no longer applies" in caplog.text
    assert "without=['gone'] no longer applies" in caplog.text


def test_a_migrated_model_can_be_saved_in_todays_format(old, tmp_path, cache, caplog):
    Recommender.load(old()).save(tmp_path / "new")
    shutil.rmtree(cache)
    assert_trained_as(Recommender.load(tmp_path / "new"), {"encoder": "none"})
    assert caplog.text.count(RETRAINED) == 1


def test_a_damaged_or_unwritable_cache_does_not_stop_it(old, cache, caplog):
    expected = Recommender.load(old()).recommend("sms")
    next(cache.glob("migrated/*/data-*/method.*")).write_text("damage")
    assert Recommender.load(old()).recommend("sms") == expected
    shutil.rmtree(cache)
    cache.write_text("a file")
    assert Recommender.load(old()).recommend("sms") == expected
    assert "Set APIREC_CACHE" in caplog.text


def test_with_an_encoder(old_with_encoder):
    assert_trained_as(Recommender.load(old_with_encoder), {})


def test_with_a_bundled_encoder_and_no_network(cli, old_with_encoder, tmp_path):
    manifest = json.loads((old_with_encoder / "manifest.json").read_text())
    files = {"model.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"}
    for name, source in files.items():
        content = Path(hf_hub_download(DEFAULT_ENCODER, source, local_files_only=True)).read_bytes()
        (old_with_encoder / manifest["folder"] / name).write_bytes(content)
        manifest["files"][name] = xxhash.xxh3_64_hexdigest(content)
    (old_with_encoder / "manifest.json").write_text(json.dumps(manifest))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = cli("recommend", "tunes", "--json", "--model", old_with_encoder, env=offline)
    assert json.loads(done.stdout)["results"][0]["id"] in {"spotify", "deezer"}
