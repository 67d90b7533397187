"""One group's value of an outcome, with what each independent unit contributes to its error."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.stats.intervals import UNBOUNDED, Bounds

_JACKKNIFE_PARTS, _FEWEST_PARTS = 100, 20


@dataclass(frozen=True, eq=False)
class Sample:
    """The squares of `errors` add up to the value's variance. `units` names them, in ascending order.

    `left_out` counts the units for which the outcome is not defined. `bias` is an estimate of the
    value's own. `shares` are what each unit adds to the value.
    """

    value: float
    units: np.ndarray
    errors: np.ndarray
    is_proportion: bool = False
    left_out: int = 0
    bounds: Bounds = UNBOUNDED
    bias: float = 0.0
    shares: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.units)

    @property
    def variance(self) -> float:
        return float(self.errors @ self.errors) if self.size > 1 else math.nan


def ratio(units: np.ndarray, tops: np.ndarray, bottoms: np.ndarray | None = None) -> Sample:
    """A ratio of sums over units, by the delta method. Without `bottoms` it is a plain mean."""
    bottoms = np.ones(len(units)) if bottoms is None else bottoms
    counted = (bottoms != 0) | (tops != 0)
    tops, bottoms, size = (
        tops[counted].astype(np.float64),
        bottoms[counted].astype(np.float64),
        int(counted.sum()),
    )
    if not bottoms.any():
        return Sample(math.nan, units[:0], np.empty(0), left_out=len(units))
    value = float(tops.sum() / bottoms.sum())
    is_proportion = bool((bottoms == 1).all() and ((tops == 0) | (tops == 1)).all())
    correction = 1 if is_proportion or size < 2 else math.sqrt(size / (size - 1))
    errors = (tops - value * bottoms) * (correction / bottoms.sum())
    is_share = (tops <= bottoms).all() and (tops >= 0).all()
    bounds = (0 if (tops >= 0).all() else -math.inf, 1 if is_share else math.inf)
    return Sample(value, units[counted], errors, is_proportion, len(units) - size, bounds, shares=tops / bottoms.sum())


def jackknife(
    units: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    item_count: int,
    statistic: Callable[[np.ndarray], float],
    highest: float = math.inf,
) -> Sample:
    """A statistic of the items' totals. Its error comes from leaving out a part of the units at a time."""
    if not len(units):
        return Sample(math.nan, units, np.empty(0))
    totals, part_of = np.bincount(items, weights, item_count), units % _JACKKNIFE_PARTS
    parts = np.unique(part_of)
    if len(parts) < _FEWEST_PARTS:
        return Sample(statistic(totals), parts, np.full(len(parts), math.nan))
    without = np.array(
        [
            statistic(totals - np.bincount(items[part_of == part], weights[part_of == part], item_count))
            for part in parts
        ]
    )
    value, errors = statistic(totals), (without.mean() - without) * math.sqrt(1 - 1 / len(parts))
    return Sample(value, parts, errors, bounds=(0, highest), bias=(len(parts) - 1) * (float(without.mean()) - value))
