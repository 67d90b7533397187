"""Tasks on a Dask cluster: a local one on loopback, or the user's own."""

import logging
import queue
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import dask
from distributed import Client, KilledWorker, LocalCluster
from pydantic import model_validator

from bench.execution.executors import dask_worker
from bench.execution.executors.base import Executor, ExecutorSettings, Started, Work
from bench.execution.executors.file_transfer import Files, files_to_carry, with_home_spelled_out
from bench.fitting.fit_task import FitTask
from bench.fitting.task import RunContents, Task, Watch
from bench.plugins.processes import pack
from bench.support.cores import cores
from bench.support.errors import InputError, RunError
from bench.support.messages import say
from bench.support.spec import Count

_POLL_SECONDS, _MAX_LOSSES = 0.02, 3
_LOST = "Its workers kept leaving before it ended. Their walltime or memory may be too small for it."
_LOCAL_CONFIG: dict[str, Any] = {
    # Dask's malloc setting halves torch's speed, and its thread limits would stay in the driver's environment.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.limit": "24h",
}


class DaskSettings(ExecutorSettings):
    address: str | None = None
    workers: Count | None = None

    @model_validator(mode="after")
    def _own_cluster_has_its_own_size(self) -> Self:
        if self.address and self.workers:
            raise InputError("workers is the size of a local cluster, so it does not go with an address.")
        return self

    @property
    def is_remote(self) -> bool:
        return bool(self.address)

    def open(self, threads: int, scratch: Path) -> AbstractContextManager[Executor]:
        return closing(Dask(self, scratch))


class _Running(NamedTuple):
    future: Any
    threads: int
    worker: str


class Dask:
    """The driver hands out one task for each worker, longest first, and names an idle worker as a wish.

    Dask moves the data, and runs a task elsewhere if its worker leaves.
    """

    def __init__(self, spec: DaskSettings, scratch: Path) -> None:
        self.spec, self.scratch, self.stack = spec, scratch, ExitStack()
        self.client: Any = None
        self.data: dict[str, Any] = {}
        self.files: dict[Any, Files] = {}
        self.topic, self.events = f"recsys-bench-{uuid.uuid4().hex}", queue.SimpleQueue[Any]()

    def close(self) -> None:
        self.data.clear()
        with suppress(OSError):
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

    @contextmanager
    def _scheduler(self) -> Iterator[None]:
        try:
            if self.client.status != "running":
                raise ConnectionError("the connection is closed")
            yield
        except (OSError, RuntimeError, CancelledError) as error:
            raise RunError(
                f"The Dask scheduler at {self.spec.address or 'this machine'} no longer answers: {error}. "
                "Finished runs are kept, and will be reused."
            ) from error

    def _workers(self) -> list[str]:
        with self._scheduler():
            workers = list(self.client.nthreads())
        if not workers and self.spec.address:
            say(f"Waiting for a worker to join {self.spec.address}")
        while not workers:
            time.sleep(10 * _POLL_SECONDS)
            with self._scheduler():
                workers = list(self.client.nthreads())
        return workers

    def _check_workers(self, libraries: list[str], ours: dict[str, str]) -> None:
        self._workers()
        with self._scheduler():
            answers = self.client.run(dask_worker.versions, libraries, on_error="return")
        for address, theirs in answers.items():
            if isinstance(theirs, OSError):  # it left just now
                continue
            if unlike := repr(theirs) if isinstance(theirs, Exception) else dask_worker.differences(ours, theirs):
                raise InputError(f"The worker {address} is refused: {unlike}. Install the same versions there.")

    def _packed(self, task: Task) -> tuple[bytes, Files]:
        """The task and its files. Those are read once, so that an edit does not reach a model's later fits."""
        if not isinstance(task, FitTask):
            return pack(task), {}
        model = task.model
        key = (model.code, *model.files().values())
        if key not in self.files:
            self.files[key] = files_to_carry(model)
        return pack(with_home_spelled_out(task)), self.files[key]

    def _submit(self, order: dask_worker.Order, data: Any, worker: str) -> Any:
        with self._scheduler(), warnings.catch_warnings():
            # As a task, not scattered: the scheduler then keeps the data, and can give it to a worker that restarts.
            warnings.filterwarnings("ignore", "Sending large graph")
            if order.identity not in self.data:
                self.data[order.identity] = self.client.submit(bytes, pack(data), key=f"data-{uuid.uuid4().hex}")
            placement = {"workers": [worker], "allow_other_workers": True, "key": f"fit-{uuid.uuid4().hex}"}
            return self.client.submit(dask_worker.compute, order, self.data[order.identity], **placement)

    def _result(self, future: Any, identity: str) -> RunContents | None:
        """None if Dask gave up because workers left, which says nothing about the model."""
        with self._scheduler():
            try:
                return future.result()
            except KilledWorker:
                self.data.pop(identity, None)
                return None
            except (OSError, CancelledError):
                raise
            except Exception as error:
                return RunContents(error=f"The worker could not take the job: {error!r}")

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, RunContents]]:
        if not work:
            return
        if self.client is None:
            self.client = self._connect()
            self.client.subscribe_topic(self.topic, self.events.put)
        libraries = sorted({name for own in work for name in own.task.libraries})
        check, batch = (libraries, dask_worker.versions(libraries)), uuid.uuid4().int >> 80 << 16
        if self.spec.address:
            self._check_workers(*check)
        waiting = sorted(range(len(work)), key=lambda number: -work[number].seconds)
        running: dict[int, _Running] = {}
        watches: dict[int, Watch] = {}
        losses: Counter[int] = Counter()
        while waiting or running:
            workers = self._workers()
            while waiting and len(running) < len(workers):
                number, (task, data, *_) = waiting[0], work[waiting[0]]
                threads = task.fixed_threads or max(1, cores() // min(len(workers), len(waiting) + len(running)))
                if (
                    not self.spec.address
                    and running
                    and sum(own.threads for own in running.values()) + threads > cores()
                ):
                    break
                idle = next(own for own in workers if own not in [job.worker for job in running.values()])
                watches[number] = watches.get(number) or started(number)
                limit = None if self.spec.address else threads
                order = dask_worker.Order(*self._packed(task), data.identity, limit, *check, self.topic, batch + number)
                running[waiting.pop(0)] = _Running(self._submit(order, data, idle), threads, idle)
            time.sleep(_POLL_SECONDS)
            while not self.events.empty():
                _, (number, *epoch) = self.events.get()
                if number - batch in running:
                    watches[number - batch](*epoch)
            for number in [number for number, own in running.items() if own.future.done()]:
                computed, title = (
                    self._result(running.pop(number).future, work[number].data.identity),
                    work[number].task.title,
                )
                losses[number] += computed is None
                if computed is None and losses[number] < _MAX_LOSSES:
                    say(f"Workers left while they ran {title}, as when a walltime ends. It will run again.")
                    waiting.insert(0, number)
                    continue
                if computed and (worker := computed.tags.get("died_on")):
                    say(f"The process of {title} died on {worker}, and was run again.")
                yield number, computed or RunContents(error=_LOST)
