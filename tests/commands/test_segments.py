"""Who gains, against separate calculations from each user's values."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import bench
from tests.helpers import generated_items, generated_ratings, in_a_new_folder

pytestmark = pytest.mark.slow

RATINGS = generated_ratings()
IS_TEST = (RATINGS.index % 4 == 0) | (RATINGS["user"] <= 8) | (RATINGS["item"] < 12)
USERS = pd.DataFrame({"user": np.arange(1, 56), "age": np.resize([9, 30, 100], 55)})
OPTIONS = {
    "dataset": {"name": "file", "users": USERS, "items": generated_items()},
    "split": {"name": "files", "train": RATINGS[~IS_TEST], "test": RATINGS[IS_TEST]},
    "metrics": ["ndcg", "f1", "catalog_coverage"],
}
MODELS = ["content", "popularity"]


@pytest.fixture(scope="module")
def compared(tmp_path_factory, empty_workspace):
    with in_a_new_folder(tmp_path_factory, empty_workspace):
        result = bench.compare(algorithms=MODELS, by=["age"], **OPTIONS)
        runs = {name: bench.run(algorithm=name, **OPTIONS) for name in MODELS}
        values = pd.DataFrame({name: run.per_user["ndcg@10"] for name, run in runs.items()}).dropna()
        ages = USERS.astype(str).set_index("user")["age"].reindex(values.index).fillna("(not given)")
        return SimpleNamespace(
            result=result, files=[path.name for path in result.folder.iterdir()], runs=runs, values=values, ages=ages
        )


def test_each_segment_has_the_mean_of_its_users(compared):
    rows = compared.result.segments.query("by == 'age' and algorithm == 'content'")
    assert rows["value"].tolist() == ["9", "30", "100", "(not given)"]
    assert rows["users"].tolist() == compared.ages.value_counts()[rows["value"]].tolist()
    expected = compared.values["content"].groupby(compared.ages).mean()[rows["value"]]
    assert rows["mean"].tolist() == pytest.approx(expected.tolist())
    assert ((rows["low"] < rows["mean"]) & (rows["mean"] < rows["high"])).all()


def test_holms_correction_runs_over_the_segments(compared):
    tests = compared.result.segment_tests.query("by == 'age'")
    members = [compared.values[compared.ages == age] for age in tests["value"]]
    expected = [stats.ttest_rel(values["content"], values["popularity"]).pvalue for values in members]
    assert tests["p"].tolist() == pytest.approx(expected)
    assert tests["p_adjusted"].tolist() == pytest.approx(multipletests(expected, method="holm")[1])


def test_the_gap_is_the_best_segment_less_the_worst(compared):
    (gap,) = compared.result.gaps.query("by == 'age' and algorithm == 'content'").itertuples()
    means = compared.values["content"].groupby(compared.ages).mean()
    assert (gap.best, gap.worst) == (means.idxmax(), means.idxmin())
    assert gap.gap == pytest.approx(means.max() - means.min())


def test_warm_and_cold_users_are_shown_apart(compared):
    rows = compared.result.segments.query("by == 'warm or cold users' and algorithm == 'content'")
    is_cold = compared.values.index.astype(int) <= 8
    expected = {"warm": compared.values["content"][~is_cold].mean(), "cold": compared.values["content"][is_cold].mean()}
    assert dict(zip(rows["value"], rows["mean"], strict=True)) == pytest.approx(expected)


def test_known_and_new_items_are_shown_apart(compared):
    rows = compared.result.segments.query("by == 'known or new items' and value == 'new'").set_index("algorithm")
    new_rows = RATINGS.query("item < 12")[["user", "item"]].astype(str)
    found = new_rows.merge(compared.runs["content"].recommendations, how="left")["rank"].notna()
    assert rows["mean"]["content"] == pytest.approx(found.groupby(new_rows["user"].to_numpy()).mean().mean())
    assert rows["mean"]["content"] > rows["mean"]["popularity"] == 0


def test_the_text_and_the_folder_have_them(compared):
    for title in ("ndcg@10 by age", "ndcg@10 by warm or cold users", "recall@10 by known or new items"):
        assert title in str(compared.result)
    assert {"segments.csv", "segment_tests.csv", "gaps.csv"} <= set(compared.files)


@pytest.mark.parametrize(
    ("users", "cause"),
    [
        (None, "Give dataset.users=FILE"),
        (USERS.rename(columns={"age": "ages"}), "Did you mean 'ages'"),
        (USERS.assign(age=[[1, 2]] * 55), "holds lists"),
        (pd.DataFrame({"user": range(200), "age": range(200)}), "the limit is 100"),
    ],
)
def test_a_column_that_gives_no_segments_is_refused_before_training(stored, users, cause):
    with pytest.raises(bench.InputError, match=cause):
        bench.compare(dataset={"path": generated_ratings(users=150), "users": users}, algorithms=["ease"], by="age")
    assert not stored(None)
