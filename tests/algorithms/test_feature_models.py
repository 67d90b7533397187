"""The models that read features, against dense calculations."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bench import measures
from bench.algorithms.kernels import vector_similarity
from bench.algorithms.kernels.vector_similarity import nearest_vectors
from bench.metrics.settings import DISTANCES, MEASURES
from bench.protocols.split import Split
from tests.helpers import algorithm, fit, generated_items, generated_ratings, generated_users, load, score_array


def random_vectors(density):
    generator = np.random.default_rng(0)
    dense = generator.normal(size=(30, 200)) * (generator.random((30, 200)) < density)
    dense[7] = 0
    return dense.astype(np.float32)


@pytest.mark.slow
@pytest.mark.parametrize("density", [0.04, 1])
@pytest.mark.parametrize("measure", MEASURES)
def test_similarities_are_those_of_the_dense_measures(measure, density, monkeypatch):
    monkeypatch.setattr(vector_similarity, "_CELLS_AT_ONCE", 30 * 8)  # so that there are several blocks
    dense = random_vectors(density)
    expected = getattr(measures, measure)(dense[:, None], dense[None])
    expected = 1 / (1 + expected) if measure in DISTANCES else expected.clip(min=0)
    np.fill_diagonal(expected, 0)
    assert nearest_vectors(sparse.csr_matrix(dense), 30, measure, 0).toarray() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [("cosine", 2 / (3 + 5)), ("jaccard", 2 / (4 + 5)), ("dice", 4 / (6 + 5)), ("hamming", 1 / 8)],
)
def test_shrinkage_is_added_to_the_denominator(measure, expected):
    vectors = sparse.csr_matrix([[1, 1, 1, 0], [0, 1, 1, 1]], dtype=np.float32)
    assert nearest_vectors(vectors, 1, measure, 5)[0, 1] == pytest.approx(expected)


def test_each_vector_keeps_its_nearest():
    vectors = sparse.csr_matrix(random_vectors(1))
    every, nearest = (nearest_vectors(vectors, count, "cosine", 0).toarray() for count in (30, 3))
    assert np.array_equal(nearest, every * (every >= np.sort(every)[:, -3, None]))


def test_hybrid_against_a_dense_calculation():
    features = np.abs(random_vectors(0.2))[:20]
    items = pd.DataFrame({"item": np.arange(20) * 3, "vector": features.tolist()})
    train = load(generated_ratings(items=20), items=items)
    settings = {"similarity": "dot", "weighting": "tfidf", "feature_weight": 1.5, "normalize": False, "neighbors": 20}
    model = algorithm("hybrid", **settings)
    recommender = model.load_class()(**model.settings)
    recommender.fit(train)

    rated = (train.matrix > 0).toarray()
    stacked = np.hstack([1.5 * features, rated.T])
    weighted = np.sqrt(stacked) * np.log(20 / (1 + (stacked > 0).sum(axis=0)))
    products = (weighted @ weighted.T).clip(min=0) * (1 - np.eye(20))
    assert score_array(recommender.score(np.arange(train.shape[0]))) == pytest.approx(rated @ products, rel=1e-4)


def test_two_tower_serves_new_users_by_their_features():
    data = load(generated_ratings(), users=generated_users(), items=generated_items())
    split = Split(data.where(data.users >= 10), data.where(data.users < 10))
    lists = fit("two_tower", split, patience=None, epochs=40, factors=8, learning_rate=0.02)[0].lists[:10, :5]
    assert (lists % 2 == np.arange(10)[:, None] % 2).mean() > 0.9
