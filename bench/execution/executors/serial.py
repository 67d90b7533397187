"""One task after another, in the order given."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import model_validator

from bench.execution.executors.base import Executor, ExecutorSettings, Started, Work, carry_out
from bench.fitting.task import RunContents
from bench.plugins.processes import Processes, shared_processes
from bench.support.errors import InputError


@dataclass
class Serial:
    threads: int
    processes: Processes

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, RunContents]]:
        for number, fit in enumerate(work):
            yield number, carry_out(self.processes, fit, self.threads, started(number))


class SerialSettings(ExecutorSettings):
    @model_validator(mode="before")
    @classmethod
    def _has_no_cluster(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.keys() & {"address", "workers"}:
            raise InputError("address and workers need executor=dask.")
        return values

    @contextmanager
    def open(self, threads: int, scratch: Path) -> Iterator[Executor]:
        with shared_processes() as processes:
            yield Serial(threads, processes)
