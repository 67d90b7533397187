"""Someone who has only the exported files must get the same numbers as a run."""

from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.support.locations import config_names
from tests.commands.shared import SMALL
from tests.helpers import generated_ratings

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

PROTOCOLS = [
    *(
        [f"split={name}"]
        for name in config_names("split")
        if name not in ("files", "published", "held_out_items", "time_windows")
    ),
    ["split=time_windows", "split.days=7"],
    ["split=per_user", "split.validation=true", "candidates=popular", "candidates.count=12"],
    ["split=held_out_users", "split.validation=true"],
]
NEW_USERS = ("dataset=padded.csv", "split=held_out_users", "split.users=0.5")


def popularity_lists(folder):
    """What someone would write from the exported files alone. Equal counts go by id."""
    parts = {path.stem: pd.read_csv(path) for path in Path(folder).glob("*.csv")}
    by_popularity = parts["train"]["item"].value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    known = pd.concat([part for name, part in parts.items() if name not in ("test", "candidates")])
    seen = known.groupby("user")["item"].agg(set)
    served = "test" if "history" in parts or "candidates" in parts else "train"
    lists = {}
    for user in parts[served]["user"].unique():
        allowed = set(by_popularity) - seen[user]
        if "candidates" in parts:
            allowed &= set(parts["candidates"].query("user == @user")["item"])
        lists[user] = [item for item in by_popularity if item in allowed][:10]
    return pd.DataFrame({"user": list(lists), "items": list(lists.values())})


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=" ".join)
def test_lists_made_from_an_export_score_as_a_run(cli, protocol):
    cli("data", "dataset=ratings.csv", *protocol, "export=out")
    popularity_lists("out").to_parquet("lists.parquet")
    history = [path for path in Path("out").iterdir() if path.stem not in ("train", "test", "candidates")]
    ours = bench.run(*protocol, dataset="ratings.csv", ties="id", fallback="none").metrics
    theirs = bench.evaluate(
        truth="out/test.csv", train="out/train.csv", history=history or None, recommendations="lists.parquet"
    ).metrics
    # A run under next_item makes lists only for the tested users, which here are all.
    assert theirs == pytest.approx(ours)
    means = bench.compare(*protocol, algorithms=["popularity", "lists.parquet"], ties="id", **SMALL).results["mean"]
    assert means[0] == means[1]


@pytest.mark.parametrize(
    "protocol", ["split=files split.train=train.csv split.test=test.csv", "dataset=ncf-ml-1m split=published"]
)
def test_lists_made_from_an_export_of_given_parts(cli, protocol, monkeypatch):
    frame = generated_ratings()
    Path("ncf-ml-1m").mkdir()
    for name, part in (("train", frame[::2]), ("test", frame[1::2])):
        part.to_csv(f"{name}.csv", index=False)
        part.to_csv(f"ncf-ml-1m/ml-1m.{name}.rating", index=False, header=False, sep="\t")
    Path("ncf-ml-1m/ml-1m.test.negative").touch()
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    cli("data", *protocol.split(), "export=out")
    theirs = bench.evaluate(truth="out/test.csv", train="out/train.csv", recommendations=popularity_lists("out"))
    assert theirs.metrics == pytest.approx(bench.run(*protocol.split(), ties="id", fallback="none").metrics)


def test_lists_of_new_items_score_alike_in_evaluate_and_in_a_run(cli):
    cli("data", "dataset=ratings.csv", "split=held_out_items", "export=out")
    users, items = pd.read_csv("out/train.csv")["user"].unique(), pd.read_csv("out/available.csv")["item"]
    pd.DataFrame({"user": users, "items": [list(items[:3])] * len(users)}).to_parquet("lists.parquet")
    theirs = bench.evaluate(truth="out/test.csv", recommendations="lists.parquet", metrics="ndcg").metrics
    assert bench.run(split="held_out_items", algorithm="lists.parquet", **SMALL).metrics == pytest.approx(theirs)
    assert theirs["ndcg@10"] > 0


@pytest.fixture
def lists_of_new_users(cli):
    """The data spells its users as 01, 02 and so on, and these lists as 1, 2."""
    frame = generated_ratings()
    frame.assign(user=frame["user"].map("{:02d}".format)).to_csv("padded.csv", index=False)
    cli("data", *NEW_USERS, "export=out")
    return popularity_lists("out")


def test_lists_that_spell_new_users_otherwise_are_refused(cli, lists_of_new_users):
    lists_of_new_users.to_csv("lists.csv", index=False)
    assert "two spellings" in cli("run", *NEW_USERS, "algorithm=lists.csv", status=2).err


def test_missing_and_short_lists_are_said(cli, lists_of_new_users):
    short_lists = lists_of_new_users.assign(items=lists_of_new_users["items"].str[:1])
    short_lists[3:].to_csv("lists.csv", index=False)
    finished = cli("compare", *NEW_USERS, "algorithms=[ease,{name:lists.csv,ids:numbers}]", "metrics=[r_precision]")
    assert "lists.csv: users without list 3, short lists 27, lists short for r precision" in finished.out
    assert "only a lower bound" in finished.err


@pytest.mark.parametrize(("layout", "name"), [("parquet", "{}.parquet"), ("recbole", "out.{}.inter")])
def test_an_export_is_read_back(cli, layout, name):
    cli("data", "dataset=ratings.csv", "export=out", f"export_format={layout}")
    files = {"name": "files"} | {part: f"out/{name.format(part)}" for part in ("train", "test")}
    assert bench.run(split=files, algorithm="sar").metrics == bench.run(dataset="ratings.csv", algorithm="sar").metrics


@pytest.mark.parametrize("layout", ["parquet", "recbole"])
def test_an_export_replaces_nothing_unasked(cli, layout):
    export = ("data", "dataset=ratings.csv", "export=out", f"export_format={layout}")
    cli(*export)
    assert "force=true" in cli(*export, "split.seed=1", status=2).err
