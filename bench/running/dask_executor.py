"""Tasks on a Dask cluster: a local one on loopback, or the user's own."""

import logging
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import dask
from distributed import Client, KilledWorker, LocalCluster, get_worker

from bench.digest import digest, file_digest
from bench.errors import InputError
from bench.fitting.machine import cores
from bench.fitting.task import Computed, Task
from bench.locations import PACKAGE
from bench.messages import say
from bench.plugins.code import library_version
from bench.running.executors import ExecutorSpec, Work

_POLL_SECONDS = 0.02
_FETCH_SECONDS = 600
_MAX_DEATHS = 2
_KILLS_WORKERS = f"It killed {_MAX_DEATHS} workers in turn, as a crash or a lack of memory does."
_LOCAL_CONFIG: dict[str, Any] = {
    # Some libraries hold the GIL for a whole fit, and a silent worker would be taken for dead.
    "distributed.scheduler.worker-ttl": None,
    # Dask's malloc setting halves torch's speed, and its thread limits would stay in the driver's environment.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.worker.daemon": False,  # lets a plug-in start data-loader processes
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.limit": "24h",
}


Check = tuple[list[str], dict[str, str]]


class _Running(NamedTuple):
    number: int
    threads: int
    future: Any


def versions(libraries: list[str]) -> dict[str, str]:
    """What must be the same on the driver and on every worker."""
    source = digest([file_digest(path) for path in sorted(PACKAGE.rglob("*.py"))])[:12]
    own = {"Python": "{}.{}".format(*sys.version_info), "recsys-bench's source": source}
    return own | {name: library_version(name) for name in libraries}


def _differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    return "; ".join(
        f"{name} is {theirs[name]} there and {own} here" for name, own in ours.items() if theirs[name] != own
    )


def _compute(
    packed_task: bytes, data: Any, threads: int | None, libraries: list[str], ours: dict[str, str]
) -> Computed:
    worker = get_worker()
    if differences := _differences(ours, versions(libraries)):  # it may have joined after the first check
        return Computed(error=f"The worker {worker.address} was refused: {differences}.")
    task = cloudpickle.loads(packed_task)
    return task.compute(data, task.fixed_threads or threads or worker.state.nthreads)


class Dask:
    """The driver places each task on an idle worker, longest first.

    A worker runs one at a time, as fits would share its global generators and thread pools.
    """

    def __init__(self, spec: ExecutorSpec, scratch: Path) -> None:
        self.spec, self.scratch, self.stack = spec, scratch, ExitStack()
        self.client: Any = None
        self.sent: dict[tuple[str, str], Any] = {}

    def close(self) -> None:
        self.sent.clear()
        self.stack.close()

    def _connect(self) -> Any:
        if self.spec.address:
            try:
                client = self.stack.enter_context(Client(self.spec.address, timeout=15, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {self.spec.address}: {error}") from error
            return client
        self.stack.enter_context(dask.config.set(_LOCAL_CONFIG | {"temporary-directory": str(self.scratch)}))
        cluster = LocalCluster(
            n_workers=self.spec.workers or cores(),
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # the default would listen on every interface
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        )
        return self.stack.enter_context(Client(self.stack.enter_context(cluster), set_as_default=False))

    def _check_workers(self, libraries: list[str], ours: dict[str, str]) -> None:
        self._workers()
        for address, theirs in self.client.run(versions, libraries, on_error="return").items():
            differences = repr(theirs) if isinstance(theirs, Exception) else _differences(ours, theirs)
            if differences:
                raise InputError(f"The worker {address} is refused: {differences}. Install the same versions there.")

    def _submit(self, task: Task, data: Any, worker: str, threads: int | None, check: Check) -> Any:
        """Send the task to this worker, and the data too unless the worker has it."""
        if (worker, data.digest) not in self.sent:
            self.sent[worker, data.digest] = self.client.scatter([data], workers=[worker], hash=False, timeout=5)[0]
        return self.client.submit(
            _compute,
            cloudpickle.dumps(task),
            self.sent[worker, data.digest],
            threads,
            *check,
            key=f"fit-{uuid.uuid4().hex}",
            workers=[worker],
        )

    def run(self, work: Sequence[Work], started: Callable[[int], None]) -> Iterator[tuple[int, Computed]]:
        if not work:
            return
        self.client = self.client or self._connect()
        libraries = sorted({name for task, _ in work for name in task.libraries})
        check = libraries, versions(libraries)
        if self.spec.address:
            self._check_workers(*check)
        waiting = sorted(range(len(work)), key=lambda number: -work[number][0].seconds(work[number][1]))
        running: dict[str, _Running] = {}
        deaths: Counter[int] = Counter()
        begun: set[int] = set()
        while waiting or running:
            workers = self._workers()
            for worker, (number, _, future) in list(running.items()):
                if worker in workers and not future.done():
                    continue
                del running[worker]
                computed = _result(future)
                deaths[number] += computed is None
                if computed is None and deaths[number] < _MAX_DEATHS:
                    say(f"The worker {worker} died. Its job, {work[number][0].title}, will run again.")
                    waiting.insert(0, number)
                else:
                    yield number, computed or Computed(error=_KILLS_WORKERS)
            for worker in (worker for worker in self._workers() if waiting and worker not in running):
                task, data = work[waiting[0]]
                threads = task.fixed_threads or max(1, cores() // min(len(workers) or 1, len(waiting) + len(running)))
                busy = sum(job.threads for job in running.values())
                if not self.spec.address and running and busy + threads > cores():
                    break
                if waiting[0] not in begun:
                    begun.add(waiting[0])
                    started(waiting[0])
                with suppress(TimeoutError, OSError):  # the worker left just now
                    future = self._submit(task, data, worker, None if self.spec.address else threads, check)
                    running[worker] = _Running(waiting.pop(0), threads, future)
            time.sleep(_POLL_SECONDS)

    def _workers(self) -> list[str]:
        workers = list(self.client.nthreads())
        if not workers and self.spec.address:
            say(f"Waiting for a worker to join {self.spec.address}")
            self.client.wait_for_workers(1)
        return workers


def _result(future: Any) -> Computed | None:
    """None if the worker died before it could hand the result over."""
    try:
        return future.result(timeout=_FETCH_SECONDS) if future.done() else None
    except (KilledWorker, CancelledError, TimeoutError):
        return None
    except Exception as error:
        return Computed(error=f"The worker could not take the job: {error!r}")
    finally:
        future.cancel()
