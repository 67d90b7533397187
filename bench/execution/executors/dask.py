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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import dask
from distributed import Client, Future, KilledWorker, LocalCluster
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

_MAX_LOSSES = 3
# Dask calls back when a task ends, but not when a worker joins. So we look for new workers this often.
_LOOK_FOR_WORKERS_SECONDS = 0.5
_LOST = "Its workers kept leaving before it ended. Their walltime or memory may be too small for it."
_LOCAL_CONFIG: dict[str, Any] = {
    # Dask's malloc setting halves torch's speed, and its thread limits would stay in the driver's environment.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.limit": "24h",
}


class DaskSettings(ExecutorSettings):
    """The `address` of a scheduler, or else the number of `workers` to start on this machine."""

    address: str | None = None
    workers: Count | None = None

    @model_validator(mode="after")
    def _has_no_size_with_an_address(self) -> Self:
        if self.address and self.workers:
            raise InputError("workers is the size of a local cluster, so it does not go with an address.")
        return self

    @property
    def is_remote(self) -> bool:
        return bool(self.address)

    def open(self, threads: int, scratch: Path) -> AbstractContextManager[Executor]:
        return closing(Dask(self, scratch))


class _Running(NamedTuple):
    """`number` is the task's place in the work, and `worker` the one that it was meant for."""

    number: int
    threads: int
    worker: str


@dataclass
class _Batch:
    """The state of one call of `run`.

    Attributes:
        waiting: the numbers of the tasks that are yet to start, in their order.
        running: by the key of the task's future.
        losses: how often Dask gave up on each task because its workers left.
    """

    work: Sequence[Work]
    started: Started
    libraries: list[str]
    waiting: list[int]
    running: dict[str, _Running] = field(default_factory=dict)
    watches: dict[int, Watch] = field(default_factory=dict)
    losses: Counter[int] = field(default_factory=Counter)


class _Epoch(NamedTuple):
    """What `dask_worker.compute` reports. `key` is that of its future."""

    key: str
    number: int
    points: dict[str, float]


