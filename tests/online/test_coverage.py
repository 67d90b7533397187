"""Intervals cover the truth about as often as they claim, on small samples and rare events too."""

import numpy as np
import pytest

from bench.metrics.concentration import entropy, gini_index
from bench.online.estimates import jackknife, ratio
from bench.online.significance import interval_of, lift_over

pytestmark = pytest.mark.slow


def coverage(intervals, truth):
    shown = [(low, high) for low, high in intervals if low is not None and not np.isnan(low)]
    assert len(shown) > len(intervals) / 2
    return np.mean([low <= truth <= high for low, high in shown])


def lifts_of(draws):
    return [lift_over(control, variant, "variant", 0.05, 0.8, share_units=False) for variant, control in draws]


@pytest.fixture(scope="module", params=[(40, 0.1, 0.05), (2_000, 0.003, 0.002)], ids=["few units", "rare hits"])
def proportions(request):
    """The lifts of many experiments, and the true rates of the variant and the control."""
    size, *rates = request.param
    generator = np.random.default_rng(0)
    draws = [[ratio(np.arange(size), generator.random(size) < rate) for rate in rates] for _ in range(120)]
    return lifts_of(draws), *rates


def test_the_difference_of_proportions(proportions):
    lifts, rate, control_rate = proportions
    assert coverage([(lift.low, lift.high) for lift in lifts], rate - control_rate) > 0.9


def test_the_relative_lift_of_proportions(proportions):
    lifts, rate, control_rate = proportions
    assert coverage([(lift.relative_low, lift.relative_high) for lift in lifts], rate / control_rate - 1) > 0.9


def test_the_interval_of_proportions_agrees_with_p(proportions):
    lifts, _, _ = proportions
    assert [lift.p < 0.05 for lift in lifts] == [not lift.low <= 0 <= lift.high for lift in lifts]


@pytest.fixture(scope="module")
def rare_clicks():
    """Experiments on 40 users with many rows each. The variant's rate is 0.02, and the control's 0.01."""
    generator = np.random.default_rng(0)

    def arm(rate):
        rows = generator.geometric(0.1, 40)
        return ratio(np.arange(40), generator.binomial(rows, rate), rows)

    return [(arm(0.02), arm(0.01)) for _ in range(500)]


def test_the_rate_of_rare_clicks(rare_clicks):
    intervals = [interval_of(control, 0.05) for _, control in rare_clicks]
    assert coverage(intervals, 0.01) > 0.9
    assert np.nanmin(intervals) > 0


def test_the_relative_lift_of_rare_clicks(rare_clicks):
    assert coverage([(lift.relative_low, lift.relative_high) for lift in lifts_of(rare_clicks)], 1) > 0.9


@pytest.mark.parametrize(("statistic", "highest"), [(gini_index, 1), (entropy, np.inf)])
@pytest.mark.parametrize("buyers", [30, 300])
def test_the_sales_distribution(statistic, highest, buyers):
    generator = np.random.default_rng(0)
    shares = 1 / np.arange(1, 11) / (1 / np.arange(1, 11)).sum()
    estimates = [
        jackknife(np.arange(buyers), generator.choice(10, buyers, p=shares), np.ones(buyers), 10, statistic, highest)
        for _ in range(150)
    ]
    assert coverage([interval_of(estimate, 0.05) for estimate in estimates], statistic(shares)) > 0.85
