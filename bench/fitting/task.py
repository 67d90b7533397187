"""The unit of work that is keyed, reused, and sent to an executor."""

from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass
class Computed:
    """What a task or an evaluation leaves in MLflow. A curve is a list of (step, value)."""

    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    artifacts: dict[str, bytes] = field(default_factory=dict)
    error: str | None = None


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

    def key(self, data: Any) -> str: ...

    def seconds(self, data: Any) -> float:
        """A rough guess, good only for ordering tasks."""

    def compute(self, data: Any, threads: int) -> Computed: ...

    def decode(self, artifacts: dict[str, bytes], data: Any) -> Any:
        """What evaluations read, from the stored artifacts."""
