"""A small event log, worked out by hand."""

import io
import math
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.metrics.registry import business_metrics

LOG = """user,timestamp,item,category,click,watch_share,play,purchase,revenue
ann,2024-01-01 10:00,A,x,1,0.9,1,1,10
ann,2024-01-01 11:00,B,x,1,0.2,1,1,5
ann,2024-01-02 09:00,C,y,1,0.5,0,1,15
bob,2024-01-01 23:00,A,x,1,0.1,0,1,10
bob,2024-01-03 01:00,D,y,0,,0,0,
cy,2024-01-01 12:00,E,y,0,,0,0,
cy,2024-01-01 13:00,A,x,1,0.4,1,0,
dee,2024-01-03 08:00,B,x,0,,0,0,
"""
# A sells twice, B and C once, D and E never. The log cannot show a return of dee, who comes on its last day.
BY_HAND = {
    "ctr": 5 / 8,
    "long_ctr": 2 / 8,
    "take_rate": 3 / 8,
    "conversion": 4 / 8,
    "click_conversion": 4 / 5,
    "user_conversion": 2 / 4,
    "revenue_per_user": 40 / 4,
    "revenue_per_impression": 40 / 8,
    "sales_gini": 20 / 25 / (2 * 0.8),
    "sales_entropy": 1.5,
    "sales_long_tail": 2 / 4,
    "purchase_diversity": 2 / 3,
    "engagement": 5 / 4,
    "active_days": 6 / 4,
    "retention@1": 1 / 3,
    "retention@2": 1 / 3,
    "churn@1": 2 / 3,
    "churn@2": 1 / 3,
}


@pytest.fixture
def log(workspace):
    return pd.read_csv(io.StringIO(LOG))


def test_every_business_metric_is_worked_out_here():
    assert {name.partition("@")[0] for name in BY_HAND} == set(business_metrics())


def test_every_business_metric(workspace):
    Path("log.csv").write_text(LOG)
    result = bench.abtest(path="log.csv", outcomes=list(BY_HAND))
    assert result.means["all"].to_dict() == pytest.approx(BY_HAND)
    assert result.to_dict()["outcomes"][-1]["left_out"] == {"all": 1}


def test_each_works_as_an_outcome_of_a_test(log):
    both = pd.concat([log.assign(arm="a"), log.assign(arm="b", user=log["user"] + "2")])
    result = bench.abtest(path=both, outcomes=list(BY_HAND))
    assert result.means["a"].to_dict() == result.means["b"].to_dict() == pytest.approx(BY_HAND)
    assert result.lifts["difference"].tolist() == [0] * len(BY_HAND)
    assert result.lifts["p"].dropna().tolist() == [1] * (len(BY_HAND) - 3)  # too few buyers for the others


def test_before_and_after_a_date(log):
    means = bench.abtest(path=log, change_date="2024-01-02", outcomes=["sales_entropy", "ctr"]).means
    assert means.loc["sales_entropy"].to_dict() == pytest.approx({"before": math.log2(3) - 2 / 3, "after": 0})
    assert means.loc["ctr"].to_dict() == pytest.approx({"before": 4 / 5, "after": 1 / 3})


def test_a_log_with_a_row_for_each_event(workspace):
    events = pd.DataFrame({"user": list("aaabbb"), "Event": ["impression", "Click", "purchase"] + ["impression"] * 3})
    means = bench.abtest(path=events).means["all"]
    assert (means["ctr"], means["user_conversion"]) == (1 / 4, 1 / 2)


def test_nothing_is_made_up_from_other_columns(log):
    assert list(bench.abtest(path=log[["click"]]).means.index) == ["ctr"]


def test_a_metric_without_its_column_is_an_error(log):
    with pytest.raises(bench.InputError, match="take_rate needs a play column"):
        bench.abtest(path=log.drop(columns="play"), outcomes="take_rate")


def test_a_misspelt_outcome_gets_a_suggestion(log):
    with pytest.raises(bench.InputError, match="Did you mean 'revenue'"):
        bench.abtest(path=log, outcomes=["click", "revenu"])
