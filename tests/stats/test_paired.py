import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from bench.stats.holm import holm
from bench.stats.paired import mean_interval, paired_test

USERS = 300


def noisy_model(generator, skill, seeds):
    """Each seed shifts all users a little, and each user on their own."""
    return skill + generator.normal(0, 0.012, (seeds, 1)) + generator.normal(0, 0.1, (seeds, len(skill)))


def test_holm_has_its_step_rule():
    assert holm([0.03, 0.04]) == pytest.approx([0.06, 0.06])
    assert holm([0.01, np.nan, 0.5]) == pytest.approx([0.02, np.nan, 0.5], nan_ok=True)


@pytest.mark.parametrize("count", [1, 3, 8])
def test_holm_against_statsmodels(count):
    values = np.random.default_rng(count).random(count).round(1) ** 2
    assert holm(values) == pytest.approx(multipletests(values, method="holm")[1])


def test_without_seed_noise_it_is_the_paired_t_test():
    a, b = np.random.default_rng(0).random((2, 1, 50))
    ours, theirs = paired_test(a, b), stats.ttest_rel(a[0], b[0])
    assert (ours.p, ours.low, ours.high) == pytest.approx((theirs.pvalue, *theirs.confidence_interval()))
    assert ours.effect_size == pytest.approx(theirs.statistic / 50**0.5)
    assert (ours.higher, ours.level, ours.lower) == ((a > b).sum(), 0, (a < b).sum())


def test_without_user_noise_it_is_the_welch_test():
    a, b = [0.1, 0.4, 0.2], [0.5, 0.9, 0.6, 0.65]
    ours = paired_test(*(np.tile(np.array(seeds)[:, None], 10) for seeds in (a, b)))
    assert ours.p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_without_any_noise():
    values = np.random.default_rng(0).random(20)
    assert paired_test(np.tile(values, (5, 1)), values[None]).p == 1
    assert paired_test(np.ones((1, 20)), np.zeros((1, 20))).p == stats.binomtest(20, 20).pvalue


@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_a_model_is_seldom_called_different_from_itself(seeds):
    generator = np.random.default_rng(seeds)
    skill = generator.random(USERS)
    draws = [(noisy_model(generator, skill, seeds), noisy_model(generator, skill, seeds)) for _ in range(400)]
    assert np.mean([paired_test(a, b).p < 0.05 for a, b in draws]) <= 0.08
    assert np.mean([stats.ttest_rel(a.mean(axis=0), b.mean(axis=0)).pvalue < 0.05 for a, b in draws]) > 0.25


def test_two_models_with_equal_means_on_resampled_users():
    generator = np.random.default_rng(0)
    draws = [[noisy_model(generator, generator.random(USERS), 5) for _ in range(2)] for _ in range(600)]
    assert 0.025 < np.mean([paired_test(a, b).p < 0.05 for a, b in draws]) < 0.075
    assert 0.925 < np.mean([(found := mean_interval(a)).low < 0.5 < found.high for a, _ in draws]) < 0.98


def test_a_large_difference_is_found_with_two_seeds():
    generator = np.random.default_rng(0)
    skill = generator.random(USERS)
    better = skill + generator.normal(0.2, 0.2, USERS) + generator.normal(0, 0.05, (2, USERS))
    assert paired_test(better, skill[None]).p < 0.001
