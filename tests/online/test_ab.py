import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.api import OLS, add_constant
from statsmodels.stats.power import NormalIndPower
from statsmodels.stats.proportion import confint_proportions_2indep, proportions_chisquare, proportions_ztest

import bench
from bench.metrics.concentration import entropy, gini_index
from bench.online.estimates import jackknife, ratio
from bench.online.tests import any_difference, lift


def mean_of(values):
    return ratio(np.arange(len(values)), np.asarray(values))


def compared(a, b, share_units=False):
    return lift(a, b, 0.05, 0.8, share_units)


def test_proportions_against_statsmodels():
    a, b, c = (mean_of(np.arange(size) < hits) for hits, size in ((60, 500), (40, 600), (50, 550)))
    found = compared(a, b)
    assert found["p"] == pytest.approx(proportions_ztest([60, 40], [500, 600])[1])
    # statsmodels' restricted estimate is slightly off the likeliest one, which moves its upper end by 0.0004.
    assert (found["low"], found["high"]) == pytest.approx(
        confint_proportions_2indep(60, 500, 40, 600, method="score", correction=False), abs=5e-4
    )
    quotients = confint_proportions_2indep(60, 500, 40, 600, method="score", compare="ratio", correction=False)
    assert (found["relative_low"] + 1, found["relative_high"] + 1) == pytest.approx(quotients, rel=1e-5)
    assert found["relative"] == pytest.approx(0.8)
    assert any_difference([a, b, c]) == pytest.approx(
        proportions_chisquare(np.array([60, 40, 50]), np.array([500, 600, 550]))[1]
    )


def test_means_against_scipy():
    a, b = np.random.default_rng(0).normal(5, 1, (2, 400))
    found, welch = compared(mean_of(a), mean_of(b)), stats.ttest_ind(a, b, equal_var=False)
    assert (found["p"], found["low"], found["high"]) == pytest.approx((welch.pvalue, *welch.confidence_interval()))
    effect = NormalIndPower().solve_power(nobs1=400, alpha=0.05, power=0.8)
    assert found["detectable"] == pytest.approx(effect * np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2), rel=1e-3)
    assert compared(mean_of(a), mean_of(a * 0.9 + b * 0.1), True)["p"] == pytest.approx(
        stats.ttest_rel(a, a * 0.9 + b * 0.1).pvalue, rel=0.02
    )


def test_clustered_errors_against_statsmodels(workspace):
    generator = np.random.default_rng(0)
    users = generator.integers(400, size=8_000)
    log = pd.DataFrame(
        {"user": users, "variant": users % 2, "click": generator.random(8_000) < generator.beta(1, 4, 400)[users]}
    )
    fitted = OLS(log["click"].astype(float), add_constant(log["variant"])).fit(
        cov_type="cluster", cov_kwds={"groups": users}
    )
    for found in bench.abtest(path=log, outcomes=["click", "ctr"]).lifts.itertuples():
        assert (found.low, found.high) == pytest.approx(tuple(fitted.conf_int().loc["variant"]), abs=3e-4)


def test_a_a_tests_with_correlated_rows_reject_one_time_in_twenty():
    generator = np.random.default_rng(0)

    def arm():
        rows = generator.geometric(1 / 30, 300)
        return generator.binomial(rows, generator.beta(1, 6, 300)), rows

    arms = [(arm(), arm()) for _ in range(1_000)]
    assert (
        0.035 < np.mean([compared(*(ratio(np.arange(300), *own) for own in pair))["p"] < 0.05 for pair in arms]) < 0.065
    )
    by_row = [proportions_ztest([own[0].sum() for own in pair], [own[1].sum() for own in pair])[1] for pair in arms]
    assert np.mean(np.array(by_row) < 0.05) > 0.4


@pytest.mark.parametrize("statistic", [gini_index, entropy])
def test_a_a_tests_of_the_sales_distribution(statistic):
    generator = np.random.default_rng(0)

    def arm():
        return jackknife(
            np.repeat(np.arange(200), 3), np.repeat(generator.zipf(1.5, 200) % 30, 3), np.ones(600), 30, statistic
        )

    assert 0.015 < np.mean([compared(arm(), arm())["p"] < 0.05 for _ in range(200)]) < 0.09


def test_open_bandit_and_cookie_cats(real_data, cli):
    def analysed(name, *overrides):
        return cli("abtest", f"path={real_data / 'samples/online' / name}", *overrides, "format=json")

    finished = analysed("open_bandit_men.csv.gz", "variant=policy", "outcomes=[click]")
    (men,) = finished.json["outcomes"]
    assert (men["means"], round(men["p"], 4)) == ({"bts": 0.0069, "random": 0.0046}, 0.0315)
    assert "rows are taken as independent" in finished.err
    assert analysed("open_bandit_women.csv.gz", "variant=policy").json["outcomes"][0]["p"] > 0.05
    cats = analysed("cookie_cats.csv", "variant=version", "user=userid", "outcomes=[retention_7]").json
    assert cats["outcomes"][0]["means"] == pytest.approx({"gate_30": 0.1902, "gate_40": 0.1820}, abs=5e-5)
    assert (round(cats["outcomes"][0]["p"], 5), round(cats["sample_ratio"]["p"], 4)) == (0.00155, 0.0086)


def test_three_variants_with_assignments_and_a_user_in_two(workspace, stored):
    log = pd.DataFrame(
        {"user": [1, 2, 3, 4, 5, 6, 7, 7], "arm": list("aabbccab"), "revenue": [4, 2, 9, 3, 1, 1, 99, 99]}
    )
    assigned = pd.DataFrame({"user": [8, 9], "arm": ["a", "a"]})
    result = bench.abtest(
        path=log, assignments=assigned, control="c", allocation={"a": 2, "b": 1, "c": 1}, outcomes="revenue_per_user"
    )
    document = result.to_dict()
    assert document["outcomes"][0]["means"] == {"a": 1.5, "b": 6, "c": 1}
    assert (document["users_in_several_variants"], document["users_without_events"], document["sample_ratio"]["p"]) == (
        1,
        2,
        1,
    )
    assert result.lifts["variant"].tolist() == ["a", "b"]
    assert result.lifts["p_adjusted"].min() == pytest.approx(2 * result.lifts["p"].min())
    assert stored(kind="abtest")[0].values["revenue_per_user/mean/b"] == 6
