import shutil

import numpy as np
import pytest

from bench.execution.executors import file_transfer
from bench.execution.executors.base import Work
from bench.execution.reuse import usages_in
from bench.fitting.fit_task import FitTask
from bench.plugins.processes import shared_processes
from tests.helpers import algorithm, signed_model, write

pytestmark = pytest.mark.slow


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
