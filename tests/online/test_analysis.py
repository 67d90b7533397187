"""From a log to its analysis."""

import shutil

import numpy as np
import pandas as pd
import pytest
from statsmodels.api import OLS, add_constant

import bench
from bench.tracking.opening import open_store


def test_clustered_errors_against_statsmodels(workspace):
    generator = np.random.default_rng(0)
    users = generator.integers(400, size=8_000)
    log = pd.DataFrame(
        {"user": users, "variant": users % 2, "click": generator.random(8_000) < generator.beta(1, 4, 400)[users]}
    )
    fitted = OLS(log["click"].astype(float), add_constant(log["variant"])).fit(
        cov_type="cluster", cov_kwds={"groups": users}
    )
    for lift in bench.abtest(path=log, outcomes=["click", "ctr"]).lifts.itertuples():
        assert (lift.low, lift.high) == pytest.approx(tuple(fitted.conf_int().loc["variant"]), abs=3e-4)


@pytest.fixture
def abtest_of_sample(real_data, cli):
    def analyse(name, *overrides):
        return cli("abtest", f"path={real_data / 'samples/online' / name}", *overrides, "format=json")

    return analyse


def test_open_bandit_men(abtest_of_sample):
    finished = abtest_of_sample("open_bandit_men.csv.gz", "variant=policy", "outcomes=[click]")
    (click,) = finished.json["outcomes"]
    assert click["means"] == {"bts": 0.0069, "random": 0.0046}
    assert round(click["p"], 4) == 0.0315
    assert "rows are taken as independent" in finished.err


def test_open_bandit_women(abtest_of_sample):
    assert abtest_of_sample("open_bandit_women.csv.gz", "variant=policy").json["outcomes"][0]["p"] > 0.05


def test_cookie_cats(abtest_of_sample):
    analysis = abtest_of_sample("cookie_cats.csv", "variant=version", "user=userid", "outcomes=[retention_7]").json
    (retention,) = analysis["outcomes"]
    assert retention["means"] == pytest.approx({"gate_30": 0.1902, "gate_40": 0.1820}, abs=5e-5)
    assert round(retention["p"], 5) == 0.00155
    assert round(analysis["sample_ratio"]["p"], 4) == 0.0086


@pytest.fixture(scope="module")
def shared_workspace(empty_workspace, tmp_path_factory):
    return shutil.copytree(empty_workspace, tmp_path_factory.mktemp("abtest") / "results")


@pytest.fixture(scope="module")
def three_variants(shared_workspace):
    """User 7 is in two variants, and users 8 and 9 are assigned to `a` but have no event."""
    log = pd.DataFrame(
        {"user": [1, 2, 3, 4, 5, 6, 7, 7], "arm": list("aabbccab"), "revenue": [4, 2, 9, 3, 1, 1, 99, 99]}
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        return bench.abtest(
            path=log,
            assignments=pd.DataFrame({"user": [8, 9], "arm": ["a", "a"]}),
            control="c",
            allocation={"a": 2, "b": 1, "c": 1},
            outcomes="revenue_per_user",
            workspace=shared_workspace,
        )


def test_the_means_are_over_each_variants_assigned_users(three_variants):
    assert three_variants.to_dict()["outcomes"][0]["means"] == {"a": 1.5, "b": 6, "c": 1}


def test_users_in_two_variants_are_counted(three_variants):
    assert three_variants.to_dict()["users_in_several_variants"] == 1


def test_users_without_events_are_counted(three_variants):
    assert three_variants.to_dict()["users_without_events"] == 2


def test_the_sample_ratio_is_held_against_the_allocation(three_variants):
    assert three_variants.to_dict()["sample_ratio"]["p"] == 1


def test_each_variant_is_tested_against_the_control(three_variants):
    assert three_variants.lifts["variant"].tolist() == ["a", "b"]


def test_p_is_corrected_for_all_variants(three_variants):
    assert three_variants.lifts["p_adjusted"].min() == pytest.approx(2 * three_variants.lifts["p"].min())


def test_the_means_are_stored(three_variants, shared_workspace):
    with open_store(shared_workspace) as store:
        (run,) = store.search("FINISHED", kind="abtest")
    assert run.values["revenue_per_user/mean/b"] == 6
