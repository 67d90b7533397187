"""A metric's result, and the ways in which users' values become one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.metrics.evidence import Evidence


@dataclass(frozen=True)
class Measured:
    """A metric's value, and what each user contributes to it.

    Attributes:
        per_user: NaN for users who take no part. The other values average to `value`.
        pseudo_values: in place of `per_user`, for a metric that is no mean over users: its linear approximation for
            each user. They average to `value` too, and serve intervals and tests.
        undefined: how many users or rows got the metric's stated fallback.
    """

    value: float
    per_user: np.ndarray | None = None
    pseudo_values: np.ndarray | None = None
    undefined: int = 0


MetricFunction = Callable[[Evidence], Measured]


def divide(numerators: np.ndarray, denominators: np.ndarray | float) -> np.ndarray:
    """NaN where the denominator is 0."""
    return numerators / np.where(denominators == 0, np.nan, denominators)


def mean_over(users: np.ndarray, values: np.ndarray, fallback: float = 0.0) -> Measured:
    """The mean over a mask of users. NaN becomes `fallback`, and if that is NaN the user is left out."""
    undefined = np.isnan(values) & users
    per_user = np.where(users, np.where(undefined, fallback, values), np.nan)
    defined = per_user[~np.isnan(per_user)]
    mean = float(defined.mean()) if len(defined) else np.nan
    return Measured(mean, per_user, undefined=int(undefined.sum()))


def ratio_of_sums(users: np.ndarray, numerators: np.ndarray, denominators: np.ndarray, undefined: int = 0) -> Measured:
    """The summed numerators over the summed denominators of a mask of users, with pseudo-values."""
    if not denominators[users].any():
        return Measured(np.nan, undefined=undefined)
    value = float(numerators[users].sum() / denominators[users].sum())
    deviations = (numerators - value * denominators) / denominators[users].mean()
    return Measured(value, pseudo_values=np.where(users, value + deviations, np.nan), undefined=undefined)


def function_of(value: float, *arguments: tuple[Measured, float]) -> Measured:
    """A smooth function of other results, with pseudo-values if all of those have values for users.

    Args:
        value: the function's value.
        arguments: each result, with the function's slope in it.
    """
    undefined = max(argument.undefined for argument, _ in arguments)
    pseudo_values = np.array(value)
    for argument, slope in arguments:
        user_values = argument.pseudo_values if argument.per_user is None else argument.per_user
        if user_values is None:
            return Measured(float(value), undefined=undefined)
        pseudo_values = pseudo_values + slope * (user_values - argument.value)
    return Measured(float(value), pseudo_values=pseudo_values, undefined=undefined)
