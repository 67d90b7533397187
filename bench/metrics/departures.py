"""A metric's definition under a convention, from `departures.yaml`."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from bench.metrics.registry import Metric
from bench.support.yaml_files import load_yaml

_AVERAGED_OVER_USERS = ("ranking", "classification")


@cache
def _departures() -> dict[str, Any]:
    return dict(load_yaml(Path(__file__).with_suffix(".yaml")))


def as_computed(metric: Metric, convention: str) -> Metric:
    """The entry with the formula, range and direction that this convention gives it."""
    if convention == "standard":
        return metric
    of_the_convention = _departures()[convention]
    changes = dict(of_the_convention["metrics"].get(metric.name, {}))
    users = changes.pop("users", of_the_convention["users"] if metric.family in _AVERAGED_OVER_USERS else None)
    if users:
        changes["formula"] = f"{changes.get('formula', metric.formula)}. The mean is over {users}"
    return replace(metric, **changes)
