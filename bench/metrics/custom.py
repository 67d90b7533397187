"""A user's own metric: a function of one user's list and relevant items."""

import inspect
import traceback
from typing import Any

import numpy as np

from bench.data.grouping import group_rows
from bench.errors import InputError, RunError, excerpt
from bench.metrics.evidence import Evidence
from bench.metrics.measured import Measured, mean_over
from bench.plugins.code import Code

_EXTRAS = ("k", "user", "ratings", "train")


def _extras_taken(function: Any) -> list[str]:
    """A `ratings` or `train` with a default of its own is the function's business."""
    others = list(inspect.signature(function).parameters.values())[2:]
    return [own.name for own in others if own.name in _EXTRAS[: 4 if own.default is own.empty else 2]]


def check_custom(code: Code) -> tuple[bool, tuple[str, ...]]:
    """Refuse a function that cannot be called as a metric. Return whether higher is better, and what it needs."""
    try:
        with code.loaded() as function:
            try:
                inspect.signature(function).bind([], set(), **dict.fromkeys(_extras_taken(function)))
            except TypeError as error:
                raise InputError(
                    f"The metric {code.name} should be a function of (recommended, relevant), "
                    f"and may also take k, user, ratings and train: {error}."
                ) from error
            needs = [name for name in _extras_taken(function) if name in ("ratings", "train")]
            return bool(getattr(function, "higher_is_better", True)), ("lists", *needs)
    except InputError:
        raise
    except Exception as error:
        raise RunError(f"The metric {code.name} could not be imported.\n{traceback.format_exc()}") from error


def measure_custom(code: Code, evidence: Evidence) -> Measured:
    """A user without a list counts as 0, and one for whom the function gives None or NaN is left out."""
    test, values = evidence.test, np.zeros(evidence.user_count)
    order, starts = group_rows(test.users[evidence.relevant], evidence.user_count)
    relevant = test.item_ids[test.items[evidence.relevant][order]]
    with code.loaded() as function:
        extras = _extras_taken(function)
        train = evidence.training.compact()[0] if "train" in extras else None
        rows, row_starts = group_rows(test.users, evidence.user_count)
        for user in np.flatnonzero(evidence.judged & (evidence.lengths > 0)):
            recommended = test.item_ids[evidence.lists[user, : evidence.lengths[user]]].tolist()
            given = {"k": evidence.k, "user": test.user_ids[user], "train": train}
            if "ratings" in extras:
                own = rows[row_starts[user] : row_starts[user + 1]]
                given["ratings"] = dict(zip(test.item_ids[test.items[own]], test.ratings[own].tolist(), strict=True))
            try:
                value = function(
                    recommended,
                    set(relevant[starts[user] : starts[user + 1]]),
                    **{name: given[name] for name in extras},
                )
            except Exception as error:
                raise RunError(f"The metric {code.name} failed.\n{traceback.format_exc()}") from error
            if not isinstance(value, int | float | np.number | np.bool_ | None):
                raise RunError(f"The metric {code.name} gave {excerpt(value)}, which is not a number.")
            values[user] = np.nan if value is None else value
    return mean_over(evidence.judged, values, np.nan)
