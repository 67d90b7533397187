"""The memory that is left under a limit, and the models that check it before they train."""

import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from bench.fitting.fit_task import FitTask
from bench.support.locations import config_names
from bench.support.memory import available_memory
from tests.helpers import ROOT, algorithm

MB = 1 << 20
UNDER_A_LIMIT = """
import resource, psutil
from bench.support.memory import available_memory

used = psutil.Process().memory_info().{usage}
resource.setrlimit(resource.{limit}, (used + (64 << 20), resource.getrlimit(resource.{limit})[1]))
print(available_memory())
"""


def write_files(root, contents):
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("limit", "usage"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_limit_on_the_process_counts(limit, usage):
    program = UNDER_A_LIMIT.format(limit=limit, usage=usage)
    left = int(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT))
    assert 56 * MB < left <= 64 * MB


def test_the_limit_of_a_parent_control_group_counts(tmp_path):
    write_files(
        tmp_path,
        {
            "proc/self/cgroup": "0::/job/step",
            "sys/fs/cgroup/job/step/memory.max": "max",
            "sys/fs/cgroup/job/step/memory.current": 10 * MB,
            "sys/fs/cgroup/job/memory.max": 50 * MB,
            "sys/fs/cgroup/job/memory.current": 30 * MB,
            "sys/fs/cgroup/job/memory.stat": f"anon {25 * MB}\ninactive_file {5 * MB}",
        },
    )
    assert available_memory(tmp_path) == 25 * MB


def test_a_container_under_version_1_finds_its_limit_at_the_top_of_the_mount(tmp_path):
    write_files(
        tmp_path,
        {
            "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 50 * MB,
            "sys/fs/cgroup/memory/memory.usage_in_bytes": 30 * MB,
            "sys/fs/cgroup/memory/memory.stat": f"inactive_file {MB}\ntotal_inactive_file {2 * MB}",
        },
    )
    assert available_memory(tmp_path) == 22 * MB


NO_LARGER_THAN_THE_DATA = {"markov", "personal_popularity", "popularity", "random"}
CHECKING = [
    *sorted(set(config_names("algorithm")) - NO_LARGER_THAN_THE_DATA - {"sar_recommenders"}),  # that needs an extra
    *("cornac.models:EASE", "cornac.models:UserKNN", "surprise:KNNBasic", "surprise:SlopeOne"),
]


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKING)
def test_a_model_too_large_for_memory_refuses(name, small_split, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1_000))
    error = FitTask(algorithm(name), 0, "cpu", 1, 10).compute(small_split, 1).error
    assert "for 60 users and 40 items, and 0.0 MB are free" in error and "Traceback" not in error
