"""What runs on a Dask worker. The fit itself runs in a helper process, which a crash takes down alone."""

import sys
import threading
from typing import NamedTuple

from distributed import get_worker

from bench.digest import digest, file_digest
from bench.fitting.task import Computed
from bench.locations import PACKAGE
from bench.plugins.tracing import library_version
from bench.running.executors.helper import Helper, crashed

_HELPER, _ONE_AT_A_TIME = Helper(), threading.Lock()


class Order(NamedTuple):
    """`topic` is where the worker reports, under `number`. `versions` are the driver's."""

    task: bytes
    identity: str
    threads: int | None
    libraries: list[str]
    versions: dict[str, str]
    topic: str
    number: int


def versions(libraries: list[str]) -> dict[str, str]:
    """What must be the same on the driver and on every worker."""
    source = digest([file_digest(path) for path in sorted(PACKAGE.rglob("*.py"))])[:12]
    own = {"Python": "{}.{}".format(*sys.version_info), "recsys-bench's source": source}
    return own | {name: library_version(name) for name in libraries}


def differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    return "; ".join(
        f"{name} is {theirs[name]} there and {own} here" for name, own in ours.items() if theirs[name] != own
    )


def compute(order: Order, data: bytes) -> Computed:
    worker = get_worker()
    if unlike := differences(order.versions, versions(order.libraries)):  # it may have joined after the first check
        return Computed(error=f"The worker {worker.address} was refused: {unlike}.")

    def watch(epoch: int, points: dict[str, float]) -> None:
        worker.log_event(order.topic, [order.number, epoch, points])

    with _ONE_AT_A_TIME:
        arguments = (order.task, order.identity, lambda: data, order.threads or worker.state.nthreads, watch)
        if computed := _HELPER.compute(*arguments):
            return computed
        computed = _HELPER.compute(*arguments) or crashed()
        computed.tags["died_on"] = worker.address
        return computed
