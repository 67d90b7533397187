"""One task after another, in the order given, in this process."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import field_validator

from bench.errors import InputError
from bench.fitting.task import Computed
from bench.running.executors.base import Executor, ExecutorSettings, Started, Work, carry_out


@dataclass
class Serial:
    threads: int

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, Computed]]:
        for number, own in enumerate(work):
            yield number, carry_out(own.task, own.data, self.threads, started(number))


class SerialSettings(ExecutorSettings):
    address: None = None
    workers: None = None

    @field_validator("address", "workers", mode="before")
    @classmethod
    def _has_no_cluster(cls, value: Any) -> None:
        if value is not None:
            raise InputError("address and workers need executor=dask.")

    def open(self, threads: int, scratch: Path) -> AbstractContextManager[Executor]:
        return nullcontext(Serial(threads))
