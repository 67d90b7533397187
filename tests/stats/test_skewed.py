"""Intervals for sums of rare, heavy terms."""

import numpy as np
import pytest
from scipy import stats

from bench.stats.skewed import skewed_estimate


@pytest.mark.parametrize("clicks", [1, 3, 40])
def test_rare_clicks_of_one_weight_get_the_exact_binomial_interval(clicks):
    terms = np.arange(100_000) < clicks
    estimate = skewed_estimate(clicks, terms - terms.mean(), -terms.mean(), 1, 0.05)
    exact = stats.binomtest(clicks, len(terms)).proportion_ci()
    assert (estimate.low, estimate.high) == pytest.approx(np.multiply(exact, len(terms)), rel=0.005)


def test_many_even_terms_get_the_interval_and_the_p_of_a_t_test():
    terms = np.random.default_rng(0).uniform(-1, 1.004, 1_000_000)
    estimate = skewed_estimate(terms.mean(), (terms - terms.mean()) / len(terms), -1e-6, 1e-6, 0.05)
    test = stats.ttest_1samp(terms, 0)
    assert (estimate.low, estimate.high) == pytest.approx(test.confidence_interval(), rel=0.01)
    assert estimate.p == pytest.approx(test.pvalue, rel=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_the_interval_ends_at_zero_at_the_level_of_its_p(seed):
    generator = np.random.default_rng(seed)
    terms = generator.lognormal(size=200) * generator.choice([-1, 1], 200, p=[0.2, 0.8]) * (-1) ** seed
    arguments = terms.sum(), terms - terms.mean(), terms.min(), terms.max()
    at_p = skewed_estimate(*arguments, alpha=skewed_estimate(*arguments, 0.05).p)
    assert min(abs(at_p.low), abs(at_p.high)) == pytest.approx(0, abs=1e-3)
