"""How and where a command's fits run."""

from typing import Annotated

from pydantic import Field

from bench.execution.executors.base import ExecutorSpec
from bench.support.cores import default_threads
from bench.support.spec import Count
from bench.tracking.settings import CommandSettings


class ExecutionSettings(CommandSettings):
    executor: ExecutorSpec
    force: bool
    dry_run: bool
    threads: Annotated[Count, Field(le=4096)] | None

    @property
    def thread_count(self) -> int:
        return self.threads or default_threads()


class DeviceSettings(ExecutionSettings):
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d{1,3})?)$")]
