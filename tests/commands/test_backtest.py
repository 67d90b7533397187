"""Backtests, weights, repeats and the gate, through the commands."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.plugins.inspecting import abilities_of
from bench.support.locations import config_names
from perf.generate import shop_events
from tests.helpers import ROOT, algorithm, fit, generated_items, load, pairs, paper_split, with_propensities

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

WEIGHTS = {"view": 1, "cart": 3, "purchase": 5}
SHOP = shop_events(6_000, 200, 80)
BACKTEST = {"dataset": {"path": SHOP, "weights": WEIGHTS}, "relevant_events": "purchase", "split": "time_windows"}


def recall_of_popularity(frame, start, k=10):
    """The oracle: each user gets the most frequent items that they lack, and ties go by id."""
    past = frame[frame["timestamp"] < start]
    window = frame[frame["timestamp"].between(start, start + pd.Timedelta(days=30), inclusive="left")]
    order = past["item"].value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    recalls = []
    for user, items in window.groupby("user")["item"]:
        seen = set(past["item"][past["user"] == user])
        if relevant := set(items) - seen:
            listed = [item for item in order if item not in seen][:k]
            recalls.append(len(relevant.intersection(listed)) / len(relevant))
    return np.mean(recalls)


def assert_windows_equal_pandas(frame, dataset):
    result = bench.compare(
        dataset=dataset, split="time_windows", splits=3, algorithms=["popularity"], metrics="recall", ties="id"
    )
    end = frame["timestamp"].max().floor("D") + pd.Timedelta(days=1)
    starts = [end - pd.Timedelta(days=days) for days in (90, 60, 30)]
    expected = [recall_of_popularity(frame, start) for start in starts]
    assert result.windows["start"].tolist() == [str(start.date()) for start in starts]
    assert result.windows["mean"].tolist() == pytest.approx(expected)
    assert result.results["mean"].item() == pytest.approx(np.mean(expected))


def test_windows_equal_pandas():
    views = SHOP[SHOP["event"] == "view"].drop_duplicates(["user", "item"])
    assert_windows_equal_pandas(views, views)


def test_windows_of_ml_latest_small_equal_pandas(real_data):
    frame = pd.read_csv(real_data / "ml-latest-small/ratings.csv").rename(columns={"userId": "user", "movieId": "item"})
    assert_windows_equal_pandas(frame.assign(timestamp=pd.to_datetime(frame["timestamp"], unit="s")), "ml-latest-small")


def test_the_example_goes_from_events_to_lists(cli):
    shutil.copytree(ROOT / "examples", "examples")
    document = cli("compare", "study=examples/shop.yaml", "format=json").json
    lists = pd.read_csv("examples/shop_lists.csv")
    events = pd.read_csv("examples/generated_shop_events.csv")
    assert {check["outcome"] for check in document["gate"]} == {"shown"} and document["leaders"][0]["holds"]
    assert {row["value"] for row in document["segments"] if row["by"] == "country"} == {"Chile", "Ghana", "Nepal"}
    winner = next(model for model in document["algorithms"] if model["algorithm"] == document["lists"]["algorithm"])
    assert document["lists"]["settings"] == winner["settings_by_split"][-1]
    assert len(lists) == 3_000 and lists.merge(events[events["event"] == "purchase"]).empty
    assert "over time" in Path("results/report.html").read_text()
    cells = cli("reproduce", f"paper={document['folder']}", "format=json").json["cells"]
    assert {cell["verdict"] for cell in cells} == {"exact"}


class OnlyEarly:
    """Lists the least popular items once the log has reached May."""

    deterministic = True

    def fit(self, train):
        is_late = train.timestamps.max() > pd.Timestamp("2025-05-15").timestamp()
        self.scores = train.matrix.toarray() if not is_late else -train.matrix.toarray() - train.item_counts

    def score(self, users):
        return self.scores[users]


def test_a_winner_that_loses_a_window_is_said_to():
    result = bench.compare(algorithms=[OnlyEarly, "random"], splits=3, seeds=2, metrics="ndcg", **BACKTEST)
    assert result.leaders[["algorithm", "windows_ahead", "holds"]].to_numpy().tolist() == [["OnlyEarly", 2, False]]
    assert "only 2 of 3 windows" in str(result)


@pytest.mark.parametrize("name", [name for name in config_names("algorithm") if name != "sar_recommenders"])
def test_the_models_that_say_so_use_weights(name):
    is_declared = abilities_of(algorithm(name).load_class()).uses_weights
    row = next(line for line in (ROOT / "docs/logs.md").read_text().split("## Weights")[1].split("\n\n") if "|" in line)
    assert is_declared == (f"`{name}`" in row)
    if is_declared:
        events = SHOP.assign(item=SHOP["item"] % 40 * 3)
        splits = [
            paper_split(with_propensities(load(events, weights=weights, items=generated_items())))
            for weights in (WEIGHTS, WEIGHTS | {"view": 4})
        ]
        first, second = (fit(name, split)[0].lists for split in splits)
        assert (first != second).any()


def test_ease_on_weights_is_the_closed_form():
    model = bench.run(
        algorithm={"name": "ease", "regularization": 50}, keep_model=True, metrics="ndcg", **BACKTEST
    ).model
    past = SHOP[SHOP["timestamp"] < "2025-05-31"]
    matrix = past.assign(weight=past["event"].map(WEIGHTS).astype(float))
    matrix = matrix.pivot_table("weight", "user", "item", "sum", fill_value=0).to_numpy()
    inverse = np.linalg.inv(matrix.T @ matrix + 50 * np.eye(matrix.shape[1]))
    expected = matrix @ (np.eye(len(inverse)) - inverse / inverse.diagonal())
    np.testing.assert_allclose(model.score(np.arange(len(matrix))), expected, atol=1e-3)


def test_repeated_and_new_items_are_shown_apart():
    baskets = pairs({"u": "A A B A C", "v": "B B C B D", "w": "C D C D C"}).assign(timestamp=[1, 2, 2, 3, 3] * 3)
    keys = {"dataset": baskets, "split": "next_basket", "repeats": True, "k": 1}
    metrics = bench.run(algorithm="personal_popularity", **keys).metrics
    # u and v get their favourite back, and w one of two. Nobody gets a new item.
    assert (metrics["repeat_recall@1"], metrics["explore_recall@1"]) == (pytest.approx(2.5 / 3), 0)
    segments = bench.compare(algorithms=["personal_popularity", "popularity"], metrics="ndcg", **keys).segments
    assert segments.query("algorithm == 'personal_popularity'").set_index("value")["mean"].to_dict() == pytest.approx(
        {"repeated": 2.5 / 3, "new": 0}
    )


@pytest.mark.parametrize(
    ("models", "gate", "status", "message"),
    [
        ("[ease,popularity]", ["require=better"], 0, "It is shown that ease is better than popularity"),
        ("[ease,popularity]", ["require=better", "margin=0.9"], 1, "shown to be false"),
        ("[ease,random,popularity]", ["require=better"], 1, "require=better is not met"),
        ("[{name:popularity,label:twin},popularity]", ["require=not_worse"], 0, "is met"),
        ("[{name:popularity,label:twin},popularity]", ["require=better"], 1, "not met"),
        ("[random,popularity]", ["require=not_worse", "margin=0.5"], 0, "at most 0.5 behind"),
        ("[ease,popularity]", ["margin=0.1"], 2, "margin needs require"),
        ("[ease,popularity]", ["require=better", "reference=null"], 2, "reference=LABEL"),
        ("[ease,popularity]", ["require=better", "metrics=[gini,ndcg]"], 2, "Put another first"),
    ],
)
def test_the_gate(cli, models, gate, status, message):
    keys = ["dataset=ratings.csv", f"algorithms={models}", "reference=popularity", "metrics=ndcg", "seeds=2"]
    for _ in range(2):  # the second time, the comparison is stored
        finished = cli("compare", *keys, *gate, status=status)
        assert message in (finished.err if status else finished.out)


def test_a_margin_as_large_as_the_gain_cannot_be_decided(cli):
    keys = ["dataset=ratings.csv", "algorithms=[ease,popularity]", "reference=popularity", "require=better"]
    (check,) = cli("compare", *keys, "format=json").json["gate"]
    assert "too small" in cli("compare", *keys, f"margin={check['gain']}", status=1).err


def test_the_gate_is_the_comparisons_test_on_one_side():
    keys = {"dataset": "ratings.csv", "algorithms": ["svd", "als"], "metrics": "rmse", "seeds": 2, "reference": "als"}
    both_sides = bench.compare(alpha=0.1, **keys).tests.iloc[0]
    check = bench.compare(require="not_worse", margin=5, **keys).gate.iloc[0]
    assert (check["gain"], check["low"]) == pytest.approx((-both_sides["difference"], -both_sides["high"]))


def test_a_failed_gate_writes_no_lists_and_raises_with_its_result():
    with pytest.raises(bench.RunError, match="not met") as error:
        bench.compare(
            dataset="ratings.csv",
            algorithms=["popularity", "ease"],
            reference="ease",
            require="not_worse",
            recommend={"output": "lists.csv"},
        )
    assert error.value.result.gate["outcome"].tolist() == ["refuted"] and not Path("lists.csv").exists()


def test_evaluate_has_the_gate_too(cli):
    truth = pd.DataFrame({"user": range(20), "item": "A"})
    for name, frame in {"truth": truth, "good": truth.assign(rank=1), "bad": truth.assign(item="B", rank=1)}.items():
        pd.concat([frame, frame[:1].assign(user=99, item="A")]).to_csv(f"{name}.csv", index=False)
    keys = ["evaluate", "truth=truth.csv", "recommendations={good:good.csv,bad:bad.csv}", "require=better"]
    cli(*keys, "reference=bad")
    assert "not met" in cli(*keys, "reference=good", status=1).err


def test_lists_that_saw_a_window_of_one_date_are_refused():
    dated = SHOP.assign(timestamp=pd.to_datetime(SHOP["timestamp"]).dt.floor("D"))
    bench.recommend(dataset=dated, algorithm="popularity", output="served.csv")
    with pytest.raises(bench.InputError, match="was made from rows up to"):
        bench.compare("split.days=1", dataset=dated, split="time_windows", algorithms=["ease"], reference="served.csv")


def test_a_core_counts_a_viewed_and_bought_item_once():
    log = pairs({"u": "A A", "v": "A A"}).assign(event=["view", "purchase"] * 2)
    keys = {"relevant_events": "purchase", "algorithm": "popularity", "output": "lists.csv"}
    with pytest.raises(bench.InputError, match="core=2 leaves nothing"):
        bench.recommend(dataset={"path": log, "core": 2}, **keys)


def test_last_weeks_lists_are_a_reference_on_later_rows_only():
    earlier = BACKTEST["dataset"] | {"path": SHOP[SHOP["timestamp"] < "2025-05-31"]}
    bench.recommend(dataset=earlier, relevant_events="purchase", algorithm="ease", output="served.csv")
    keys = BACKTEST | {"algorithms": ["ease"], "reference": "served.csv", "require": "not_worse", "metrics": "ndcg"}
    assert bench.compare(**keys).tests["difference"].item() == 0
    with pytest.raises(bench.InputError, match="made from rows up to 2025-05-30"):
        bench.compare("split.days=40", **keys)
