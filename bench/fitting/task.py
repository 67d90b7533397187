"""The unit of work that is keyed, reused, and sent to an executor."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from bench.plugins.code import Code

# Gets each epoch's number, and its values by curve.
Watch = Callable[[int, dict[str, float]], None]


@dataclass
class RunContents:
    """What a task or an evaluation leaves in MLflow. A curve is a list of (step, value). `kept` is never stored."""

    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    artifacts: dict[str, bytes] = field(default_factory=dict)
    error: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    kept: Any = None


class Task(Protocol):
    """A fit. It holds no data, which travels apart so that a worker gets it only once."""

    @property
    def title(self) -> str: ...

    @property
    def fixed_threads(self) -> int | None:
        """The number of threads, if the result depends on it. Otherwise the executor chooses."""

    @property
    def depth(self) -> int:
        """A stored fit serves this task if its depth is no less."""

    @property
    def libraries(self) -> dict[str, str]: ...

    @property
    def plugin(self) -> Code | None:
        """The user's code that it runs, if that needs a process of its own."""

    @property
    def used_device(self) -> str: ...

    def key(self, data: Any) -> str: ...

    def compute(self, data: Any, threads: int, watch: Watch | None = None) -> RunContents: ...

    def decode(self, artifacts: dict[str, bytes], data: Any) -> Any:
        """What evaluations read, from the stored artifacts."""
