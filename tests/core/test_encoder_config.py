"""An encoder gives the vectors that sentence-transformers gives for the same files."""

import json
import shutil
import sys

import numpy as np
import pytest

from apirec import ApirecError, Recommender
from apirec.text.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, Encoder
from apirec.text.vector_cache import encode_cached

st = pytest.importorskip("sentence_transformers")

TEXTS = [
    "Send SMS reminders",
    "  Recordatorios por SMS y pagos con TARJETA\n",
    "заявка на отпуск 地図を表示する 🙂",
    "",
    "card payments for a shop " * 150,
]
PROMPTS = {"query": "Find: ", "document": "API text: ", "other": "topic "}
POOLING, TRANSFORMER = "1_Pooling/config.json", "sentence_bert_config.json"
MODEL, DENSE = "config_sentence_transformers.json", "3_Dense/config.json"


def assert_same_vectors(name):
    ours, theirs = Encoder.open(name), st.SentenceTransformer(name, device="cpu")
    roles = {None: theirs.encode, "query": theirs.encode_query, "document": theirs.encode_document}
    for role, encode in roles.items():
        expected = encode(TEXTS, normalize_embeddings=True, batch_size=1)
        np.testing.assert_allclose(ours.encode(TEXTS, role), expected, atol=2e-5)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A small random model that tells case apart, with dense layers, saved by that library."""
    import torch
    import transformers
    from sentence_transformers.sentence_transformer import modules

    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = json.loads(Encoder.open(DEFAULT_ENCODER).files["tokenizer.json"])
    vocabulary = tokenizer["model"]["vocab"]
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder / "bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 64}
    config = transformers.BertConfig(
        num_hidden_layers=1, num_attention_heads=2, initializer_range=0.5, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder / "bert")
    layers = [modules.Transformer(str(folder / "bert")), modules.Pooling(16)]
    layers += [modules.Normalize(), modules.Dense(16, 12), modules.Dense(12, 8, False, None)]
    st.SentenceTransformer(modules=layers, device="cpu").save(
        str(folder / "model"), create_model_card=False
    )
    return folder / "model"


@pytest.fixture
def variant(tiny, tmp_path):
    """A copy of the small model, with changes to its files."""

    def make(changes, modules=None):
        folder = shutil.copytree(tiny, tmp_path / "encoder", dirs_exist_ok=True)
        for file, values in changes.items():
            (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | values))
        listed = json.loads((folder / "modules.json").read_text())
        (folder / "modules.json").write_text(json.dumps(modules(listed) if modules else listed))
        return str(folder)

    return make


@pytest.mark.parametrize("name", ["intfloat/e5-small-v2", MULTILINGUAL_ENCODER])
def test_published_models(name):
    assert_same_vectors(name)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        *({POOLING: {"pooling_mode": mode}} for mode in ("cls", "max", "lasttoken")),
        {TRANSFORMER: {"max_seq_length": 7}},
        {TRANSFORMER: {"do_lower_case": True}},
        {MODEL: {"prompts": PROMPTS}},
        {MODEL: {"prompts": PROMPTS | {"document": ""}, "default_prompt_name": "other"}},
        {MODEL: {"prompts": PROMPTS}, POOLING: {"include_prompt": False}},
        {MODEL: {"truncate_dim": 5}},
        {DENSE: {"activation_function": "torch.nn.modules.activation.ReLU"}},
    ],
    ids=str,
)
def test_each_setting_is_honoured(variant, changes):
    assert_same_vectors(variant(changes))


def test_pooling_modes_given_as_switches_are_joined(variant, tmp_path):
    folder = variant({MODEL: {"prompts": PROMPTS}}, lambda modules: modules[:2])
    modes = ["weightedmean_tokens", "mean_sqrt_len_tokens", "mean_tokens", "cls_token"]
    old_style = {"word_embedding_dimension": 16, "include_prompt": False}
    old_style |= {f"pooling_mode_{mode}": True for mode in modes}
    (tmp_path / "encoder" / POOLING).write_text(json.dumps(old_style))
    assert_same_vectors(folder)


def test_a_passage_prompt_is_for_documents_and_the_cache_tells_roles_apart(variant):
    plain = Encoder.open(variant({}))
    encode_cached(plain, ["maps"])
    prompted = Encoder.open(variant({MODEL: {"prompts": {"query": "q ", "passage": "p "}}}))
    for role, text in [("document", "p maps"), ("query", "q maps")]:
        cached = encode_cached(prompted, ["maps"], role)
        assert np.array_equal(cached, plain.encode([text]).astype(np.float16))


@pytest.mark.parametrize("method", ["semantic", "hybrid"])
def test_a_method_gives_a_query_its_prompt(variant, make_catalog, method):
    def scores(prompt):
        encoder = variant({MODEL: {"prompts": {"query": prompt}}})
        model = Recommender.train(make_catalog(apps=0), method, {"encoder": encoder})
        return [result.score for result in model.recommend("songs").results]

    assert scores("find ") != scores("")


@pytest.mark.parametrize(
    ("changes", "modules", "message"),
    [
        ({POOLING: {"pooling_mode": "median"}}, None, "cannot do.*median"),
        ({DENSE: {"use_residual": True}}, None, "cannot do: use_residual"),
        ({DENSE: {"activation_function": "torch.nn.Mish"}}, None, "cannot do.*Mish"),
        ({MODEL: {"model_type": "SparseEncoder"}}, None, "cannot do.*SparseEncoder"),
        ({}, lambda listed: [*listed, {"type": "mine.Dense", "path": ""}], "cannot do.*mine.Dense"),
        ({}, lambda listed: {"not": "a list"}, "cannot be read"),
        ({"config.json": {"model_type": "unheard-of"}}, None, "Cannot convert"),
        ({"config.json": {"num_hidden_layers": 2}}, None, "lacks the weights"),
    ],
)
def test_what_cannot_be_honoured_is_refused(variant, changes, modules, message):
    with pytest.raises(ApirecError, match=f"{message}.*--encoder none"):
        Encoder.open(variant(changes, modules))


def test_only_the_first_use_needs_the_extra(variant, catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("APIREC_CACHE", str(tmp_path / "cache"))
    folder = variant({MODEL: {"prompts": PROMPTS}, POOLING: {"pooling_mode": "cls"}})
    model = Recommender.train(catalog, "semantic", {"encoder": folder})
    model.save(tmp_path / "plain")
    model.save(tmp_path / "bundled", bundle_encoder=True)
    expected = model.recommend("songs")

    monkeypatch.setitem(sys.modules, "transformers", None)
    variant({})  # the model keeps the configuration that it was trained with
    assert Recommender.load(tmp_path / "plain").recommend("songs") == expected
    next(tmp_path.glob("cache/encoders/*")).write_text("damage")
    with pytest.raises(ApirecError, match=r"has no ONNX file.*\[encoders\]"):
        Recommender.load(tmp_path / "plain")
    shutil.rmtree(folder)
    assert Recommender.load(tmp_path / "bundled").recommend("songs") == expected
