"""What users do to a workspace, and what they then see."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import bench
from bench.tracking.opening import open_store
from tests.helpers import ROOT, generated_ratings


def write_generated_ml_100k(seed=0):
    """Generated ratings where ml-100k is looked for, if the current folder is that of the data."""
    Path("ml-100k").mkdir()
    generated_ratings(seed=seed).to_csv("ml-100k/u.data", sep="\t", header=False, index=False)


def wait_until(is_ready, process, seconds=180):
    """Fails, and ends the process, if it is not ready in time."""
    deadline = time.monotonic() + seconds
    while not is_ready():
        assert process.poll() is None, process.communicate()
        if time.monotonic() > deadline:
            process.terminate()
            pytest.fail(f"not ready after {seconds} seconds")
        time.sleep(0.1)


@contextmanager
def as_a_user(workspace="results"):
    """MLflow's own client on the workspace's store. Its UI makes the same calls."""
    with open_store(workspace) as store:
        yield store.client


def all_runs(client):
    return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])


def visible_tags(run):
    """The UI offers no tag under `mlflow.` for editing."""
    return [name for name in run.data.tags if not name.startswith("mlflow.")]


def edit_every_tag(client, value):
    """Rename every run, and give each every tag that any of them has, with this value."""
    from mlflow.entities import RunTag

    runs = all_runs(client)
    names = {name for run in runs for name in visible_tags(run)} | {"plan", "plots", "erase", "mlflow.note.content"}
    for run in runs:
        client.log_batch(run.info.run_id, tags=[RunTag(name, value) for name in names])
        client.update_run(run.info.run_id, name="my favourite")


def shown_by_report():
    """The report, the tables and the list of runs, all written anew."""
    page = bench.write_report().path
    files = {path.name: path.read_text() for path in [page, *page.parent.glob("tables/*.*")]}
    return files | {"runs": bench.runs().drop(columns="bytes").to_csv()}


def skip_the_reports_plots(monkeypatch):
    """Drawing them takes most of the time of a large report."""
    monkeypatch.setattr("bench.report.figures.as_image", lambda *arguments, **options: b"")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@contextmanager
def read_only(folder):
    """Yields a function that runs a command for which the folder is read-only, and checks that it stays as it is."""
    # Root ignores permissions, unless it gives that right up.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("as root, this needs setpriv to make a folder read-only")

    def run(*arguments):
        command = [*prefix, sys.executable, "-m", "bench", *arguments]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)

    before = contents(folder)
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield run
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    assert contents(folder) == before
