"""What the tests of execution share."""

import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from bench.execution.executors.base import Work
from bench.fitting.fit_task import FitTask
from bench.tracking.opening import open_store
from tests.helpers import MOST_RATED, algorithm, generated_ratings

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
_WAITS_FOR_ITS_EPOCH = """
import os, time
from my_model import MostRated

class WaitsForItsEpoch(MostRated):
    def __init__(self, signal_file, seed):
        self.signal_file = f"{signal_file}{seed}"

    def fit(self, train, log):
        super().fit(train)
        log(1, loss=0.5)
        deadline = time.monotonic() + 60
        while not os.path.exists(self.signal_file):
            assert time.monotonic() < deadline, "The driver did not get the epoch."
            time.sleep(0.02)
"""


@contextmanager
def in_new_workspace(tmp_path_factory, empty_workspace):
    """What the fixtures `isolated` and `workspace` give to one test, for a fixture that several tests share."""
    folder = tmp_path_factory.mktemp("scenario")
    generated_ratings().to_csv(folder / "ratings.csv", index=False)
    (folder / "my_model.py").write_text(MOST_RATED)
    shutil.copytree(empty_workspace, folder / "results")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.setenv("RECSYS_BENCH_DOWNLOAD", "none")
        patch.setenv("RECSYS_BENCH_CACHE", str(folder / "cache"))
        patch.chdir(folder)
        yield patch


def stored_runs(status="FINISHED", **tags):
    """In the current folder's workspace."""
    with open_store("results") as store:
        return store.search(status, **tags)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"It did not happen within {seconds} seconds."
        time.sleep(0.2)


def check_that_epochs_arrive_while_fits_run(executor, split):
    """Each of two fits ends only once the driver has seen its first epoch."""
    Path("waits.py").write_text(_WAITS_FOR_ITS_EPOCH)
    signal_file = Path("seen").absolute()
    model = algorithm("waits.py:WaitsForItsEpoch", signal_file=str(signal_file))
    work = [Work(FitTask(model, seed, "cpu", 1, 10), split, 100, single_threaded=True) for seed in range(2)]
    epochs = {}

    def started(number):
        def watch(epoch, points):
            epochs[number] = (epoch, points)
            Path(f"{signal_file}{number}").touch()

        return watch

    errors = {number: result.error for number, result in executor.run(work, started)}
    assert errors == {0: None, 1: None}
    assert epochs == {0: (1, {"epoch/loss": 0.5}), 1: (1, {"epoch/loss": 0.5})}
