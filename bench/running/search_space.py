"""The settings that tuning may change, and their ranges."""

from typing import Any, Self

from pydantic import ValidationError, model_validator

from bench.errors import InputError
from bench.plugins.algorithm import Algorithm
from bench.running.resolving import with_settings
from bench.spec import Spec


class Range(Spec):
    """One setting's search space: whole numbers if both ends and its default are, or `choices`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: tuple[str | int | float | bool | None, ...] = ()

    @model_validator(mode="after")
    def _is_range_or_choices(self) -> Self:
        if not self.choices and (self.low is None or self.high is None or self.low > self.high):
            raise ValueError("needs choices, or a low that is not above its high")
        if self.log and not (self.low and self.low > 0):
            raise ValueError("needs a low above 0 for a log scale")
        return self

    def admits(self, value: Any) -> bool:
        if self.choices or self.low is None or self.high is None:
            return any(value == own and isinstance(value, bool) == isinstance(own, bool) for own in self.choices)
        return isinstance(value, int | float) and self.low <= value <= self.high

    def suggest(self, trial: Any, name: str) -> Any:
        if self.choices:
            return trial.suggest_categorical(name, self.choices)
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return (trial.suggest_int if whole else trial.suggest_float)(name, self.low, self.high, log=self.log)


def search_space(algorithm: Algorithm) -> dict[str, Range]:
    """The settings that tuning may change: those with a range that the user did not set."""
    if not isinstance(algorithm.search, dict):
        raise InputError(f"The search space of {algorithm.name} should map each setting to its range.")
    space = {}
    for name, entry in algorithm.search.items():
        if name in algorithm.given or entry is None:
            continue
        try:
            space[name] = found = Range.model_validate({"choices": entry} if isinstance(entry, list) else entry)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"The search space of {algorithm.name}, {name}: {problem}.") from None
        default = algorithm.settings.get(name)
        if isinstance(default, float) and found.low is not None and found.high is not None:
            space[name] = found.but(low=float(found.low), high=float(found.high))
        for value in found.choices or (found.low, found.high):
            with_settings(algorithm, {name: value})
    return space
