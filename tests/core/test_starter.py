import re
from collections import Counter
from pathlib import Path

import pytest

from apirec import Catalog, Recommender
from apirec.text.encoder import DEFAULT_ENCODER, Encoder
from apirec.text.vector_cache import encode_cached

VALUES = {
    "auth": "none api-key oauth signed",
    "free-tier": "yes no",
    "open-source": "yes no",
    "self-hosted": "yes no",
    "region": "eu us uk ca au in jp sg br",
    "sdk": "python javascript go ruby php java dotnet rust swift kotlin dart elixir",
}


@pytest.fixture(scope="module")
def records():
    return Catalog.load("starter")


def test_every_api_is_complete(records):
    current = [api for api in records.apis if not api.deprecated]
    assert len(current) >= 1100
    for api in current:
        assert all([api.name, api.description, api.tags, api.operations]), api.id
        assert api.attributes["auth"]
        assert re.fullmatch(r"https://\S+\.\S+", api.url), api.id


def test_every_name_and_description_belongs_to_one_record(records):
    for index, api in enumerate(records.apis):
        assert {records.find_api(name) for name in (api.name, *api.aliases)} == {index}
    for each in (records.apis, records.apps):
        assert max(Counter(record.description for record in each).values()) == 1


def test_the_released_ids_are_kept(records):
    released = (Path(__file__).parents[1] / "released" / "starter-ids.txt").read_text().split()
    assert len(released) == 627
    assert set(released) <= records.api_index.keys()


def test_facts_use_the_documented_values(records):
    for api in records.apis:
        facts = dict(api.attributes)
        if successor := facts.pop("successor", None):
            assert api.deprecated
            assert not records.apis[records.api_index[successor]].deprecated
        for key, values in facts.items():
            assert set(values.split(", ")) <= set(VALUES[key].split()), (api.id, key)
        assert (facts.get("open-source"), facts.get("self-hosted")) != ("yes", "no"), api.id


def test_examples_use_every_current_api_and_no_deprecated_one(records):
    assert all(app.example and app.description and app.apis for app in records.apps)
    used = {api for app in records.apps for api in app.apis}
    assert used == {api.id for api in records.apis if not api.deprecated}


def test_a_kind_of_app_names_products_and_has_one_api_for_each_need(records):
    kinds = [app for app in records.apps if "app-kind" in app.tags]
    assert len(kinds) >= 150
    for app in kinds:
        assert re.search(r"\. Like .+ or .+\.$", app.description), app.id
        needs = [records.apis[records.api_index[api]].tags[0] for api in app.apis]
        assert len(set(needs)) == len(needs) <= 4, app.id


def test_a_first_run_encodes_little(tmp_path, monkeypatch):
    monkeypatch.setenv("APIREC_CACHE", str(tmp_path))
    encode, encoded = Encoder.encode, []

    def counting(self, texts, role=None):
        encoded.extend(texts)
        return encode(self, texts, role)

    monkeypatch.setattr(Encoder, "encode", counting)
    assert Recommender.starter().recommend("card payments").results
    assert len(encoded) < 1000, "run benchmarks/starter_vectors.py"


def test_the_shipped_vectors_are_the_encoders(records):
    encoder = Encoder.open(DEFAULT_ENCODER)
    texts = [app.text for app in records.apps[::50]]
    cosines = (encode_cached(encoder, texts) * encoder.encode(texts)).sum(axis=1)
    assert cosines.min() > 0.97  # processors differ in their 8-bit arithmetic
