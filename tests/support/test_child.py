import os
import subprocess

import psutil
import pytest

from bench.plugins.processes import pack, shared_processes

pytestmark = pytest.mark.slow


def test_a_child_needs_nothing_that_windows_lacks(monkeypatch):
    popen = subprocess.Popen.__init__

    def without_descriptors(self, *arguments, **options):
        assert not options.get("pass_fds")
        popen(self, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", without_descriptors)
    monkeypatch.delattr(os, "killpg")
    with shared_processes() as processes, processes.one_for() as process:
        parent = process.call(pack(os.getppid))
    assert parent != os.getpid() and not psutil.pid_exists(parent)
