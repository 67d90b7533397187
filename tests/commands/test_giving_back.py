"""What comes out again: splits, fitted models, the list of runs, and tables for a paper."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.support.locations import config_names
from tests.helpers import MOST_RATED, ROOT, generated_ratings

pytestmark = pytest.mark.usefixtures("workspace")


SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


def popularity_lists(folder):
    """What someone would write from the exported files alone."""
    parts = {path.stem: pd.read_csv(path) for path in Path(folder).glob("*.csv")}
    counts = parts["train"]["item"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    seen = (
        pd.concat([parts[name] for name in parts if name not in ("test", "candidates")])
        .groupby("user")["item"]
        .agg(set)
    )
    allowed = parts["candidates"].groupby("user")["item"].agg(set) if "candidates" in parts else None
    users = (
        parts["test"]["user"].unique() if "history" in parts or allowed is not None else parts["train"]["user"].unique()
    )
    lists = {
        user: [own for own in counts.index if own not in seen[user] and (allowed is None or own in allowed[user])][:10]
        for user in users
    }
    return pd.DataFrame({"user": list(lists), "items": list(lists.values())})


@pytest.mark.parametrize(
    "protocol",
    [
        *([f"split={name}"] for name in config_names("split") if name not in ("files", "published")),
        ["split=per_user", "split.validation=true", "candidates=popular", "candidates.count=12"],
        ["split=held_out_users", "split.validation=true"],
    ],
    ids=" ".join,
)
def test_lists_made_from_an_export_score_as_a_run(cli, protocol):
    cli("data", "dataset=ratings.csv", *protocol, "export=out")
    popularity_lists("out").to_parquet("lists.parquet")
    history = [path for path in Path("out").iterdir() if path.stem not in ("train", "test", "candidates")]
    ours = bench.run(*protocol, dataset="ratings.csv").metrics
    theirs = bench.evaluate(
        truth="out/test.csv", train="out/train.csv", history=history or None, recommendations="lists.parquet"
    ).metrics
    # A run under next_item makes lists only for the tested users, which here are all.
    assert theirs == pytest.approx(ours)
    means = bench.compare(*protocol, algorithms=["popularity", "lists.parquet"], **SMALL).results["mean"]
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
    assert theirs.metrics == pytest.approx(bench.run(*protocol.split()).metrics)


def test_a_row_of_lists_is_held_to_the_ids_of_new_users_and_its_gaps_are_said(cli):
    frame = generated_ratings()
    frame.assign(user=frame["user"].map("{:02d}".format)).to_csv("padded.csv", index=False)
    protocol = ("dataset=padded.csv", "split=held_out_users", "split.users=0.5")
    cli("data", *protocol, "export=out")
    lists = popularity_lists("out")
    lists.to_csv("lists.csv", index=False)
    assert "two spellings" in cli("run", *protocol, "algorithm=lists.csv", status=1).err
    lists.assign(items=lists["items"].str[:1])[3:].to_csv("lists.csv", index=False)
    finished = cli("compare", *protocol, "algorithms=[ease,{name:lists.csv,ids:numbers}]", "metrics=[r_precision]")
    assert "lists.csv: users without list 3, short lists 27, lists short for r precision" in finished.out
    assert "only a lower bound" in finished.err


@pytest.mark.parametrize(("layout", "name"), [("parquet", "{}.parquet"), ("recbole", "out.{}.inter")])
def test_an_export_is_read_back_and_replaces_nothing_unasked(cli, layout, name):
    export = ("data", "dataset=ratings.csv", "export=out", f"export_format={layout}")
    cli(*export)
    files = {"name": "files"} | {part: f"out/{name.format(part)}" for part in ("train", "test")}
    assert bench.run(split=files, algorithm="sar").metrics == bench.run(dataset="ratings.csv", algorithm="sar").metrics
    assert "force=true" in cli(*export, "split.seed=1", status=2).err


def test_a_kept_model_recommends_by_id_and_by_history():
    frame = generated_ratings()
    bench.run(split={"name": "files", "train": frame[::2], "test": frame[1::2]}, algorithm="ease")
    result = bench.run(
        split={"name": "files", "train": frame[::2], "test": frame[1::2]}, algorithm="ease", keep_model=True
    )
    expected = result.recommendations.query("user == '7' and rank <= 3").reset_index(drop=True)
    pd.testing.assert_frame_equal(result.model.recommend(7, k=3), expected)
    history = frame[::2].query("user == 7")["item"].tolist()
    pd.testing.assert_frame_equal(result.model.recommend(history=history, k=3), expected.drop(columns="user"))
    assert result.model.weights.shape == (40, 40)
    with pytest.raises(bench.InputError, match="does not know the user 'nobody'"):
        result.model.recommend(["7", "nobody"])


def test_own_features_and_an_own_metric_with_all_that_it_can_ask_for(workspace):
    pd.DataFrame({"item": np.arange(40) * 3, "title": "Generated", "price": np.arange(40) / 2}).to_csv(
        "items.csv", index=False
    )
    Path("my_model.py").write_text(
        MOST_RATED.replace("train.matrix.getnnz(axis=0)", "train.item_features['price'].to_numpy()")
    )
    Path("own.py").write_text(
        "def mine(recommended, relevant, ratings, train):\n    return len(recommended) * len(train.item_ids) "
        "* (set(ratings) == relevant)\n"
    )
    result = bench.run(
        "dataset.items=items.csv", "metrics=[own.py:mine@3]", dataset="ratings.csv", algorithm="my_model.py:MostRated"
    )
    assert result.metrics == {"mine@3": 120} and result.recommendations["score"].max() == 19.5
    assert "Generated" in next(workspace.rglob("sample_lists.json")).read_text()


def test_a_dry_run_says_what_would_happen_and_does_none_of_it(cli, stored, mirror):
    bench.run(algorithm="ease", **SMALL)
    compare = (
        "compare",
        "datasets=[ratings.csv,ml-100k]",
        "algorithms=[ease,popularity]",
        "dry_run=true",
        "format=json",
    )
    plan = cli(*compare).json
    assert (plan["download"], plan["reuse"]) == (["ml-100k.zip (5 MB)"], ["ease on ratings.csv"])
    assert plan["train"] == ["popularity on ratings.csv", "ease on ml-100k", "popularity on ml-100k"]
    for command in ("run", "tune", "reproduce", "similarity"):
        assert "Would train" in cli(command, "dry_run=true", "workspace=fresh").out
    assert len(stored(None)) == 2 and not Path("fresh").exists() and not Path("cache").exists()


def test_a_dry_run_of_a_shorter_study_has_no_trials_to_train():
    bench.tune(algorithm="ease", trials=3, **SMALL)
    plan = bench.tune(algorithm="ease", trials=2, dry_run=True, **SMALL)
    assert len(plan.train + plan.reuse) == 1 and "trials" not in str(plan)


def size(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def test_deleting_frees_space_and_keeps_what_is_needed(cli, workspace):
    kept, _, going = (bench.run(algorithm=name, k=k, **SMALL) for name, k in (("ease", 10), ("ease", 5), ("als", 10)))
    listed = bench.runs(kind="evaluation", algorithm="e*")
    assert listed["ndcg@10"].dropna().tolist() == [kept.metrics["ndcg@10"]] and (listed["bytes"] > 0).all()
    assert "id is empty" in cli("runs", "id=", "delete=true", "confirm=true", status=2).err
    assert "needs a filter" in cli("runs", "delete=true", status=2).err
    assert len(cli("runs", "algorithm=als", "delete=true", "format=json").json["runs"]) == 2 and len(bench.runs()) == 5
    bench.write_report()
    before = size(workspace)
    assert "1 fits stay" in cli("runs", "kind=fit", "algorithm=ease", "delete=true", "confirm=true").out
    cli("runs", f"id={going.run_id[:8]}", "delete=true", "confirm=true")
    assert size(workspace) < before and set(bench.runs()["algorithm"]) == {"ease"}
    assert not list(workspace.rglob(going.run_id)) and going.run_id not in (workspace / "report.html").read_text()
    assert bench.run(algorithm="ease", **SMALL).run_id == kept.run_id


@pytest.mark.parametrize("step", ["mlflow.MlflowClient.delete_run", "bench.tracking.mlflow_internals.erase_run"])
def test_a_kill_during_a_delete_loses_no_kept_run(cli, workspace, step):
    kept, going = (bench.run(algorithm=name, **SMALL) for name in ("ease", "als"))
    script = f"import os, mlflow, bench.tracking.mlflow_internals\nstep = {step}\n"
    script += f"{step} = lambda *own: (step(*own), os.kill(os.getpid(), 9))\n"
    script += "bench.runs(algorithm='als', delete=True, confirm=True)"
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": str(ROOT)}).returncode == -9
    assert bench.run(algorithm="ease", **SMALL).run_id == kept.run_id
    bench.runs(algorithm="als", delete=True, confirm=True)
    assert len(bench.runs()) == 2 and not list(workspace.rglob(going.run_id))


def test_the_table_of_a_study_compiles_and_its_figures_have_no_type_3_fonts():
    datasets = [{"path": "ratings.csv", "label": "50% of $A_1"}, {"path": generated_ratings(seed=1), "label": "B & co"}]
    bench.compare(
        relevance_threshold=4,
        datasets=datasets,
        algorithms=["ease", "my_model.py:MostRated"],
        metrics=["recall", "ndcg", "map"],
        seeds=1,
    )
    exports = bench.write_report(
        export=["latex", "pdf"], table={"metrics": "ndcg@10", "digits": 3, "label": "tab:main"}
    ).exports
    (table,) = (path for path in exports if path.name.endswith("-table.tex"))
    text = table.read_text()
    assert (
        "Model & nDCG@10 & nDCG@10" in text
        and r"\label{tab:main}" in text
        and "Split per" in text
        and "Bold is" in text
    )
    assert re.search(r"\(a\) ease & \\textbf\{0\.\d{3}\}\\textsuperscript\{b\}", text)
    assert "relevant from a rating of 4" in text
    figures = [path for path in exports if path.suffix == ".pdf"]
    assert any("differences" in path.name for path in figures) and not any(
        b"/Type3" in path.read_bytes() for path in figures
    )
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex on the path")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}" + text + r"\end{document}"
    )
    compiled = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"], capture_output=True, text=True
    )
    assert compiled.returncode == 0, compiled.stdout


def test_abtest_says_when_one_user_makes_most_of_a_lift(real_data):
    log = real_data / "samples/online/cookie_cats.csv"
    assert "1 user makes 96% of the lift" in str(bench.abtest(path=log, variant="version", outcomes="sum_gamerounds"))
    assert "of the lift" not in str(bench.abtest(path=log, variant="version", outcomes="retention_7"))
