import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

from bench.running import dask_executor
from tests.helpers import MOST_RATED, ROOT

WEIGHTED = """
import os, pathlib, signal
from my_model import MostRated

class Weighted(MostRated):
    def __init__(self, path, seed):
        self.weight = float(pathlib.Path(path).read_text())
        if seed == 43 and os.environ.get("FUSE") and os.path.exists(os.environ["FUSE"]):
            os.remove(os.environ["FUSE"])
            os.kill(os.getpid(), signal.SIGKILL)

    def score(self, users):
        return self.weight * super().score(users)
"""
# Dask would set these in the driver, for its workers to inherit.
DASKS_SETTINGS = ("MALLOC_TRIM_THRESHOLD_", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
SWEEP = ("compare", "dataset=ratings.csv", "seeds=3", "metrics=[ndcg,novelty]", "force=true", "format=json")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, started as a user would, each in a folder of its own."""
    environment = os.environ | {"FUSE": str(tmp_path / "fuse"), "PYTHONPATH": str(ROOT)}
    file = str(tmp_path / "scheduler.json")
    shared = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--scheduler-file", file]
    with ExitStack() as stack:
        for number, role in enumerate(
            [["scheduler", "--port", "0"], *[["worker", "--no-nanny", "--nthreads", "1"]] * 2]
        ):
            (folder := tmp_path / f"machine{number}").mkdir()
            command = [sys.executable, "-m", "dask", *role, *shared]
            process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(process).kill)
        with Client(scheduler_file=file, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address


def test_a_cluster_gives_the_serial_results_though_a_worker_is_killed(cli, cluster, stored, monkeypatch):
    Path("weighted.py").write_text(WEIGHTED)
    Path("weight.txt").write_text("-1")
    Path("fuse").touch()
    algorithms = "algorithms=[als,ease,{name:weighted.py:Weighted,path:weight.txt}]"
    on_cluster = (*SWEEP, algorithms, "executor=dask", f"executor.address={cluster}")
    serial, parallel = cli(*SWEEP, algorithms), cli(*on_cluster)
    assert "will run again" in parallel.err and not Path("fuse").exists()
    assert parallel.json["results"] == [pytest.approx(row, abs=1e-6) for row in serial.json["results"]]
    assert {record.status for record in stored(None)} == {"FINISHED"}

    monkeypatch.setattr(dask_executor, "library_version", lambda name: "0.1")
    assert "is refused" in cli(*on_cluster, status=2).err


def test_a_job_that_keeps_killing_workers_fails_alone_and_the_environment_is_left_as_it_was(cli):
    before = {name: os.environ.get(name) for name in DASKS_SETTINGS}
    Path("fatal.py").write_text(MOST_RATED + "\n    def __init__(self):\n        import os\n        os._exit(1)\n")
    sweep = ("run", "-m", "dataset=ratings.csv", "algorithm=fatal.py:MostRated,popularity", "metrics=ndcg")
    fatal, sound = cli(*sweep, "executor=dask", "executor.workers=2", "format=json", status=1).json
    assert "killed 2 workers" in fatal["error"] and sound["metrics"]["ndcg@10"] > 0
    assert {name: os.environ.get(name) for name in DASKS_SETTINGS} == before
