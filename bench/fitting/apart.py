"""Computing a task in a process of its own, as every plug-in's fit is."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.fitting.task import RunContents, Task, Watch
from bench.plugins import dependencies
from bench.plugins.calling import Recorded, recorded
from bench.plugins.dependencies import Usage
from bench.plugins.processes import Processes, Shared, pack, report
from bench.support.hardware import hardware

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def compute_here(task: Task, data: Any, threads: int, watch: Watch | None) -> RunContents:
    """Compute a task in this process, and note the machine that did it."""
    contents = task.compute(data, task.fixed_threads or threads, watch)
    contents.tags["hardware"] = hardware(task.used_device)
    return contents


def _compute_in_child(task: Task, threads: int, folder: str | None, data: Any) -> RunContents | Recorded:
    if folder:
        os.chdir(folder)
    if task.plugin is None:
        return compute_here(task, data, threads, report)
    for name in _THREAD_VARIABLES:  # for the libraries that it imports only while it trains
        os.environ[name] = str(task.fixed_threads or threads)
    return recorded(task.plugin, compute_here, task, data, threads, report)


def compute_apart(
    processes: Processes,
    task: Task,
    data: Shared,
    threads: int,
    watch: Watch | None,
    folder: str | None = None,
    usage_of: Callable[[Recorded], Usage] | None = None,
) -> RunContents:
    """A plug-in's result lists what it used. Raises Crash if the process dies.

    Args:
        folder: the current folder of the process, if not ours.
        usage_of: tells what was used, if the plug-in ran from a copy of its files.
    """
    with processes.one_for(task.libraries) as process:
        answer = process.call(pack(partial(_compute_in_child, task, threads, folder)), data, watch)
    if isinstance(answer, RunContents):
        return answer
    assert task.plugin
    for path, source in answer.sources.items():  # so that later fits of this command run the same text
        task.plugin.sources.setdefault(path, source)
    contents: RunContents = answer.value
    usage = usage_of(answer) if usage_of else answer.usage(task.plugin)
    contents.artifacts[dependencies.FILE_NAME] = dependencies.encode_usages([usage])
    return contents
