import numpy as np
import pytest
from scipy import stats

from bench.stats.paired import mean_interval, paired_test

USERS = 300


def noisy_model(generator, skill, seeds):
    """Each seed shifts all users a little, and each user on their own."""
    return skill + generator.normal(0, 0.012, (seeds, 1)) + generator.normal(0, 0.1, (seeds, len(skill)))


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


def test_equal_values_do_not_differ():
    values = np.random.default_rng(0).random(20)
    assert paired_test(np.tile(values, (5, 1)), values[None]).p == 1


def test_the_same_gain_for_every_user_gets_the_sign_test():
    assert paired_test(np.ones((1, 20)), np.zeros((1, 20))).p == stats.binomtest(20, 20).pvalue


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_a_model_is_seldom_called_different_from_itself(seeds):
    generator = np.random.default_rng(seeds)
    skill = generator.random(USERS)
    draws = [(noisy_model(generator, skill, seeds), noisy_model(generator, skill, seeds)) for _ in range(400)]
    assert np.mean([paired_test(a, b).p < 0.05 for a, b in draws]) <= 0.08
    assert np.mean([stats.ttest_rel(a.mean(axis=0), b.mean(axis=0)).pvalue < 0.05 for a, b in draws]) > 0.25


@pytest.fixture(scope="module")
def equal_models():
    """Pairs of models whose true mean is 0.5, each on users of its own."""
    generator = np.random.default_rng(0)
    return [[noisy_model(generator, generator.random(USERS), 5) for _ in range(2)] for _ in range(600)]


def test_equal_models_are_called_different_one_time_in_twenty(equal_models):
    assert 0.025 < np.mean([paired_test(a, b).p < 0.05 for a, b in equal_models]) < 0.075


def test_the_interval_covers_the_true_mean(equal_models):
    estimates = [mean_interval(a) for a, _ in equal_models]
    assert 0.925 < np.mean([estimate.low < 0.5 < estimate.high for estimate in estimates]) < 0.98


def test_a_large_difference_is_found_with_two_seeds():
    generator = np.random.default_rng(0)
    skill = generator.random(USERS)
    better = skill + generator.normal(0.2, 0.2, USERS) + generator.normal(0, 0.05, (2, USERS))
    assert paired_test(better, skill[None]).p < 0.001


def test_the_interval_of_rare_hits_covers_their_mean_from_above_zero():
    generator = np.random.default_rng(0)
    samples = [generator.random((1, 60)) * (generator.random(60) < 0.06) for _ in range(500)]
    estimates = [mean_interval(sample, bounds=(0, 1)) for sample in samples]
    shown = [estimate for estimate in estimates if not np.isnan(estimate.low)]
    assert len(shown) > len(estimates) / 2
    assert np.mean([estimate.low <= 0.03 <= estimate.high for estimate in shown]) > 0.9
    assert min(estimate.low for estimate in shown) > 0


def test_splits_by_hand():
    a = np.array([[[1.0, 2, 6]], [[2, 4, 9]]])
    difference = paired_test(a, np.zeros_like(a), overlap=0.25)
    of_users, of_splits = np.var([1.5, 3, 7.5], ddof=1) / 3, np.var([3, 5], ddof=1) * (1 / 2 + 0.25)
    degrees = (of_users + of_splits) ** 2 / (of_users**2 / 2 + of_splits**2)
    assert (difference.value, difference.p) == pytest.approx(
        (4, 2 * stats.t.sf(4 / np.sqrt(of_users + of_splits), degrees))
    )


def test_a_model_is_seldom_called_different_from_itself_over_folds():
    generator = np.random.default_rng(0)

    def model():
        return (
            generator.normal(0, 0.02, (1, 3, 1))
            + generator.normal(0, 0.01, (5, 3, 1))
            + generator.normal(0, 0.1, (5, 3, 200))
        )

    assert sum(paired_test(model(), model(), overlap=0.25).p < 0.05 for _ in range(200)) <= 16


@pytest.mark.parametrize("swing", [0, 0.02, 0.2])
def test_windows_that_share_users_raise_few_false_alarms(swing):
    """The models are equal on average. Each user favours one of them throughout, and each window does by `swing`."""
    generator = np.random.default_rng(0)
    alarms = 0
    for _ in range(2_000):
        gains = generator.normal(0, 0.3, 200) + generator.normal(0, 0.2, (3, 1, 200))
        gains += generator.normal(0, swing, (3, 1, 1))
        gains[generator.random(gains.shape) < 0.3] = np.nan
        gains = gains[:, :, ~np.isnan(gains).all(axis=(0, 1))]
        alarms += paired_test(gains, gains * 0).p < 0.05
    assert alarms / 2_000 <= (0.05 if swing < 0.1 else 0.085)  # three windows say little about a large swing
