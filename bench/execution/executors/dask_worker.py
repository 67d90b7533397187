"""What runs on a Dask worker. The fit itself runs in a process of its own, which a crash takes down alone."""

import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import cloudpickle
from distributed import get_worker

from bench.execution.executors.base import crashed_twice
from bench.execution.executors.file_transfer import Files, compute_with
from bench.fitting.task import RunContents
from bench.plugins.processes import Crash, Processes, Shared
from bench.support.source_digests import library_release, package_digest

_PROCESSES = Processes()
_ONE_AT_A_TIME = threading.Lock()


class Order(NamedTuple):
    """A task as it travels to a worker.

    Attributes:
        key: of its future. The worker reports each epoch to `topic` under this key.
        task: packed.
        threads: None takes the worker's.
        versions: the driver's, of `libraries` and of what `versions()` always lists.
    """

    key: str
    task: bytes
    files: Files
    data_identity: str
    threads: int | None
    libraries: list[str]
    versions: dict[str, str]
    topic: str


def versions(libraries: list[str]) -> dict[str, str]:
    """What must be the same on the driver and on every worker. A library's build may differ, as torch's for a GPU."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    of_the_harness = {"Python": python, "recsys-bench's source": package_digest()[:12]}
    return of_the_harness | {name: library_release(name) for name in libraries}


def differences(on_driver: dict[str, str], on_worker: dict[str, str]) -> str:
    """In words, for the driver to print. It is empty if the versions agree."""
    differing = [name for name in on_driver if on_worker[name] != on_driver[name]]
    return "; ".join(f"{name} is {on_worker[name]} there and {on_driver[name]} here" for name in differing)


def compute(order: Order, packed_data: bytes) -> RunContents:
    """After a crash it tries once more, and the result has the tag `died_on`."""
    worker = get_worker()
    problem = differences(order.versions, versions(order.libraries))
    if problem:  # it may have joined after the driver checked its workers
        return RunContents(error=f"The worker {worker.address} was refused: {problem}.")
    data = Shared(order.data_identity, lambda: packed_data)
    threads = order.threads or worker.state.nthreads

    def watch(epoch: int, points: dict[str, float]) -> None:
        worker.log_event(order.topic, [order.key, epoch, points])

    def attempt() -> RunContents:
        return compute_with(order.files, _PROCESSES, cloudpickle.loads(order.task), data, threads, watch)

    with _ONE_AT_A_TIME:
        with suppress(Crash):
            return attempt()
        try:
            result = attempt()
        except Crash:
            result = crashed_twice()
        result.tags["died_on"] = worker.address
        return result
