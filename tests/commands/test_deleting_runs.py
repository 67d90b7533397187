import os
import subprocess
import sys

import pytest

import bench
from tests.commands.shared import SMALL
from tests.helpers import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

KILLED_AFTER_A_STEP = """
import os, mlflow, bench.tracking.mlflow_internals

step = {step}
{step} = lambda *arguments: (step(*arguments), os.kill(os.getpid(), 9))
bench.runs(algorithm="als", delete=True, confirm=True)
"""


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def kept():
    return bench.run(algorithm="ease", **SMALL)


@pytest.fixture
def going():
    return bench.run(algorithm="als", **SMALL)


def test_runs_are_listed_by_a_pattern(kept, going):
    listed = bench.runs(kind="evaluation", algorithm="e*")
    assert listed["ndcg@10"].tolist() == [kept.metrics["ndcg@10"]]
    assert (listed["bytes"] > 0).all()


def test_deleting_needs_a_filter(cli, kept):
    assert "id is empty" in cli("runs", "id=", "delete=true", "confirm=true", status=2).err
    assert "needs a filter" in cli("runs", "delete=true", status=2).err


def test_nothing_goes_without_confirm(cli, kept, going):
    assert len(cli("runs", "algorithm=als", "delete=true", "format=json").json["runs"]) == 2
    assert len(bench.runs()) == 4


def test_a_fit_stays_while_an_evaluation_needs_it(cli, kept):
    assert "1 fits stay" in cli("runs", "kind=fit", "algorithm=ease", "delete=true", "confirm=true").out
    assert bench.run(algorithm="ease", **SMALL).run_id == kept.run_id


def test_a_deleted_run_leaves_no_trace(cli, workspace, kept, going):
    bench.write_report()
    before = size(workspace)
    cli("runs", f"id={going.run_id[:8]}", "delete=true", "confirm=true")
    assert size(workspace) < before
    assert set(bench.runs()["algorithm"]) == {"ease"}
    assert not list(workspace.rglob(going.run_id))
    assert going.run_id not in (workspace / "report.html").read_text()
    assert bench.run(algorithm="ease", **SMALL).run_id == kept.run_id


@pytest.mark.parametrize("step", ["mlflow.MlflowClient.delete_run", "bench.tracking.mlflow_internals.erase_run"])
def test_a_kill_during_a_delete_loses_no_kept_run(workspace, kept, going, step):
    script = KILLED_AFTER_A_STEP.format(step=step)
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": str(ROOT)}).returncode == -9
    assert bench.run(algorithm="ease", **SMALL).run_id == kept.run_id
    bench.runs(algorithm="als", delete=True, confirm=True)
    assert len(bench.runs()) == 2
    assert not list(workspace.rglob(going.run_id))
