"""A user's own metric: a function of one user's list and relevant items."""

import inspect
import traceback
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bench.data.grouping import group_rows
from bench.data.interactions import Interactions
from bench.metrics.evidence import Evidence
from bench.metrics.measured import Measured, mean_over
from bench.metrics.outputs import NO_ITEM
from bench.plugins.calling import call_with, first_call_with
from bench.plugins.code import Code
from bench.plugins.dependencies import Usage
from bench.plugins.importing import load
from bench.support.errors import InputError, RunError, excerpt

# What a function may take by name, after (recommended, relevant).
_EXTRAS = ("k", "user", "ratings", "train")


class CustomMetric(NamedTuple):
    """A user's function that can be called as a metric. `needs` names the parts of the evidence that it reads."""

    code: Code
    higher_is_better: bool
    needs: tuple[str, ...]


@dataclass(frozen=True)
class CustomMeasured(Measured):
    """`usages` are what the user's function loaded and opened."""

    usages: tuple[Usage, ...] = ()


def _extras_taken(function: Any) -> list[str]:
    return [name for name in list(inspect.signature(function).parameters)[2:] if name in _EXTRAS]


def _inspect_function(code: Code) -> tuple[bool, list[str]]:
    """Whether higher is better, and the extras that it takes. This runs in the plug-in's process."""
    function = load(code)
    try:
        inspect.signature(function).bind([], set(), **dict.fromkeys(_extras_taken(function)))
    except TypeError as error:
        raise InputError(
            f"The metric {code.name} should be a function of (recommended, relevant), "
            f"and may also take k, user, ratings and train: {error}."
        ) from error
    return bool(getattr(function, "higher_is_better", True)), _extras_taken(function)


def check_custom(code: Code) -> CustomMetric:
    """Import the function, and refuse one that cannot be called as a metric."""
    try:
        (higher_is_better, extras), imported_code = first_call_with(code, _inspect_function, code)
    except RunError as error:
        raise RunError(f"The metric {code.name} could not be imported.\n{error}") from None
    further_needs = [name for name in extras if name in ("ratings", "train")]
    return CustomMetric(imported_code, higher_is_better, ("lists", *further_needs))


def _values_of_users(
    code: Code,
    users: np.ndarray,
    lists: np.ndarray,
    k: int,
    test: Interactions,
    is_relevant: np.ndarray,
    train: Interactions | None,
) -> list[float]:
    """The function's value for each of the `users`. This runs in the plug-in's process."""
    function = load(code)
    extras = _extras_taken(function)
    order, starts = group_rows(test.users, test.shape[0])
    values = []
    for user in users:
        rows = order[starts[user] : starts[user + 1]]
        held_out = test.item_ids[test.items[rows]]
        offered = {"k": k, "user": test.user_ids[user], "train": train}
        if "ratings" in extras:
            offered["ratings"] = dict(zip(held_out, test.ratings[rows].tolist(), strict=True))
        item_indices = lists[user][lists[user] != NO_ITEM]
        recommended = test.item_ids[item_indices].tolist()
        relevant = set(held_out[is_relevant[rows]])
        try:
            value = function(recommended, relevant, **{name: offered[name] for name in extras})
        except Exception as error:
            raise RunError(f"The metric {code.name} failed.\n{traceback.format_exc()}") from error
        if not isinstance(value, int | float | np.number | np.bool_ | None):
            raise RunError(f"The metric {code.name} gave {excerpt(value)}, which is not a number.")
        values.append(np.nan if value is None else float(value))
    return values


def measure_custom(code: Code, needs: tuple[str, ...], evidence: Evidence) -> CustomMeasured:
    """The function's mean over the users who have a relevant item.

    A user without a list counts as 0, and one for whom the function gives None or NaN is left out.
    """
    users = np.flatnonzero(evidence.judged & (evidence.lengths > 0))
    train = evidence.train.compact().interactions if "train" in needs else None
    user_values, usages = call_with(
        code, _values_of_users, code, users, evidence.lists, evidence.k, evidence.test, evidence.relevant, train
    )
    values = np.zeros(evidence.user_count)
    values[users] = user_values
    mean = mean_over(evidence.judged, values, np.nan)
    return CustomMeasured(**vars(mean), usages=tuple(usages))
