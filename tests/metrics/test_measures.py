import doctest

import numpy as np
import pytest

import bench
from tests.metrics.oracles import SCIPY_MEASURES


@pytest.mark.parametrize("name", bench.measures.__all__)
def test_against_scipy(name):
    a, b = np.random.default_rng(0).normal(size=(2, 20, 16)).round(1)
    np.testing.assert_allclose(getattr(bench.measures, name)(a, b), list(map(SCIPY_MEASURES[name], a, b)), atol=1e-12)


@pytest.mark.parametrize("name", bench.measures.__all__)
def test_batches_broadcast(name):
    a, b = np.random.default_rng(0).normal(size=(2, 20, 16))
    assert getattr(bench.measures, name)(a[:, None], b[None, :3]).shape == (20, 3)


def test_degenerate_vectors():
    assert bench.measures.cosine([0, 0], [1, 2]) == bench.measures.pearson([0.1] * 3, [1, 2, 4]) == 0


def test_vectors_of_different_lengths_are_refused():
    with pytest.raises(bench.InputError, match="one length"):
        bench.measures.euclidean([1], [1, 2])


def test_the_docstring():
    assert doctest.testmod(bench.measures) == (0, 2)
