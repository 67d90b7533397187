from pathlib import Path

import pytest

from bench.tracking.opening import open_store
from tests.execution.scenarios import wait_until
from tests.helpers import start

pytestmark = pytest.mark.slow

NEVER_ENDS = """
import time
from my_model import MostRated

class NeverEnds(MostRated):
    def fit(self, train, log):
        log(1, loss=0.5)
        log(2, loss=0.25)
        time.sleep(300)
"""


def test_a_killed_fit_leaves_its_curve(stored):
    Path("slow.py").write_text(NEVER_ENDS)
    with start("run", "dataset=ratings.csv", "algorithm=slow.py:NeverEnds") as process:

        def has_logged():
            assert process.poll() is None
            return any("epoch/loss" in run.values for run in stored("RUNNING"))

        try:
            wait_until(has_logged)
        finally:
            process.kill()
    with open_store("results") as store:
        (run,) = store.search(None)
        assert run.status == "KILLED"
        assert store.history(run, "epoch/loss") == [(1, 0.5), (2, 0.25)]
