"""What tuning tried, and what it chose."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from typing import Any

Points = list[tuple[int, float]]


@dataclass(frozen=True)
class Trial:
    """`value` is the objective on the validation part, or None if the trial failed or was pruned.

    `pruned_at` is its value after the share of its epochs at which it was dropped.
    """

    number: int
    settings: dict[str, Any]
    value: float | None
    reused: bool = False
    pruned_at: float | None = None

    @property
    def is_pruned(self) -> bool:
        return self.pruned_at is not None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "pruned_at" or self.is_pruned}


@dataclass(frozen=True)
class TuningResult:
    """`run_id` is the tuning's run in MLflow. `best` are the chosen settings, and `value` is their objective."""

    run_id: str
    best: dict[str, Any]
    value: float
    trials: list[Trial]

    @property
    def best_trial(self) -> Trial:
        return next(trial for trial in self.trials if trial.value == self.value)


def best_trial(trials: Sequence[Trial], higher_is_better: bool) -> Trial | None:
    """The first of those with the best value. None if no trial has one."""
    finished = [trial for trial in trials if trial.value is not None]
    choose = max if higher_is_better else min
    return choose(finished, key=lambda trial: trial.value or 0, default=None)


def progress(trials: Sequence[Trial], higher_is_better: bool) -> tuple[Points, Points]:
    """By the trials' numbers: each one's value, and the best so far."""
    numbers = [trial.number for trial in trials if trial.value is not None]
    values = [trial.value for trial in trials if trial.value is not None]
    best_so_far = accumulate(values, max if higher_is_better else min)
    return list(zip(numbers, values, strict=True)), list(zip(numbers, best_so_far, strict=True))


def settings_text(settings: Mapping[str, Any]) -> str:
    """Settings on one line, with numbers cut to four digits."""
    texts = {name: f"{value:.4g}" if isinstance(value, float) else value for name, value in settings.items()}
    return ", ".join(f"{name}={text}" for name, text in texts.items())
