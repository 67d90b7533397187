import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import confint_proportions_2indep, proportions_chisquare, proportions_ztest

from bench.metrics.concentration import entropy, gini_index
from bench.online.estimates import jackknife, ratio
from bench.online.significance import any_difference_p, lift_over

A, B = np.random.default_rng(0).normal(5, 1, (2, 400))


def mean_of(values):
    return ratio(np.arange(len(values)), np.asarray(values))


def proportion(hits, size):
    return mean_of(np.arange(size) < hits)


def compared(variant, control, share_units=False):
    return lift_over(control, variant, "variant", 0.05, 0.8, share_units)


def test_proportions_get_the_pooled_z_test():
    lift = compared(proportion(60, 500), proportion(40, 600))
    assert lift.p == pytest.approx(proportions_ztest([60, 40], [500, 600])[1])


def test_the_difference_of_proportions_against_statsmodels():
    lift = compared(proportion(60, 500), proportion(40, 600))
    theirs = confint_proportions_2indep(60, 500, 40, 600, method="score", correction=False)
    # statsmodels' restricted estimate is slightly off the likeliest one, which moves its upper end by 0.0004.
    assert (lift.low, lift.high) == pytest.approx(theirs, abs=5e-4)


def test_the_relative_lift_of_proportions_against_statsmodels():
    lift = compared(proportion(60, 500), proportion(40, 600))
    theirs = confint_proportions_2indep(60, 500, 40, 600, method="score", compare="ratio", correction=False)
    assert (lift.relative_low + 1, lift.relative_high + 1) == pytest.approx(theirs, rel=1e-5)
    assert lift.relative == pytest.approx(0.8)


def test_three_proportions_get_the_chi_square_test():
    hits, sizes = np.array([60, 40, 50]), np.array([500, 600, 550])
    assert any_difference_p(list(map(proportion, hits, sizes))) == pytest.approx(proportions_chisquare(hits, sizes)[1])


def test_means_get_the_welch_test():
    lift = compared(mean_of(A), mean_of(B))
    welch = stats.ttest_ind(A, B, equal_var=False)
    assert (lift.p, lift.low, lift.high) == pytest.approx((welch.pvalue, *welch.confidence_interval()))


def test_the_detectable_lift_against_statsmodels():
    effect_size = NormalIndPower().solve_power(nobs1=400, alpha=0.05, power=0.8)
    deviation = np.sqrt((A.var(ddof=1) + B.var(ddof=1)) / 2)
    assert compared(mean_of(A), mean_of(B)).detectable == pytest.approx(effect_size * deviation, rel=1e-3)


def test_groups_that_share_their_units_get_a_paired_test():
    later = A * 0.9 + B * 0.1
    lift = compared(mean_of(A), mean_of(later), share_units=True)
    assert lift.p == pytest.approx(stats.ttest_rel(A, later).pvalue, rel=0.02)


def test_a_a_tests_with_correlated_rows_reject_one_time_in_twenty():
    generator = np.random.default_rng(0)
    users = np.arange(300)

    def arm():
        rows = generator.geometric(1 / 30, 300)
        return generator.binomial(rows, generator.beta(1, 6, 300)), rows

    by_user, by_row = [], []
    for _ in range(1_000):
        (clicks_a, rows_a), (clicks_b, rows_b) = arm(), arm()
        by_user.append(compared(ratio(users, clicks_a, rows_a), ratio(users, clicks_b, rows_b)).p)
        by_row.append(proportions_ztest([clicks_a.sum(), clicks_b.sum()], [rows_a.sum(), rows_b.sum()])[1])
    assert 0.035 < np.mean(np.array(by_user) < 0.05) < 0.065
    assert np.mean(np.array(by_row) < 0.05) > 0.4  # so the rows are correlated enough to matter


@pytest.mark.slow
@pytest.mark.parametrize("statistic", [gini_index, entropy])
def test_a_a_tests_of_the_sales_distribution(statistic):
    generator = np.random.default_rng(0)

    def arm():
        return jackknife(
            np.repeat(np.arange(200), 3), np.repeat(generator.zipf(1.5, 200) % 30, 3), np.ones(600), 30, statistic
        )

    assert 0.015 < np.mean([compared(arm(), arm()).p < 0.05 for _ in range(200)]) < 0.09
