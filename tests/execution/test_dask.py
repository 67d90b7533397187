import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client

from bench.execution.executors import dask_worker, file_transfer
from bench.execution.executors.base import Work
from bench.execution.reuse import usages_in
from bench.fitting.fit_task import FitTask
from bench.plugins.processes import pack, shared_processes
from bench.support import source_digests as tracing
from tests.helpers import MOST_RATED, ROOT, algorithm, signed_model, write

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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def kill_all(process):
    for own in [*psutil.Process(process.pid).children(recursive=True), process] if process.poll() is None else []:
        own.kill()


@pytest.fixture
def machines():
    return []


@pytest.fixture
def cluster(tmp_path, machines):
    """A scheduler and two workers on fixed ports of loopback, started as a user would, each in a folder of its own."""
    environment = os.environ | {"FUSE": str(tmp_path / "fuse"), "PYTHONPATH": str(ROOT)}
    file = str(tmp_path / "scheduler.json")
    shared = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--scheduler-file", file]
    workers = [["worker", "--nthreads", "1", "--memory-limit", "0", "--worker-port", free_port()] for _ in range(2)]
    with ExitStack() as stack:
        for number, role in enumerate([["scheduler", "--port", "0"], *workers]):
            (folder := tmp_path / f"machine{number}").mkdir()
            command = [sys.executable, "-m", "dask", *role, *shared]
            machines.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))
            stack.callback(kill_all, stack.enter_context(machines[-1]))
        with Client(scheduler_file=file, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address


TROUBLE = """
import multiprocessing, os, pathlib, signal, time
from my_model import MostRated

class Crashes(MostRated):
    def __init__(self):
        os.kill(os.getpid(), signal.SIGSEGV)

class EndsItsWorker(MostRated):
    def __init__(self):
        if os.path.exists(os.environ["FUSE"]):
            os.remove(os.environ["FUSE"])
            os.kill(os.getppid(), signal.SIGKILL)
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


def test_trouble_on_a_cluster_is_told_apart_and_stays_with_its_job(cli, cluster, machines):
    Path("trouble.py").write_text(TROUBLE)
    Path("warp").mkdir()
    Path("fuse").touch()
    sweep = (
        "run",
        "-m",
        "dataset=ratings.csv",
        "metrics=ndcg",
        "format=json",
        "executor=dask",
        f"executor.address={cluster}",
    )
    models = "algorithm=trouble.py:Crashes,trouble.py:EndsItsWorker,trouble.py:Forks,popularity,random"
    crashed, *others = cli(*sweep, models, status=1).json
    assert "killed 2 workers" in crashed["error"] and not Path("fuse").exists()
    assert [own["metrics"]["ndcg@10"] > 0 for own in others] == [True] * 4

    def end_the_scheduler():
        while not Path("fuse").exists():
            time.sleep(0.1)
        machines[0].kill()

    threading.Thread(target=end_the_scheduler, daemon=True).start()
    error = cli(*sweep, "algorithm=trouble.py:Waits", status=1).err
    assert "scheduler" in error and "could not be stored" not in error


def test_a_cluster_gives_the_serial_results_though_a_worker_is_killed(cli, cluster, stored, monkeypatch):
    Path("weighted.py").write_text(WEIGHTED)
    Path("weight.txt").write_text("-1")
    Path("fuse").touch()
    algorithms = "algorithms=[als,ease,{name:weighted.py:Weighted,path:weight.txt}]"
    on_cluster = (*SWEEP, algorithms, "executor=dask", f"executor.address={cluster}")
    serial, parallel = cli(*SWEEP, algorithms), cli(*on_cluster)
    assert "was run again" in parallel.err and not Path("fuse").exists()
    assert parallel.json["results"] == [pytest.approx(row, abs=1e-6) for row in serial.json["results"]]
    assert {record.status for record in stored(None)} == {"FINISHED"}

    monkeypatch.setattr(dask_worker, "library_release", lambda name: "0.1")
    assert "is refused" in cli(*on_cluster, status=2).err


def test_a_job_that_keeps_killing_workers_fails_alone_and_the_environment_is_left_as_it_was(cli):
    before = {name: os.environ.get(name) for name in DASKS_SETTINGS}
    Path("fatal.py").write_text(MOST_RATED + "\n    def __init__(self):\n        import os\n        os._exit(1)\n")
    sweep = ("run", "-m", "dataset=ratings.csv", "algorithm=fatal.py:MostRated,popularity", "metrics=ndcg")
    fatal, sound = cli(*sweep, "executor=dask", "executor.workers=2", "format=json", status=1).json
    assert "killed 2 workers" in fatal["error"] and sound["metrics"]["ndcg@10"] > 0
    assert {name: os.environ.get(name) for name in DASKS_SETTINGS} == before


def test_another_build_of_a_library_is_the_same_version(monkeypatch):
    monkeypatch.setattr(tracing, "library_version", lambda name: "2.13.0+cpu")
    laptop = dask_worker.versions(["torch"])
    monkeypatch.setattr(tracing, "library_version", lambda name: "2.13.0")
    assert dask_worker.differences(laptop, dask_worker.versions(["torch"])) == ""


def test_a_worker_without_the_drivers_disk_gets_every_file(small_split, tmp_path):
    top = "import sys, os\nsys.path.append(os.path.join(os.path.dirname(__file__), 'src'))"
    source = signed_model("net.SIGN * np.loadtxt('named.txt') * np.loadtxt(self.path)", top, "import net")
    source += "    def __init__(self, path):\n        self.path = path\n"
    write({"a/model.py": source, "a/src/net.py": "SIGN = -1", "named.txt": "2", "b/given.txt": "3"})
    task = FitTask(algorithm("a/model.py:Signed", path=str(tmp_path / "b/given.txt")), 0, "cpu", 1, 10)
    files = file_transfer.files_to_carry(task.model)
    for folder in ("a", "b"):
        shutil.rmtree(folder)
    with shared_processes() as processes:
        computed = file_transfer.compute_with(files, processes, task, Work(task, small_split, 0).shared, 1, None)
    assert computed.error is None
    scores = task.decode(computed.artifacts, small_split).list_scores
    assert np.nanmax(scores) == -6 * small_split.train.item_counts.min()
    assert str(tmp_path / "a/src/net.py") in usages_in(computed.artifacts)[0].dependencies.modules


def test_a_process_starts_and_ends_without_what_windows_lacks(monkeypatch):
    popen = subprocess.Popen.__init__

    def without_descriptors(self, *arguments, **options):
        assert not options.get("pass_fds")
        popen(self, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", without_descriptors)
    monkeypatch.delattr(os, "killpg")
    with shared_processes() as processes, processes.one_for() as process:
        parent = process.call(pack(os.getppid))
    assert parent != os.getpid() and not psutil.pid_exists(parent)
