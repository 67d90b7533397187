import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bench.metrics.link_prediction import link_scores
from tests.metrics.oracles import SCIPY_MEASURES

IS_EDGE = np.arange(200) < 100


@pytest.fixture(scope="module")
def scored():
    """The link scores of random pairs, and the two sides' vectors."""
    generator = np.random.default_rng(0)
    vectors = generator.normal(0.2, 1, (80, 12))
    left, right = generator.integers(80, size=(2, 200))
    return link_scores(vectors, left, right, IS_EDGE), vectors[left], vectors[right]


def by_scipy(a, b):
    return {name: np.array(list(map(measure, a, b))).round(10) for name, measure in SCIPY_MEASURES.items()}


def test_the_standard_convention_negates_distances(scored):
    scores, a, b = scored
    values = by_scipy(a, b)
    for distance in ("euclidean", "manhattan", "chebyshev", "hamming"):
        values[distance] = -values[distance]
    assert scores["standard"] == pytest.approx(
        {name: roc_auc_score(IS_EDGE, values[name]) for name in values}, abs=2e-3
    )


def test_the_paper_convention_has_the_quirks_of_the_tables(scored):
    scores, a, b = scored
    values = by_scipy(a, b)
    values["pearson"] = list(map(SCIPY_MEASURES["cosine"], a - a.mean(), b - b.mean()))
    values["hamming"] = ((a > 0.5) != (b > 0.5)).sum(axis=1)
    expected = {name: roc_auc_score(IS_EDGE, values[name]) for name in values}
    expected["spearman"] = 3**0.5 * (expected["euclidean"] - 0.5)
    assert scores["paper"] == pytest.approx(expected, abs=2e-3)
