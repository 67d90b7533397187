import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import psutil
import pytest
from distributed import Client

from bench.cli.main import main
from bench.execution.executors import dask_worker
from bench.execution.executors.dask import DaskSettings
from bench.support import source_digests
from tests.execution.scenarios import check_that_epochs_arrive_while_fits_run, in_new_workspace, wait_until
from tests.helpers import MOST_RATED, ROOT

pytestmark = pytest.mark.slow

# FUSE names a file. A plug-in that finds it removes it and makes its trouble, so that happens once.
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
TROUBLE = """
import multiprocessing, os, pathlib, signal, time
import psutil
from my_model import MostRated

class Crashes(MostRated):
    def __init__(self):
        os.kill(os.getpid(), signal.SIGSEGV)

class EndsItsWorker(MostRated):
    def __init__(self):
        if os.path.exists(os.environ["FUSE"]):
            os.remove(os.environ["FUSE"])
            this = psutil.Process()
            worker = next(parent for parent in this.parents() if parent.cmdline() != this.cmdline())
            worker.kill()
            time.sleep(60)

class Forks(MostRated):
    def __init__(self, loss="warp"):
        assert loss == "warp", loss
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=(0,))
        child.start()
        child.join()

class Waits(MostRated):
    def __init__(self):
        pathlib.Path(os.environ["FUSE"]).touch()
        time.sleep(120)
"""
# Dask would set these in the driver, for its workers to inherit.
DASKS_VARIABLES = ("MALLOC_TRIM_THRESHOLD_", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
RUN = ("run", "-m", "dataset=ratings.csv", "metrics=ndcg", "format=json")
COMPARE = ("compare", "dataset=ratings.csv", "seeds=3", "metrics=[ndcg,novelty]", "force=true", "format=json")


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    fuse: Path

    @property
    def overrides(self):
        return "executor=dask", f"executor.address={self.address}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def kill_with_children(process):
    if process.poll() is None:
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            member.kill()


@contextmanager
def started_cluster(folder, workers):
    """A scheduler and workers on fixed ports of loopback, started as a user would, each in a folder of its own."""
    environment = os.environ | {"FUSE": str(folder / "fuse"), "PYTHONPATH": str(ROOT)}
    file = str(folder / "scheduler.json")
    shared = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--scheduler-file", file]
    roles = [["scheduler", "--port", "0"]]
    roles += [
        ["worker", "--nthreads", "1", "--memory-limit", "0", "--worker-port", free_port()] for _ in range(workers)
    ]
    machines = []
    with ExitStack() as stack:
        for number, role in enumerate(roles):
            home = folder / f"machine{number}"
            home.mkdir()
            command = [sys.executable, "-m", "dask", *role, *shared]
            machine = stack.enter_context(
                subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL)
            )
            stack.callback(kill_with_children, machine)
            machines.append(machine)
        with Client(scheduler_file=file, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(workers, timeout=120)
            address = client.scheduler.address
        yield Cluster(address, machines[0], folder / "fuse")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with started_cluster(tmp_path_factory.mktemp("cluster"), workers=2) as cluster:
        yield cluster


@pytest.fixture
def trouble():
    Path("trouble.py").write_text(TROUBLE)


def test_a_cluster_gives_the_serial_results_though_a_fit_is_killed(cli, cluster, stored):
    Path("weighted.py").write_text(WEIGHTED)
    Path("weight.txt").write_text("-1")
    algorithms = "algorithms=[als,ease,{name:weighted.py:Weighted,path:weight.txt}]"
    serial = cli(*COMPARE, algorithms)
    cluster.fuse.touch()
    parallel = cli(*COMPARE, algorithms, *cluster.overrides)
    assert "was run again" in parallel.err and not cluster.fuse.exists()
    assert parallel.json["results"] == [pytest.approx(row, abs=1e-6) for row in serial.json["results"]]
    assert {run.status for run in stored(None)} == {"FINISHED"}


def test_epochs_arrive_from_a_cluster_while_fits_run(cluster, workspace, small_split, tmp_path):
    with DaskSettings(name="dask", address=cluster.address).open(1, tmp_path) as executor:
        check_that_epochs_arrive_while_fits_run(executor, small_split)


def test_a_crash_on_a_cluster_fails_alone(cli, cluster, trouble):
    crashed, *others = cli(*RUN, *cluster.overrides, "algorithm=trouble.py:Crashes,popularity,random", status=1).json
    assert "killed 2 workers" in crashed["error"]
    assert [result["metrics"]["ndcg@10"] > 0 for result in others] == [True, True]


def test_a_fit_on_a_cluster_may_fork(cli, cluster, trouble):
    Path("warp").mkdir()  # a setting that happens to name a folder must stay as it is
    (result,) = cli(*RUN, *cluster.overrides, "algorithm=trouble.py:Forks").json
    assert result["metrics"]["ndcg@10"] > 0


def test_a_fit_whose_worker_leaves_runs_elsewhere(cli, cluster, trouble):
    cluster.fuse.touch()
    (result,) = cli(*RUN, *cluster.overrides, "algorithm=trouble.py:EndsItsWorker").json
    assert result["metrics"]["ndcg@10"] > 0 and not cluster.fuse.exists()


def test_a_worker_with_another_version_of_a_library_is_refused(cli, cluster, monkeypatch):
    monkeypatch.setattr(dask_worker, "library_release", lambda name: "0.1")
    assert "is refused" in cli(*COMPARE, "algorithms=[als,ease]", *cluster.overrides, status=2).err


def test_another_build_of_a_library_is_the_same_version(monkeypatch):
    monkeypatch.setattr(source_digests, "library_version", lambda name: "2.13.0+cpu")
    laptop = dask_worker.versions(["torch"])
    monkeypatch.setattr(source_digests, "library_version", lambda name: "2.13.0")
    assert dask_worker.differences(laptop, dask_worker.versions(["torch"])) == ""


def test_a_scheduler_that_dies_is_named_as_the_cause(cli, trouble, tmp_path):
    with started_cluster(tmp_path, workers=1) as cluster:

        def end_the_scheduler():
            wait_until(cluster.fuse.exists)
            cluster.scheduler.kill()

        threading.Thread(target=end_the_scheduler, daemon=True).start()
        error = cli(*RUN, *cluster.overrides, "algorithm=trouble.py:Waits", status=1).err
    assert "scheduler" in error and "could not be stored" not in error


@pytest.fixture(scope="module")
def on_a_local_cluster(tmp_path_factory, empty_workspace):
    """A sweep of a plug-in that always crashes and of a sound model."""
    with in_new_workspace(tmp_path_factory, empty_workspace), redirect_stdout(StringIO()) as output:
        Path("fatal.py").write_text(MOST_RATED + "\n    def __init__(self):\n        import os\n        os._exit(1)\n")
        before = {name: os.environ.get(name) for name in DASKS_VARIABLES}
        status = main([*RUN, "algorithm=fatal.py:MostRated,popularity", "executor=dask", "executor.workers=2"])
        after = {name: os.environ.get(name) for name in DASKS_VARIABLES}
    return SimpleNamespace(status=status, results=json.loads(output.getvalue()), before=before, after=after)


def test_a_crash_on_a_local_cluster_fails_alone(on_a_local_cluster):
    fatal, sound = on_a_local_cluster.results
    assert on_a_local_cluster.status == 1
    assert "killed 2 workers" in fatal["error"] and sound["metrics"]["ndcg@10"] > 0


def test_a_local_cluster_leaves_the_environment_as_it_was(on_a_local_cluster):
    assert on_a_local_cluster.after == on_a_local_cluster.before
