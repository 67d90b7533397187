"""From a function's arguments to its command's settings."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from bench.commands import module_of
from bench.config.composer import Composer
from bench.config.overrides import parse_overrides


class _Default:
    def __repr__(self) -> str:
        return "<the command's default>"


# An argument that is not given, so that its config decides.
DEFAULT: Any = _Default()
File: TypeAlias = str | os.PathLike[str]
# A file, or a table in memory: pandas, Polars, Arrow, or a sparse matrix.
Data: TypeAlias = File | pd.DataFrame | Any
# A config group's choice: its name, or a mapping of `name` and its keys.
Choice: TypeAlias = str | Mapping[str, Any]
ModelChoice: TypeAlias = Choice | type
Metrics: TypeAlias = Choice | Callable[..., Any] | Sequence[str | Callable[..., Any]]
Cutoffs: TypeAlias = int | Sequence[int]


def settings_for(command: str, arguments: dict[str, Any]) -> Any:
    """The command's typed settings, from a function's `locals()`. Keyword arguments win over the overrides."""
    given = {name: value for name, value in arguments.items() if value is not DEFAULT}
    overrides = given.pop("overrides")
    options = given.pop("options")
    composer = Composer.over(given.pop("config_dir", None))
    (assignments,) = parse_overrides(overrides)
    config = composer.command(command, [*assignments, *given.items(), *options.items()])
    return module_of(command).settings_of(config, composer)
