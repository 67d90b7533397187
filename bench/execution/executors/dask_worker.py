"""What runs on a Dask worker. The fit itself runs in a process of its own, which a crash takes down alone."""

import sys
import threading
from typing import NamedTuple

import cloudpickle
from distributed import get_worker

from bench.execution.executors.base import crashed_twice
from bench.execution.executors.file_transfer import Files, compute_with
from bench.fitting.task import RunContents
from bench.plugins.processes import Crash, Processes, Shared
from bench.support.source_digests import library_release, package_digest

_PROCESSES, _ONE_AT_A_TIME = Processes(), threading.Lock()


class Order(NamedTuple):
    """`topic` is where the worker reports, under `number`. `versions` are the driver's."""

    task: bytes
    files: Files
    identity: str
    threads: int | None
    libraries: list[str]
    versions: dict[str, str]
    topic: str
    number: int


def versions(libraries: list[str]) -> dict[str, str]:
    """What must be the same on the driver and on every worker. A library's build may differ, as torch's for a GPU."""
    ours = {"Python": "{}.{}".format(*sys.version_info), "recsys-bench's source": package_digest()[:12]}
    return ours | {name: library_release(name) for name in libraries}


def differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    unlike = [name for name in ours if theirs[name] != ours[name]]
    return "; ".join(f"{name} is {theirs[name]} there and {ours[name]} here" for name in unlike)


def compute(order: Order, data: bytes) -> RunContents:
    worker = get_worker()
    if unlike := differences(order.versions, versions(order.libraries)):  # it may have joined after the first check
        return RunContents(error=f"The worker {worker.address} was refused: {unlike}.")

    def watch(epoch: int, points: dict[str, float]) -> None:
        worker.log_event(order.topic, [order.number, epoch, points])

    def attempt() -> RunContents | None:
        task, threads = cloudpickle.loads(order.task), order.threads or worker.state.nthreads
        try:
            return compute_with(order.files, _PROCESSES, task, Shared(order.identity, lambda: data), threads, watch)
        except Crash:
            return None

    with _ONE_AT_A_TIME:
        if computed := attempt():
            return computed
        computed = attempt() or crashed_twice()
        computed.tags["died_on"] = worker.address
        return computed
