"""Each model that is written here, against another implementation or the authors' outputs."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from bench.algorithms.kernels import negatives, neighbours
from bench.algorithms.kernels.matrices import binary
from bench.data.sources.amazon_reviews import read_reviews
from bench.metrics import measures, ranking
from bench.metrics.evidence import Evidence
from bench.metrics.settings import DISTANCES, MEASURES
from perf.ours import fitted
from tests.helpers import fit, paper_split, score_array


def all_scores(name, split, **settings):
    with fitted(name, split, **settings) as fitted_model:
        return score_array(fitted_model.recommender.score(np.arange(split.train.shape[0])))


def keep_best(weights, count):
    np.fill_diagonal(weights, 0)
    np.put_along_axis(weights, np.argsort(-weights.round(12), axis=1, kind="stable")[:, count:], 0, axis=1)
    return weights.clip(min=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sar", "bpr"])
def test_the_lists_are_those_of_the_authors(name, ml_100k, outside):
    theirs = pd.read_csv(outside / f"reference/ml100k_{name}_top10.csv")["item"].to_numpy().reshape(-1, 10)
    assert (ml_100k.train.item_ids[fit(name, ml_100k, 42)[0].lists[:, :10]].astype(int) == theirs).mean() > 0.999


def test_svd_predicts_what_the_authors_got(ml_100k, outside):
    theirs = pd.read_csv(outside / "reference/ml100k_svd_predictions.csv")["score"]
    np.testing.assert_allclose(fit("svd", ml_100k, 42)[0].predictions, theirs, atol=1e-9)


@pytest.mark.parametrize(("name", "expected"), [("popularity", 0.252353), ("ease", 0.482853)])
def test_baselines_on_ml_100k(name, expected, ml_100k):
    assert ranking.ndcg(Evidence(ml_100k.test, fit(name, ml_100k)[0], 10)).value == pytest.approx(expected, abs=5e-7)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["als", "sar", "svd", "ncf", "bpr", "bivae", "lightgcn"])
def test_the_seven_run_on_amazon_reviews(name, real_data):
    split = paper_split(read_reviews(real_data / "samples/amazon-2014/reviews_Musical_Instruments_5.json.gz"))
    lists = fit(name, split, **({} if name == "sar" else {"epochs": 1}))[0].lists
    assert (lists[split.train.user_counts > 0] >= 0).all() and (lists[split.train.user_counts == 0] == -1).all()


def test_als_solves_its_normal_equations(small_split):
    with fitted("als", small_split) as fitted_model:
        row = small_split.train.matrix[3]
        items = fitted_model.recommender.item_factors[row.indices].astype(float)
        expected = np.linalg.solve(items.T @ items + 0.05 * row.nnz * np.eye(10), items.T @ row.data)
        np.testing.assert_allclose(fitted_model.recommender.user_factors[3], expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("ours", "stock"), [("bivae", "bivae_cornac"), ("lightgcn", "lightgcn_pyg")])
def test_our_torch_models_match_the_stock_ones(ours, stock, small_split):
    actual, expected = (all_scores(name, small_split, epochs=3, batch_size=32) for name in (ours, stock))
    np.testing.assert_allclose(1 / (1 + np.exp(-actual)) if ours == "bivae" else actual, expected, atol=2e-5)


def test_sar_recommenders_matches_ours(small_split):
    pytest.importorskip("recommenders", reason="`make parity` runs it with the extra")
    np.testing.assert_allclose(all_scores("sar_recommenders", small_split), all_scores("sar", small_split), rtol=1e-5)


def test_ncf_scores_all_items_as_it_scores_pairs():
    import torch

    from bench.algorithms.ncf import _NeuMF

    network = _NeuMF((3, 5), 4, (7, 6, 4))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.normal_()
        by_pair = network(*torch.cartesian_prod(torch.arange(3), torch.arange(5)).T).view(3, 5)
        torch.testing.assert_close(network.against_all_items(torch.arange(3)), by_pair)


@pytest.mark.parametrize("measure", MEASURES)
def test_neighbourhoods_against_dense_measures(measure, small_split, monkeypatch):
    monkeypatch.setattr(neighbours, "_ENTRIES_AT_ONCE", 300)
    rated = binary(small_split.train).toarray()

    def weights(vectors):
        values = getattr(measures, measure)(vectors[:, None], vectors[None])
        return keep_best((1 / (1 + values) if measure in DISTANCES else values) * (vectors @ vectors.T > 0), 99)

    np.testing.assert_allclose(
        all_scores("itemknn", small_split, similarity=measure), rated @ weights(rated.T), atol=1e-9
    )
    np.testing.assert_allclose(
        all_scores("userknn", small_split, similarity=measure), weights(rated) @ rated, atol=1e-9
    )


def test_itemknn_matches_implicit(small_split):
    from implicit.nearest_neighbours import CosineRecommender

    rated = binary(small_split.train)
    model = CosineRecommender(K=100)
    with pytest.warns(Warning):
        model.fit(rated, show_progress=False)
    model.similarity.setdiag(0)
    np.testing.assert_allclose(all_scores("itemknn", small_split), (rated @ model.similarity).toarray(), atol=1e-6)


def test_rp3beta_against_dense_walks(small_split):
    rated = binary(small_split.train).toarray()
    walks = (rated.T / rated.sum(axis=0)[:, None]) ** 0.7 @ (rated / rated.sum(axis=1)[:, None]) ** 0.7
    expected = rated @ keep_best(walks / rated.sum(axis=0) ** 0.5, 5)
    np.testing.assert_allclose(all_scores("rp3beta", small_split, alpha=0.7, neighbors=5), expected)


def test_distinct_negatives_are_the_items_that_a_user_lacks():
    rated = sparse.csr_matrix([[1, 0, 1, 0, 0], [1, 1, 1, 1, 1]])
    assert sorted(negatives.distinct_negatives(rated.indptr, rated.indices, 5, np.array([3, 0]), 0)) == [1, 3, 4]


def test_even_draws_give_each_rated_or_lacked_item_equally_often():
    rated = sparse.csr_matrix([[1, 0, 1, 0, 0], [1, 1, 1, 1, 1]])
    draws = np.tile(np.arange(6) / 6 + 0.01, (2, 1))
    had, lacked = negatives.one_of_each(rated.indptr, rated.indices, 5, np.zeros(6, np.int64), draws)
    assert (had.tolist(), lacked.tolist()) == ([0, 0, 0, 2, 2, 2], [1, 1, 3, 3, 4, 4])
