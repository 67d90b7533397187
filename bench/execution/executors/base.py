"""What every executor is. A config's `name` is the module here that defines its settings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from pickle import PicklingError
from typing import Annotated, Any, NamedTuple, Protocol

from bench.fitting.apart import compute_apart, compute_here
from bench.fitting.task import RunContents, Task, Watch
from bench.plugins.processes import Processes, Shared, pack
from bench.support.errors import RunError
from bench.support.spec import Spec, chosen_by


class Work(NamedTuple):
    """A task with its data.

    Attributes:
        seconds: a rough guess, good only for ordering tasks.
        single_threaded: it uses one core, however many threads it is given.
    """

    task: Task
    data: Any
    seconds: float
    single_threaded: bool = False

    @property
    def shared(self) -> Shared:
        """The data, as another process takes it."""
        return Shared(self.data.identity, partial(pack, self.data))


# Called with a task's number as it begins. It returns the function that takes that task's epochs.
Started = Callable[[int], Watch]


class Executor(Protocol):
    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, RunContents]]:
        """Yield each task's number in `work` and its result, as they finish. A failed task's result has an `error`."""


class ExecutorSettings(Spec):
    """The typed config of an executor."""

    name: str

    @property
    def is_remote(self) -> bool:
        """Whether tasks run on other machines, whose devices we cannot see."""
        return False

    def open(self, threads: int, scratch: Path) -> AbstractContextManager[Executor]:
        """The executor, for the length of a block. `threads` are for each fit, and `scratch` is for its files."""
        raise NotImplementedError


def carry_out(processes: Processes, work: Work, threads: int, watch: Watch | None) -> RunContents:
    """Compute a task and wait for it: a plug-in's in a process of its own, and any other in this one."""
    if work.task.plugin is None:
        return compute_here(work.task, work.data, threads, watch)
    try:
        return compute_apart(processes, work.task, work.shared, threads, watch)
    except RunError as error:
        return RunContents(error=str(error))
    except (PicklingError, TypeError) as error:
        return RunContents(error=f"A setting cannot be sent to the plug-in's process: {error}. Pass the class itself.")


def crashed_twice() -> RunContents:
    """The result of a task that was given a second process after a crash, and killed that too."""
    return RunContents(error="It killed 2 workers in turn, as a crash or a lack of memory does.")


ExecutorSpec = Annotated[ExecutorSettings, chosen_by("name", "bench.execution.executors", ExecutorSettings)]
