"""A metric's result, and the ways in which users' values become one."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Measured:
    """`per_user` is NaN for users who take no part, and its other values average to `value`.

    A metric that is no mean over users may have `pseudo_values` in their place: its linear
    approximation for each user, which averages to `value` too and serves intervals and tests.
    `undefined` counts the users or rows that got the metric's stated fallback.
    """

    value: float
    per_user: np.ndarray | None = None
    pseudo_values: np.ndarray | None = None
    undefined: int = 0


def divide(top: np.ndarray, bottom: np.ndarray | float) -> np.ndarray:
    """NaN where `bottom` is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def mean_over(users: np.ndarray, values: np.ndarray, fallback: float = 0.0) -> Measured:
    """The mean over a mask of users. NaN becomes `fallback`, and if that is NaN the user is left out."""
    undefined = np.isnan(values) & users
    per_user = np.where(users, np.where(undefined, fallback, values), np.nan)
    defined = per_user[~np.isnan(per_user)]
    return Measured(float(defined.mean()) if len(defined) else np.nan, per_user, undefined=int(undefined.sum()))


def ratio_of_sums(users: np.ndarray, tops: np.ndarray, bottoms: np.ndarray, undefined: int = 0) -> Measured:
    if not bottoms[users].any():
        return Measured(np.nan, undefined=undefined)
    value = float(tops[users].sum() / bottoms[users].sum())
    pseudo_values = np.where(users, value + (tops - value * bottoms) / bottoms[users].mean(), np.nan)
    return Measured(value, pseudo_values=pseudo_values, undefined=undefined)


def function_of(value: float, *parts: tuple[Measured, float]) -> Measured:
    """A smooth function of other results, each given with the function's slope in it."""
    pseudo_values: np.ndarray | None = np.array(value)
    for part, slope in parts:
        own = part.pseudo_values if part.per_user is None else part.per_user
        pseudo_values = None if own is None or pseudo_values is None else pseudo_values + slope * (own - part.value)
    return Measured(float(value), pseudo_values=pseudo_values, undefined=max(part.undefined for part, _ in parts))
