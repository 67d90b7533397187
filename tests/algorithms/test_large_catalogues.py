"""The models and kernels for large catalogues, each against a plain calculation or a library."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bench
from bench.algorithms.kernels import item_pairs, neighbours
from bench.algorithms.kernels.shared_work import sharing_work
from bench.algorithms.kernels.sparse_product import product
from bench.fitting.fit_task import FitTask
from bench.fitting.task import RunContents
from bench.protocols.split import Split
from perf import generate
from tests.helpers import MOST_RATED, algorithm, fit, load, write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def train():
    return load(generate.ratings(300, 1_500, 12_000))


def fitted(name, train, **settings):
    with FitTask(algorithm(name, **settings), 0, "cpu", 2, 10).fitted(Split(train, train), 2, RunContents()) as model:
        return model.recommender


def ones(train):
    return (train.matrix > 0).toarray().astype(float)


@pytest.mark.parametrize("density", [0.002, 0.05, 0.6])
def test_the_sparse_product_has_scipys_digits(density):
    left, right = (sparse.random(*shape, density, "csr", random_state=0) for shape in ((40, 300), (300, 200)))
    assert np.array_equal(product(left, right).toarray(), (left @ right).toarray())


@pytest.mark.parametrize(("regularization", "dtype"), [(100, np.float32), (1e-3, np.float64), (1e-7, np.float64)])
def test_ease_takes_single_precision_only_where_it_is_accurate(train, regularization, dtype):
    weights = fitted("ease", train, regularization=regularization).weights
    inverse = np.linalg.inv(ones(train).T @ ones(train) + regularization * np.eye(train.shape[1]))
    expected = np.eye(len(inverse)) - inverse / inverse.diagonal()
    assert weights.dtype == dtype and np.linalg.norm(weights - expected) < 1e-4 * np.linalg.norm(expected)


def test_ease_holds_one_matrix_of_single_precision(train):
    model = fitted("ease", train)
    tracemalloc.start()
    model.fit(train)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * 4 * train.shape[1] ** 2


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("has_weights", [False, True])
def test_ials_finds_the_vectors_of_implicit(train, exact, has_weights):
    train = replace(train, has_weights=has_weights)
    ours, theirs = (fitted(name, train, factors=10, epochs=3, exact=exact) for name in ("ials", "ials_implicit"))
    np.testing.assert_allclose(ours.score(np.arange(300)), theirs.score(np.arange(300)), atol=5e-3)
    np.testing.assert_allclose(ours.score_histories(train), theirs.score_histories(train), atol=5e-3)


def test_gfcf_is_its_formula(train):
    rated = ones(train)
    roots = np.sqrt(rated.sum(axis=0))
    normalised = rated / np.sqrt(rated.sum(axis=1, keepdims=True)) / roots
    vectors = np.linalg.svd(normalised, full_matrices=False)[2][:8]
    expected = rated @ normalised.T @ normalised + 0.3 * (rated / roots) @ vectors.T @ vectors * roots
    np.testing.assert_allclose(fitted("gfcf", train, factors=8).score(np.arange(300)), expected, atol=2e-3)


def test_itemknn_by_the_dot_product_counts_shared_users(train):
    shared = ones(train).T @ ones(train)
    np.fill_diagonal(shared, 0)
    assert np.array_equal(fitted("itemknn", train, similarity="dot", neighbors=1_500).weights.toarray(), shared)


@pytest.mark.parametrize(
    ("name", "setting", "module", "counting"),
    [("ease", "regularization", item_pairs, "_gram"), ("itemknn", "neighbors", neighbours, "product")],
)
def test_trials_count_pairs_once_and_get_the_same_lists(name, setting, module, counting, small_split, monkeypatch):
    alone = [fit(name, small_split, **{setting: value})[0].lists for value in (3, 30)]
    count, calls = getattr(module, counting), []
    monkeypatch.setattr(module, counting, lambda *arguments: calls.append(1) or count(*arguments))
    with sharing_work():
        shared = [fit(name, small_split, **{setting: value})[0].lists for value in (3, 30)]
    assert len(calls) == 1 and np.array_equal(alone, shared)


@pytest.mark.parametrize("scores", ["self.counts", "self.counts[None]", "sparse.csr_matrix(super().score(users))"])
def test_a_plug_in_may_return_one_row_or_a_sparse_matrix(scores, workspace):
    source = f"from scipy import sparse\n{MOST_RATED}\nclass Brief(MostRated):\n    def score(self, users):\n"
    write({"brief.py": f"{source}        return {scores}\n"})
    keys = {"dataset": "ratings.csv", "metrics": ["ndcg", "auc"], "available": pd.DataFrame({"item": range(0, 90, 3)})}
    assert (
        bench.run(algorithm="brief.py:Brief", **keys).metrics
        == bench.run(algorithm="my_model.py:MostRated", **keys).metrics
    )


def test_gowallas_long_row_runs_only_on_request(real_data, cli):
    printed = cli("reproduce", "paper=anelli2023", "dry_run=true").out
    assert "Would train: gfcf" in printed and "Would train: lightgcn" not in printed and "hours" in printed
    printed = cli("reproduce", "paper=anelli2023", "algorithms=[lightgcn]", "dry_run=true").out
    assert "Would train: lightgcn" in printed and "hours" in printed


def test_popularity_on_gowalla(real_data, workspace):
    assert set(bench.reproduce(paper="anelli2023", algorithms=["popularity"]).cells["verdict"]) == {"exact"}


def test_a_row_on_request_is_not_run_and_fails_no_strict_check(workspace):
    paper = "title: T\npublished: p.csv\ntables: [{table: 1, datasets: [ratings.csv], algorithms: [popularity, ease], "
    printed = "table,dataset,subject,metric,published,tolerance\n1,ratings.csv,popularity,ndcg@10,0.5,1\n"
    write(
        {"paper.yaml": paper + "on_request: {ease: a day}}]", "p.csv": printed + "1,ratings.csv,ease,ndcg@10,0.5,1\n"}
    )
    cells = bench.reproduce(paper="paper.yaml", strict=True).cells
    assert cells["verdict"].tolist() == ["within-noise", "not-run"] and "takes a day" in cells["reason"][1]


def test_the_graph_papers_files_are_downloaded_apart(mirror, cli):
    for name, items in {"yelp2018": "1 2", "amazon-book": "1 2 3"}.items():
        write({mirror / name / "train.txt": f"0 {items}\n1 2 4\n", mirror / name / "test.txt": "0 4\n1\n"})
    found = [
        cli("data", f"dataset={name}", "split=published", "format=json").json for name in ("yelp2018", "amazon-book")
    ]
    assert [(facts["train_rows"], facts["test_rows"]) for facts in found] == [(4, 1), (5, 1)]
