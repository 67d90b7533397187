"""The unit of work that is keyed, reused, and sent to an executor."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from bench.plugins.code import Code

# Gets each epoch's number, and its values by curve.
Watch = Callable[[int, dict[str, float]], None]


@dataclass
class RunContents:
    """What a task or an evaluation leaves in MLflow.

    Attributes:
        curves: for each name, a list of (step, value).
        artifacts: the content of each file, by its name.
        error: why it failed, if it did.
        kept: the fitted model, if the caller asked for it. It is never stored.
        sampled: the metrics that were taken among sampled negatives.
    """

    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    artifacts: dict[str, bytes] = field(default_factory=dict)
    error: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    kept: Any = None
    sampled: set[str] = field(default_factory=set)


class Task(Protocol):
    """A fit. It holds no data, which travels apart so that a worker gets it only once."""

    @property
    def title(self) -> str:
        """What progress and errors call it."""

    @property
    def fixed_threads(self) -> int | None:
        """The number of threads, if the result depends on it. Otherwise the executor chooses."""

    @property
    def depth(self) -> int:
        """A stored fit serves this task if its depth is no less."""

    @property
    def libraries(self) -> dict[str, str]:
        """The version of each library that computes it."""

    @property
    def plugin(self) -> Code | None:
        """The user's code that it runs, if that needs a process of its own."""

    @property
    def used_device(self) -> str:
        """The device that was asked for, or the CPU if the task cannot use one."""

    def key(self, data: Any) -> str:
        """A digest of all that decides its result on this data. A stored fit with the same key is reused."""

    def compute(self, data: Any, threads: int, watch: Watch | None = None) -> RunContents:
        """Do the work. A model's failure is not raised, but told in the result's `error`."""

    def decode(self, artifacts: dict[str, bytes], data: Any) -> Any:
        """What evaluations read, from the stored artifacts."""
