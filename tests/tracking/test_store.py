"""What goes into the store comes back whole, under the experiments' prefix, and the caller's process is unchanged."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bench
from bench.fitting.task import RunContents
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from tests.helpers import ROOT, generated_ratings
from tests.tracking.users import as_a_user, read_only, skip_the_reports_plots

pytestmark = pytest.mark.usefixtures("workspace")

RUN = ("run", "dataset=ratings.csv", "metrics=ndcg")
PREFIX = "/Users/o'neil@example.com/100%_bench-"


def test_texts_of_any_length_come_back_whole():
    long = json.dumps([f'é"\\{number}' for number in range(35_000)])
    odd_names = {"a@1": "first", "a_at_1": "second", "k" * 300: "third"}
    description = RunDescription("run", "n" * 900, {"early": long} | odd_names, {"setting": long} | odd_names)
    with open_store("results") as store:
        run_id = store.start(description)
        store.finish(run_id, RunContents(tags={"late": long}))
        store.set_tag(run_id, "later", long)
        (record,) = store.search()
    assert (record.name, record.params) == (description.name, description.params)
    assert (description.tags | {"late": long, "later": long}).items() <= record.tags.items()


def test_a_run_that_ends_again_has_its_new_tags():
    with open_store("results") as store:
        run_id = store.start(RunDescription("tune", "study"))
        store.finish(run_id, RunContents(tags={"best": "x" * 20_000}))
        assert store.finish(run_id, RunContents(tags={"best": "y"})).tags["best"] == "y"


@pytest.mark.slow
def test_a_comparison_of_25_data_sets(monkeypatch):
    skip_the_reports_plots(monkeypatch)
    datasets = [f"shop-{number:02}.csv" for number in range(25)]
    for seed, name in enumerate(datasets):
        generated_ratings(16, 10, seed).to_csv(name, index=False)
    options = {"datasets": datasets, "algorithms": ["popularity", "ease"], "metrics": "ndcg", "seeds": 1}
    comparison = bench.compare(**options)
    page = Path("results/report.html").read_text()
    assert len(comparison.results) == 50 and all(f"{mean:.4f}" in page for mean in comparison.results["mean"])
    assert bench.compare(**options).run_id == comparison.run_id


@pytest.mark.slow
def test_every_command_names_its_experiments_by_the_prefix(cli):
    key = f"experiment_prefix={PREFIX}"
    generated_ratings().rename(columns={"rating": "score"}).to_csv("lists.csv", index=False)
    cli(*RUN, key)
    cli("evaluate", "truth=ratings.csv", "recommendations=lists.csv", "metrics=ndcg", key)
    cli("abtest", f"path={ROOT / 'examples/generated_events.csv'}", "outcomes=ctr", key)
    with as_a_user() as client:
        names = {experiment.name for experiment in client.search_experiments()}
    assert names == {"Default", *(PREFIX + name for name in ("fits", "run", "evaluate", "abtest"))}
    assert len(cli("runs", key, "format=json").json["runs"]) == 4
    assert len(cli(*RUN, key, "dry_run=true", "format=json").json["reuse"]) == 1
    assert "Runs on ratings.csv" in bench.write_report(experiment_prefix=PREFIX).path.read_text()


def test_a_forgotten_prefix_is_named(cli):
    cli(*RUN, "experiment_prefix=team-a/")
    assert "Try 'team-a/'" in cli("report", status=2).err


@pytest.mark.slow
def test_prefixes_keep_runs_apart(cli):
    for prefix, algorithm in (("team", "ease"), ("team-b", "popularity")):
        cli(*RUN, f"algorithm={algorithm}", f"experiment_prefix={prefix}")
    assert set(bench.runs(experiment_prefix="team")["algorithm"]) == {"ease"}


def test_databricks_is_not_called_without_a_path_as_the_prefix(cli, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "databricks")
    assert "experiment_prefix=/Users/" in cli(*RUN, status=2).err


@pytest.mark.slow
def test_a_read_only_workspace_lists_its_runs(cli):
    cli(*RUN)
    with read_only("results") as run:
        listed = run("runs", "format=json")
    assert json.loads(listed.stdout) == cli("runs", "format=json").json


@pytest.mark.slow
def test_a_read_only_workspace_refuses_new_runs():
    with read_only("results") as run:
        refused = run(*RUN, "k=5")
    assert refused.returncode == 2 and "cannot be written: it is read-only" in refused.stderr


def test_a_workspace_that_is_replaced_between_two_calls_is_read_anew(empty_workspace):
    bench.run(dataset="ratings.csv", metrics="ndcg")
    shutil.rmtree("results")
    shutil.copytree(empty_workspace, "results")
    assert bench.runs().empty


def test_the_callers_mlflow_run_goes_on(monkeypatch, workspace):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{workspace / 'mlflow.db'}")
    monkeypatch.setenv("MLFLOW_ENABLE_ASYNC_LOGGING", "true")
    with mlflow.start_run() as theirs:
        assert bench.run(dataset="ratings.csv", metrics="ndcg").metrics["ndcg@10"] > 0
        assert mlflow.active_run().info.run_id == theirs.info.run_id
        assert mlflow.get_run(theirs.info.run_id).info.status == "RUNNING"


@pytest.mark.slow
def test_the_callers_active_model_gets_none_of_our_metrics(monkeypatch, workspace):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{workspace / 'mlflow.db'}")
    curves = {"epoch/loss": [(epoch, 0.5) for epoch in range(2_000)]}
    with mlflow.set_active_model(name="theirs") as model, open_store("results") as store:
        record = store.finish(store.start(RunDescription("run", "ours")), RunContents(curves=curves))
        assert store.history(record, "epoch/loss") == curves["epoch/loss"]
        assert not mlflow.get_logged_model(model.model_id).metrics


CALLER = """
import logging, os, sys
import bench

loggers = [logging.getLogger(name) for name in ("mlflow", "mlflow.store", "alembic", "sqlalchemy.engine")]
for logger in loggers:
    logger.setLevel(logging.ERROR)
os.environ.pop("MLFLOW_DISABLE_TELEMETRY")

def printing(logger):
    return [handler for handler in logger.handlers if not isinstance(handler, logging.NullHandler)]

def state():
    variables = {name: value for name, value in os.environ.items() if "MLFLOW" in name}
    return variables, [(logger.level, logger.propagate, printing(logger)) for logger in loggers]

before = state()
assert "mlflow" not in sys.modules and bench.runs().empty
assert state() == before, (state(), before)
assert not sys.modules["mlflow"].is_tracking_uri_set()
"""


@pytest.mark.slow
def test_a_call_leaves_the_callers_process_as_it_was():
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    caller = subprocess.run([sys.executable, "-c", CALLER], env=environment, capture_output=True, text=True)
    assert caller.returncode == 0, caller.stderr
