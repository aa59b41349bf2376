"""The hand-written numerical parts, against plain NumPy and SciPy."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from apirec.methods.hybrid import network, ranker
from apirec.methods.hybrid.rows import Rows
from apirec.methods.hybrid.terms import Terms
from apirec.text.tfidf import tf_idf
from apirec.text.vectors import SCALE, Scan, common_direction, quantise
from apirec.text.words import search_stems

seeds = st.integers(0, 2**16)


@given(seeds, st.lists(st.integers(0, 7)))
def test_rows_add_up_like_a_sparse_matrix(seed, chosen):
    matrix = sparse.random_array((8, 6), density=0.4, rng=seed, dtype=np.float32).tocsr()
    chosen = np.array(chosen, int)
    rows, dense = Rows.of(matrix, chosen), matrix.toarray()[chosen]
    weights = np.random.default_rng(seed).random(len(chosen))
    assert np.allclose(rows.sum(weights), weights @ dense)
    assert np.allclose(rows.max(), dense.max(axis=0, initial=0))


def test_a_query_is_weighed_as_the_same_text_was_in_training():
    texts = ["send text messages", "text messages and maps, maps", "messages text", ""]
    arrays, counts = Terms.fit(texts)
    terms = Terms(arrays)
    for text, row in zip(texts, tf_idf(counts, terms.idf).toarray(), strict=True):
        columns, weights = terms.tf_idf(search_stems(text))
        assert columns.tolist() == np.flatnonzero(row).tolist()
        assert np.allclose(weights, row[columns])
    assert np.diff(counts.indptr).tolist() == [4, 4, 2, 0]  # only "text messages" recurs as a pair


def test_the_network_corrects_a_prior_and_ignores_a_feature_that_never_varied():
    rng = np.random.default_rng(0)
    features = rng.normal(5, 3, (4000, 8, 3)).astype(np.float32)
    features[..., 2] = 0
    truth = network.sigmoid((features[..., 0] - features[..., 1]) / 3 - 1)
    prior, used = features[..., 0] / 10 - 1, rng.random(truth.shape) < truth
    queries = network.TrainingSet(features.copy(), used, prior, np.ones(len(truth)))
    learned = network.fit(queries, seed=0)
    added = network.correction(learned, features)
    assert np.abs(network.sigmoid(prior + added) - truth).mean() < 0.02
    assert network.correction(learned, features + np.float32([0, 0, 9])) == pytest.approx(added)


@pytest.mark.parametrize("count", [1, 130_001])
def test_the_scan_is_exact_across_shards(count):
    vectors = np.random.default_rng(0).integers(-127, 128, (count, 8), dtype=np.int8)
    expected = vectors @ vectors[0].astype(float) / SCALE**2
    assert np.allclose(Scan(vectors).cosines(vectors[0]), expected)


def test_an_encoder_that_finds_all_texts_alike_is_centred():
    vectors = np.random.default_rng(0).normal(2, 1, (64, 384)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored = quantise(vectors[32:], common_direction(vectors[:32]))
    assert vectors[32] @ vectors[33] > 0.7
    assert abs(Scan(stored[1:]).cosines(stored[0]).mean()) < 0.1


def test_the_shared_weights_were_fitted_for_the_present_inputs():
    for table in json.loads(ranker.WEIGHTS_FILE.read_bytes()).values():
        assert table.keys() == ranker.INPUTS.keys()
        for model, weights in table.items():
            assert weights
            assert weights.keys() <= set(ranker.INPUTS[model])
