import doctest

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn.metrics import roc_auc_score

import bench
from bench.metrics.link_prediction import link_scores

SCIPY = {
    "cosine": lambda a, b: 1 - distance.cosine(a, b),
    "adjusted_cosine": lambda a, b: 1 - distance.correlation(a, b),
    "pearson": lambda a, b: stats.pearsonr(a, b).statistic,
    "spearman": lambda a, b: stats.spearmanr(a, b).statistic,
    "jaccard": lambda a, b: 1 - distance.jaccard(a > 0, b > 0),
    "hamming": lambda a, b: len(a) * distance.hamming(a > 0, b > 0),
    "euclidean": distance.euclidean,
    "manhattan": distance.cityblock,
    "chebyshev": distance.chebyshev,
}


@pytest.mark.parametrize("name", bench.measures.__all__)
def test_against_scipy(name):
    a, b = np.random.default_rng(0).normal(size=(2, 20, 16)).round(1)
    np.testing.assert_allclose(getattr(bench.measures, name)(a, b), list(map(SCIPY[name], a, b)), atol=1e-12)
    assert getattr(bench.measures, name)(a[:, None], b[None, :3]).shape == (20, 3)


def test_degenerate_vectors():
    assert bench.measures.cosine([0, 0], [1, 2]) == bench.measures.pearson([0.1] * 3, [1, 2, 4]) == 0
    with pytest.raises(bench.InputError, match="one length"):
        bench.measures.euclidean([1], [1, 2])


def test_the_docstring():
    assert doctest.testmod(bench.measures) == (0, 2)


def test_link_scores_in_both_conventions():
    generator = np.random.default_rng(0)
    vectors, is_edge = generator.normal(0.2, 1, (80, 12)), np.arange(200) < 100
    left, right = generator.integers(80, size=(2, 200))
    found, a, b = link_scores(vectors, left, right, is_edge), vectors[left], vectors[right]
    values = {name: np.array(list(map(measure, a, b))).round(10) for name, measure in SCIPY.items()}
    signs = {name: -1 if name in ("euclidean", "manhattan", "chebyshev", "hamming") else 1 for name in SCIPY}
    assert found["standard"] == pytest.approx(
        {name: roc_auc_score(is_edge, signs[name] * values[name]) for name in SCIPY}, abs=2e-3
    )
    values["pearson"] = list(map(SCIPY["cosine"], a - a.mean(), b - b.mean()))
    values["hamming"] = ((a > 0.5) != (b > 0.5)).sum(axis=1)
    expected = {name: roc_auc_score(is_edge, values[name]) for name in SCIPY}
    assert found["paper"] == pytest.approx(expected | {"spearman": 3**0.5 * (expected["euclidean"] - 0.5)}, abs=2e-3)