class Dask:
    """The driver hands out one task for each worker, longest first, and names an idle worker as a wish.

    Dask moves the data, and runs a task elsewhere if its worker leaves.
    """

    def __init__(self, settings: DaskSettings, scratch: Path) -> None:
        self.settings = settings
        self._scratch = scratch
        self._to_close = ExitStack()
        self._client: Any = None
        self._data_futures: dict[str, Future] = {}  # by the data's identity
        self._files: dict[tuple[Any, ...], Files] = {}
        self._topic = f"recsys-bench-{uuid.uuid4().hex}"
        # Dask's threads put each epoch and each finished future here, so that only the caller's thread acts on them.
        self._events: queue.SimpleQueue[_Epoch | Future] = queue.SimpleQueue()

    def close(self) -> None:
        self._data_futures.clear()
        with suppress(OSError):
            self._to_close.close()

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, RunContents]]:
        if not work:
            return
        if self._client is None:
            self._client = self._connect()
            self._client.subscribe_topic(self._topic, self._put_epoch)
        libraries = sorted({name for fit in work for name in fit.task.libraries})
        if self.settings.address:
            self._check_versions(libraries)
        longest_first = sorted(range(len(work)), key=lambda number: -work[number].seconds)
        batch = _Batch(work, started, libraries, longest_first)
        while batch.waiting or batch.running:
            self._start_more(batch)
            future = self._next_finished(batch)
            if future is not None:
                number = batch.running.pop(future.key).number
                result = self._result_of(future, number, batch)
                if result is not None:
                    yield number, result

    def _connect(self) -> Client:
        address = self.settings.address
        if address:
            try:
                return self._to_close.enter_context(Client(address, timeout=15, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._to_close.enter_context(dask.config.set(_LOCAL_CONFIG | {"temporary-directory": str(self._scratch)}))
        cluster = LocalCluster(
            n_workers=self.settings.workers or cores(),
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",  # the default would listen on every interface
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        )
        self._to_close.enter_context(cluster)
        return self._to_close.enter_context(Client(cluster, set_as_default=False))

    @contextmanager
    def _talking_to_scheduler(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError("the connection is closed")
            yield
        except (OSError, RuntimeError, CancelledError) as error:
            raise RunError(
                f"The Dask scheduler at {self.settings.address or 'this machine'} no longer answers: {error}. "
                "Finished runs are kept, and will be reused."
            ) from error

    def _await_workers(self) -> list[str]:
        """The workers' addresses, as soon as there is one."""
        with self._talking_to_scheduler():
            workers = list(self._client.nthreads())
        if not workers and self.settings.address:
            say(f"Waiting for a worker to join {self.settings.address}")
        while not workers:
            time.sleep(_LOOK_FOR_WORKERS_SECONDS)
            with self._talking_to_scheduler():
                workers = list(self._client.nthreads())
        return workers

    def _check_versions(self, libraries: list[str]) -> None:
        self._await_workers()
        with self._talking_to_scheduler():
            answers = self._client.run(dask_worker.versions, libraries, on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, OSError):  # it left just now
                continue
            if isinstance(answer, Exception):
                problem = repr(answer)
            else:
                problem = dask_worker.differences(dask_worker.versions(libraries), answer)
            if problem:
                raise InputError(f"The worker {address} is refused: {problem}. Install the same versions there.")

    def _start_more(self, batch: _Batch) -> None:
        workers = self._await_workers()
        while batch.waiting and len(batch.running) < len(workers):
            at_once = min(len(workers), len(batch.waiting) + len(batch.running))
            threads = batch.work[batch.waiting[0]].task.fixed_threads or max(1, cores() // at_once)
            busy_threads = sum(running.threads for running in batch.running.values())
            if not self.settings.address and busy_threads and busy_threads + threads > cores():
                return
            busy_workers = {running.worker for running in batch.running.values()}
            idle_worker = next(worker for worker in workers if worker not in busy_workers)
            self._start(_Running(batch.waiting.pop(0), threads, idle_worker), batch)

    def _start(self, running: _Running, batch: _Batch) -> None:
        if running.number not in batch.watches:
            batch.watches[running.number] = batch.started(running.number)
        fit = batch.work[running.number]
        task, files = self._packed(fit.task)
        order = dask_worker.Order(
            key=f"fit-{uuid.uuid4().hex}",
            task=task,
            files=files,
            data_identity=fit.data.identity,
            threads=None if self.settings.address else running.threads,
            libraries=batch.libraries,
            versions=dask_worker.versions(batch.libraries),
            topic=self._topic,
        )
        with self._talking_to_scheduler(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(
                dask_worker.compute,
                order,
                self._data_future(fit.data),
                key=order.key,
                workers=[running.worker],
                allow_other_workers=True,
            )
            future.add_done_callback(self._events.put)
        batch.running[order.key] = running

    def _packed(self, task: Task) -> tuple[bytes, Files]:
        """The task and its files. Those are read once, so that an edit does not reach a model's later fits."""
        if not isinstance(task, FitTask):
            return pack(task), {}
        model = task.model
        key = (model.code, *model.files().values())
        if key not in self._files:
            self._files[key] = files_to_carry(model)
        return pack(with_home_spelled_out(task)), self._files[key]

    def _data_future(self, data: Any) -> Future:
        """As a task, not scattered: the scheduler then keeps the data, and can give it to a worker that restarts."""
        if data.identity not in self._data_futures:
            self._data_futures[data.identity] = self._client.submit(bytes, pack(data), key=f"data-{uuid.uuid4().hex}")
        return self._data_futures[data.identity]

    def _put_epoch(self, event: tuple[float, list[Any]]) -> None:
        _time, report = event
        self._events.put(_Epoch(*report))

    def _next_finished(self, batch: _Batch) -> Future | None:
        """Wait for a task to end, and pass on epochs in the meantime. None when it is time to look for workers."""
        deadline = time.monotonic() + _LOOK_FOR_WORKERS_SECONDS
        while time.monotonic() < deadline:
            try:
                event = self._events.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                break
            if event.key not in batch.running:  # it came late, or belongs to a batch that was given up
                continue
            if not isinstance(event, _Epoch):
                return event
            batch.watches[batch.running[event.key].number](event.number, event.points)
        return None

    def _result_of(self, future: Future, number: int, batch: _Batch) -> RunContents | None:
        """None if the task now waits for another attempt."""
        with self._talking_to_scheduler():
            try:
                result: RunContents = future.result()
            except KilledWorker:
                return self._after_loss(number, batch)
            except (OSError, CancelledError):
                raise
            except Exception as error:
                return RunContents(error=f"The worker could not take the job: {error!r}")
        if "died_on" in result.tags:
            say(f"The process of {batch.work[number].task.title} died on {result.tags['died_on']}, and was run again.")
        return result

    def _after_loss(self, number: int, batch: _Batch) -> RunContents | None:
        """Dask gave up because workers left, which says nothing about the model. So it is tried again, a few times."""
        fit = batch.work[number]
        self._data_futures.pop(fit.data.identity, None)
        batch.losses[number] += 1
        if batch.losses[number] >= _MAX_LOSSES:
            return RunContents(error=_LOST)
        say(f"Workers left while they ran {fit.task.title}, as when a walltime ends. It will run again.")
        batch.waiting.insert(0, number)
        return None
