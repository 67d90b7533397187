import numpy as np
import pandas as pd
import pytest

import bench

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.fixture
def small_log():
    """Forty users in each variant, of whom one and two buy."""
    rows = np.arange(160)
    items = np.random.default_rng(3).integers(12, size=160)
    return pd.DataFrame(
        {"user": rows // 2, "variant": rows // 80, "item": items, "purchase": np.isin(rows, [0, 80, 82])}
    )


def test_the_intervals_of_a_small_log_stay_in_range(small_log):
    for outcome in bench.abtest(path=small_log).to_dict()["outcomes"]:
        for low, high in outcome["intervals"].values():
            assert low is high is None or 0 <= low < high <= 1, outcome["name"]
        assert all(lift["relative_low"] is None or lift["relative_low"] > -1 for lift in outcome["lifts"])


def test_the_relative_lift_of_a_small_log(small_log):
    (lift,) = bench.abtest(path=small_log, outcomes="user_conversion").lifts.itertuples()
    assert (lift.relative, lift.relative_low, lift.relative_high) == pytest.approx((1, -0.729, 13.98), rel=0.02)


def test_the_relative_lift_agrees_with_p_whichever_is_the_control():
    clicks = np.r_[np.arange(10_000) < 69, np.arange(10_000) < 46]
    log = pd.DataFrame({"variant": np.repeat(["bts", "random"], 10_000), "click": clicks})
    up, down = (bench.abtest(path=log, control=name, outcomes="click").lifts.iloc[0] for name in ("random", "bts"))
    assert up["p"] < 0.05
    assert up["relative_low"] > 0 > down["relative_high"]
    assert 1 + up["relative_low"] == pytest.approx(1 / (1 + down["relative_high"]))


@pytest.mark.slow
def test_abtest_says_when_one_user_makes_most_of_a_lift(real_data):
    log = real_data / "samples/online/cookie_cats.csv"
    assert "1 user makes 96% of the lift" in str(bench.abtest(path=log, variant="version", outcomes="sum_gamerounds"))
    assert "of the lift" not in str(bench.abtest(path=log, variant="version", outcomes="retention_7"))
