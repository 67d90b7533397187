"""The settings that tuning may change, and their ranges."""

import math
import random
from collections.abc import Mapping
from itertools import product
from typing import Any, Self

from pydantic import ValidationError, model_validator

from bench.plugins.model import Model
from bench.plugins.resolving import with_settings
from bench.support.errors import InputError
from bench.support.spec import Spec

_LARGEST_GRID = 64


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
        """Whether a trial could have this value. True is no choice of 1."""
        if self.choices or self.low is None or self.high is None:
            is_boolean = isinstance(value, bool)
            return any(value == choice and is_boolean == isinstance(choice, bool) for choice in self.choices)
        return isinstance(value, int | float) and self.low <= value <= self.high

    def suggest(self, trial: Any, name: str) -> Any:
        """The value that this trial of Optuna's draws for the setting."""
        if self.choices:
            return trial.suggest_categorical(name, self.choices)
        if isinstance(self.low, int) and isinstance(self.high, int):
            return trial.suggest_int(name, self.low, self.high, log=self.log)
        return trial.suggest_float(name, self.low, self.high, log=self.log)


def small_grid(space: Mapping[str, Range], seed: int) -> list[dict[str, Any]]:
    """Every combination in a seeded order, if the space is a few choices. A sampler would try some of them twice."""
    if not 0 < math.prod(len(bounds.choices) for bounds in space.values()) <= _LARGEST_GRID:
        return []
    grid = [dict(zip(space, values, strict=True)) for values in product(*(one.choices for one in space.values()))]
    random.Random(seed).shuffle(grid)
    return grid


def search_space(model: Model) -> dict[str, Range]:
    """The settings that tuning may change: those with a range that the user did not set."""
    if not isinstance(model.search, dict):
        raise InputError(f"The search space of {model.name} should map each setting to its range.")
    space = {}
    for name, stated in model.search.items():
        if name in model.given or stated is None:
            continue
        try:
            bounds = Range.model_validate({"choices": stated} if isinstance(stated, list) else stated)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(f"The search space of {model.name}, {name}: {problem}.") from None
        for value in bounds.choices or (bounds.low, bounds.high):
            with_settings(model, {name: value})  # raises if the model would refuse it
        if isinstance(model.settings.get(name), float) and bounds.low is not None and bounds.high is not None:
            bounds = bounds.but(low=float(bounds.low), high=float(bounds.high))
        space[name] = bounds
    return space
