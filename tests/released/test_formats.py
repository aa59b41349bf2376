"""What a release stored must open in every later one. Add a folder per format; never edit one."""

import json
from pathlib import Path

import pytest

from apirec import Catalog, Recommender

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_stored_catalog_and_model_open_whole(folder):
    catalog, model = Catalog.load(folder / "catalog"), Recommender.load(folder / "model")
    for name, records in (("apis", catalog.apis), ("apps", catalog.apps)):
        lines = (folder / "catalog" / f"{name}.jsonl").read_bytes().splitlines()
        dumped = [record.model_dump(mode="json", exclude_defaults=True) for record in records]
        assert dumped == [json.loads(line) for line in lines]
        assert list(getattr(model.catalog, name)) == list(records)
    assert model.recommend("send SMS reminders").results[0].id == "twilio"
    assert model.recommend(uses=["Cloudinary"]).results[0].id == "spotify"
