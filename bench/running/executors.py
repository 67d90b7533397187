"""Where tasks run. Every executor yields results to the driver, which alone writes to MLflow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Protocol, Self

from pydantic import model_validator

from bench.errors import InputError
from bench.fitting.task import Computed, Task
from bench.spec import Count, Spec

Work = tuple[Task, Any]


class ExecutorSpec(Spec):
    name: Literal["serial", "dask"]
    address: str | None = None
    workers: Count | None = None

    @model_validator(mode="after")
    def _serial_has_no_cluster(self) -> Self:
        if self.name == "serial" and (self.address or self.workers):
            raise InputError("address and workers need executor=dask.")
        return self


class Executor(Protocol):
    def run(self, work: Sequence[Work], started: Callable[[int], None]) -> Iterator[tuple[int, Computed]]:
        """Yield each task's number and result. `started` is called as each one begins."""


class Serial:
    """One task after another, in the order given, in this process."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def run(self, work: Sequence[Work], started: Callable[[int], None]) -> Iterator[tuple[int, Computed]]:
        for number, (task, data) in enumerate(work):
            started(number)
            yield number, task.compute(data, task.fixed_threads or self.threads)


@contextmanager
def open_executor(spec: ExecutorSpec, threads: int, scratch: Any) -> Iterator[Executor]:
    if spec.name == "serial":
        yield Serial(threads)
        return
    from bench.running.dask_executor import Dask

    executor = Dask(spec, scratch)
    try:
        yield executor
    finally:
        executor.close()
