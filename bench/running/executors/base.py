"""What every executor is. A config's `name` is the module here that defines its settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Protocol

from bench.fitting.task import Computed, Task, Watch
from bench.spec import Spec, chosen_by
from bench.tracking.environment import hardware


class Work(NamedTuple):
    """`seconds` is a rough guess, good only for ordering tasks."""

    task: Task
    data: Any
    seconds: float
    single_threaded: bool = False


# Called with a task's number as it begins. It returns the function that takes that task's epochs.
Started = Callable[[int], Watch]


class Executor(Protocol):
    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, Computed]]:
        """Yield each task's number and result."""


class ExecutorSettings(Spec):
    name: str

    @property
    def is_remote(self) -> bool:
        return False

    def open(self, threads: int, scratch: Path) -> AbstractContextManager[Executor]:
        raise NotImplementedError


def carry_out(task: Task, data: Any, threads: int, watch: Watch | None) -> Computed:
    """Compute a task in this process, and note the machine that did it."""
    computed = task.compute(data, task.fixed_threads or threads, watch)
    computed.tags["hardware"] = hardware(getattr(task, "arguments", {}).get("device", "cpu"))
    return computed


ExecutorSpec = Annotated[ExecutorSettings, chosen_by("name", "bench.running.executors", ExecutorSettings)]
