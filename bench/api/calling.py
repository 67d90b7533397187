"""From a function's arguments to a command's config."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from bench.config.composer import Composer
from bench.config.overrides import Settings, parse_overrides


class _Default:
    def __repr__(self) -> str:
        return "<the command's default>"


DEFAULT: Any = _Default()
File: TypeAlias = str | os.PathLike[str]
# A file, or a table in memory: pandas, Polars, Arrow, or a sparse matrix.
Data: TypeAlias = File | pd.DataFrame | Any
# A config group's choice: its name, or a mapping of `name` and its keys.
Choice: TypeAlias = str | Mapping[str, Any]
Model: TypeAlias = Choice | type
Metrics: TypeAlias = Choice | Callable[..., Any] | Sequence[str | Callable[..., Any]]
Cutoffs: TypeAlias = int | Sequence[int]


def composed(command: str, arguments: dict[str, Any]) -> tuple[Settings, Composer]:
    """`arguments` are a function's locals. Overrides come first, and keyword arguments win over them."""
    given = {name: value for name, value in arguments.items() if value is not DEFAULT}
    overrides, options = given.pop("overrides"), given.pop("options")
    composer = Composer.over(given.pop("config_dir", None))
    return composer.command(command, [*parse_overrides(overrides)[0], *given.items(), *options.items()]), composer
