"""One group's value of an outcome, with what each independent unit contributes to its error."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.stats.intervals import UNBOUNDED, Bounds

_JACKKNIFE_PARTS = 100
_FEWEST_PARTS = 20  # fewer give no trustworthy error


@dataclass(frozen=True, eq=False)
class GroupEstimate:
    """An outcome's value in one group.

    Attributes:
        units: the independent units that count, in ascending order.
        errors: one for each unit. Their squares add up to the value's variance.
        is_proportion: every unit's value is 0 or 1.
        left_out: how many units the outcome is not defined for.
        bounds: the range in which the value can lie.
        bias: an estimate of the value's bias.
        contributions: what each unit adds to the value, if that is a sum.
    """

    value: float
    units: np.ndarray
    errors: np.ndarray
    is_proportion: bool = False
    left_out: int = 0
    bounds: Bounds = UNBOUNDED
    bias: float = 0.0
    contributions: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.units)

    @property
    def variance(self) -> float:
        return float(self.errors @ self.errors) if self.size > 1 else math.nan


def _bounds_of_ratio(numerators: np.ndarray, denominators: np.ndarray) -> Bounds:
    if not (numerators >= 0).all():
        return UNBOUNDED
    return (0, 1) if (numerators <= denominators).all() else (0, math.inf)


def ratio(units: np.ndarray, numerators: np.ndarray, denominators: np.ndarray | None = None) -> GroupEstimate:
    """A ratio of sums over units, by the delta method. Without `denominators` it is a plain mean."""
    if denominators is None:
        denominators = np.ones(len(units))
    counted = (denominators != 0) | (numerators != 0)
    numerators = numerators[counted].astype(np.float64)
    denominators = denominators[counted].astype(np.float64)
    if not denominators.any():
        return GroupEstimate(math.nan, units[:0], np.empty(0), left_out=len(units))
    size = len(numerators)
    total = denominators.sum()
    value = float(numerators.sum() / total)
    is_proportion = bool((denominators == 1).all() and ((numerators == 0) | (numerators == 1)).all())
    bessel_correction = 1 if is_proportion or size < 2 else math.sqrt(size / (size - 1))
    return GroupEstimate(
        value,
        units[counted],
        errors=(numerators - value * denominators) * (bessel_correction / total),
        is_proportion=is_proportion,
        left_out=len(units) - size,
        bounds=_bounds_of_ratio(numerators, denominators),
        contributions=numerators / total,
    )


def jackknife(
    units: np.ndarray,
    items: np.ndarray,
    quantities: np.ndarray,
    item_count: int,
    statistic: Callable[[np.ndarray], float],
    highest: float = math.inf,
) -> GroupEstimate:
    """A statistic of the items' sales. Its error comes from leaving out a part of the units at a time.

    Args:
        units: the buyer of each purchase.
        items: its item.
        quantities: its quantity.
        statistic: a function of each item's total, with values from 0 to `highest`.
    """
    if not len(units):
        return GroupEstimate(math.nan, units, np.empty(0))
    sales = np.bincount(items, quantities, item_count)
    value = statistic(sales)
    part_of_purchase = units % _JACKKNIFE_PARTS
    parts = np.unique(part_of_purchase)
    if len(parts) < _FEWEST_PARTS:
        return GroupEstimate(value, parts, np.full(len(parts), math.nan))
    without_part = np.empty(len(parts))
    for index, part in enumerate(parts):
        in_part = part_of_purchase == part
        without_part[index] = statistic(sales - np.bincount(items[in_part], quantities[in_part], item_count))
    errors = (without_part.mean() - without_part) * math.sqrt(1 - 1 / len(parts))
    bias = (len(parts) - 1) * (float(without_part.mean()) - value)
    return GroupEstimate(value, parts, errors, bounds=(0, highest), bias=bias)
