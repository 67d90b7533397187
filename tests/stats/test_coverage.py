"""Intervals cover the truth about as often as they claim, on small samples and rare events too."""

import numpy as np
import pytest
from scipy import stats

from bench.metrics.concentration import entropy, gini_index
from bench.online.estimates import jackknife, ratio
from bench.online.tests import interval_of, lift
from bench.stats.paired import mean_interval, paired_test


def covers(ends, truth):
    shown = [(low, high) for low, high in ends if not np.isnan(low)]
    assert len(shown) > len(ends) / 2
    return np.mean([low <= truth <= high for low, high in shown])


@pytest.mark.parametrize(("size", "rates"), [(40, (0.1, 0.05)), (2_000, (0.003, 0.002))])
def test_proportions(size, rates):
    generator = np.random.default_rng(0)
    draws = [[ratio(np.arange(size), generator.random(size) < rate) for rate in rates] for _ in range(120)]
    lifts = [lift(*pair, 0.05, 0.8, False) for pair in draws]
    assert covers([(own["low"], own["high"]) for own in lifts], rates[0] - rates[1]) > 0.9
    assert covers([(own["relative_low"], own["relative_high"]) for own in lifts], rates[0] / rates[1] - 1) > 0.9
    assert [own["p"] < 0.05 for own in lifts] == [not own["low"] <= 0 <= own["high"] for own in lifts]


def test_rare_clicks_clustered_by_user():
    generator = np.random.default_rng(0)

    def arm(rate):
        rows = generator.geometric(0.1, 40)
        return ratio(np.arange(40), generator.binomial(rows, rate), rows)

    draws = [(arm(0.02), arm(0.01)) for _ in range(500)]
    ends = [interval_of(pair[1], 0.05) for pair in draws]
    assert covers(ends, 0.01) > 0.9 and np.nanmin(ends) > 0
    lifts = [lift(*pair, 0.05, 0.8, False) for pair in draws]
    assert covers([(own["relative_low"], own["relative_high"]) for own in lifts], 1) > 0.9


@pytest.mark.parametrize(("statistic", "highest"), [(gini_index, 1), (entropy, np.inf)])
@pytest.mark.parametrize("buyers", [30, 300])
def test_the_sales_distribution(statistic, highest, buyers):
    generator, shares = np.random.default_rng(0), 1 / np.arange(1, 11) / (1 / np.arange(1, 11)).sum()
    samples = [
        jackknife(np.arange(buyers), generator.choice(10, buyers, p=shares), np.ones(buyers), 10, statistic, highest)
        for _ in range(150)
    ]
    assert covers([interval_of(own, 0.05) for own in samples], statistic(shares)) > 0.85


def test_a_mean_of_rare_hits():
    generator = np.random.default_rng(0)
    found = [
        mean_interval(generator.random((1, 60)) * (generator.random(60) < 0.06), bounds=(0, 1)) for _ in range(500)
    ]
    assert covers([(own.low, own.high) for own in found], 0.03) > 0.9 and np.nanmin([own.low for own in found]) > 0


def test_splits_by_hand():
    a = np.array([[[1.0, 2, 6]], [[2, 4, 9]]])
    found = paired_test(a, np.zeros_like(a), overlap=0.25)
    of_users, of_splits = np.var([1.5, 3, 7.5], ddof=1) / 3, np.var([3, 5], ddof=1) * (1 / 2 + 0.25)
    degrees = (of_users + of_splits) ** 2 / (of_users**2 / 2 + of_splits**2)
    assert (found.value, found.p) == pytest.approx((4, 2 * stats.t.sf(4 / np.sqrt(of_users + of_splits), degrees)))


def test_a_model_is_seldom_called_different_from_itself_over_folds():
    generator = np.random.default_rng(0)

    def model():
        return (
            generator.normal(0, 0.02, (1, 3, 1))
            + generator.normal(0, 0.01, (5, 3, 1))
            + generator.normal(0, 0.1, (5, 3, 200))
        )

    assert sum(paired_test(model(), model(), overlap=0.25).p < 0.05 for _ in range(200)) <= 16
