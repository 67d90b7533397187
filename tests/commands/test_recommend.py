"""Final lists."""

from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.final_lists import task
from perf.generate import shop_events
from tests.helpers import MOST_RATED, generated_items, generated_ratings, generated_users, pairs, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

SMALL = pairs({"u": "A B", "v": "A C", "w": "A B D"})
FAILS_LATE = (
    MOST_RATED
    + """
class FailsLate(MostRated):
    def score(self, users):
        if users.max() > 30:
            raise ValueError("too many")
        return super().score(users)
"""
)


def lists(**keys):
    path = bench.recommend(**{"dataset": SMALL, "algorithm": "popularity", "output": "lists.csv"} | keys).path
    return pd.read_csv(path, dtype=str).groupby("user", sort=False)["item"].agg("".join).to_dict()


@pytest.mark.parametrize("half", ["exclude_seen=false", "dataset.duplicates=keep"])
def test_half_set_repeats_are_refused_unless_the_tested_run_had_them(half):
    log = shop_events(2_000, 100, 30)
    log.to_csv("shop.csv", index=False)
    keys = {"dataset": "shop.csv", "algorithm": "personal_popularity"}
    with pytest.raises(bench.InputError, match="Give repeats=true"):
        bench.recommend(half, output="lists.csv", **keys)
    tested = bench.run(half, repeats=False, **keys)
    final = bench.recommend(dataset="shop.csv", settings_from=tested.run_id, output="lists.csv")
    assert final.counts["users"] == log["user"].nunique()


def test_every_row_trains_and_seen_items_are_left_out(stored):
    result = bench.recommend(dataset=SMALL, algorithm="popularity", k=1, output="out/lists.parquet")
    rows = pd.read_parquet(result.path).set_index("user")
    assert rows.loc[["v", "w"]].to_dict("list") == {"item": ["B", "C"], "rank": [1, 1], "score": [2, 1]}
    (run,) = stored()
    assert (run.run_id, run.kind, run.values) == (result.run_id, "lists", {})


def test_users_and_available_and_the_fallback():
    keys = {"users": pd.DataFrame({"user": ["new", "v", "v"]}), "available": pd.DataFrame({"item": list("ABDZ")})}
    assert lists(algorithm="ease", **keys) == {"new": "ABD", "v": "BD"}
    assert lists(fallback="none", **keys) == {"v": "BD"}


def test_a_user_whom_the_filters_remove_gets_a_list_without_their_items():
    data = pd.concat([pairs({"u": "A B", "v": "A B"}), pairs({"lone": "A"})])
    assert lists(dataset={"path": data, "core": 2}) == {"lone": "B"}


def test_a_viewed_item_may_be_listed_and_with_repeats_a_bought_one():
    keys = {"dataset": SMALL.assign(event=["buy", "view", *["buy"] * 5]), "relevant_events": "buy", "k": 1}
    assert lists(**keys)["u"] == "B" and lists(repeats=True, **keys)["u"] == "A"


@pytest.mark.parametrize("name", ["ease", "my_model.py:MostRated", {"name": "multvae", "epochs": 2}, "two_tower"])
def test_batches_change_nothing(name, monkeypatch):
    dataset = {"path": generated_ratings(), "items": generated_items(), "users": generated_users(62)}
    whole = lists(dataset=dataset, algorithm=name)
    monkeypatch.setattr(task, "_ROWS_AT_ONCE", 70)
    assert lists(dataset=dataset, algorithm=name) == whole and len(whole) == 62


def test_new_items_can_be_listed_by_their_features():
    dataset = {"path": generated_ratings(), "items": generated_items(42)}
    keys = {"dataset": dataset, "available": pd.DataFrame({"item": [120, 123]}), "k": 1}
    assert [lists(algorithm="content", **keys)[user] for user in ("1", "2")] == ["120", "123"]
    with pytest.raises(bench.InputError, match="cannot score new items"):
        lists(algorithm="ease", **keys)


def test_a_failure_leaves_the_earlier_file_and_no_other(cli, stored):
    write({"late.py": FAILS_LATE, "out/lists.csv": "last week"})
    keys = ["dataset=ratings.csv", "algorithm=late.py:FailsLate", "output=out/lists.csv"]
    assert "too many" in cli("recommend", *keys, status=1).err
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"lists.csv": "last week"}
    assert len(stored("FAILED", kind="lists")) == 1


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("output=ratings.csv", "which is read"),
        ("output=lists.txt", ".csv or .parquet"),
        ("output=ratings.csv/lists.csv", "which is read"),
        ("output=null", "output must be given"),
        ("row=ease", "needs settings_from"),
        ("algorithm=ratings.csv", "file of lists"),
    ],
)
def test_bad_input_is_refused(cli, key, message):
    before = Path("ratings.csv").read_bytes()
    assert message in cli("recommend", "dataset=ratings.csv", "algorithm=ease", "output=l.csv", key, status=2).err
    assert Path("ratings.csv").read_bytes() == before


def test_the_settings_of_a_tuning():
    tuned = bench.tune(dataset="ratings.csv", algorithm="itemknn", trials=4, metrics="ndcg")
    for run_id in (tuned.run_id, tuned.to_dict()["study_run_id"][:8]):
        made = bench.recommend(dataset="ratings.csv", settings_from=run_id, output="lists.csv").to_dict()
        assert made["settings"].items() >= tuned.best.items()


def test_the_settings_and_the_rules_of_a_comparisons_row():
    log, weights = shop_events(2_000, 50, 40), {"view": 1, "cart": 3, "purchase": 5}
    rules = {"dataset": {"path": log, "weights": weights}, "relevant_events": "purchase"}
    strong = {"name": "ease", "label": "strong", "regularization": 7}
    comparison = bench.compare(algorithms=["ease", strong], split="time_windows", metrics="ndcg", **rules)
    taken = {"dataset": log, "algorithm": None, "settings_from": str(comparison.folder)}
    assert lists(row="strong", **taken) == lists(algorithm=strong, **rules) != lists(algorithm="ease", **rules)
    with pytest.raises(bench.InputError, match="row=LABEL: ease, strong"):
        lists(**taken)
    overruled = taken | {"algorithm": {"name": "ease", "regularization": 500}, "row": "strong"}
    assert lists(**overruled) == lists(algorithm="ease", **rules)
