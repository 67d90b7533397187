"""Intervals and tests that count the sampling of users, the noise between seeds, and that between splits.

A sample is an array of seeds x users, or of splits x seeds x users with NaN where a split does not test a user.
The variance of a mean has one part from the users, one from each model's seeds and one from the splits. Welch and
Satterthwaite's rule gives the degrees of freedom of their sum.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bench.stats.intervals import UNBOUNDED, Bounds, Estimate, t_estimate

_TIE = 1e-12


@dataclass(frozen=True)
class Difference(Estimate):
    """One model's mean less another's.

    Attributes:
        effect_size: the mean of the users' differences over their standard deviation.
        higher: the users for whom the first model is higher.
        level: those for whom the two are equal.
        lower: those for whom it is lower.
    """

    effect_size: float
    higher: int
    level: int
    lower: int


class _VariancePart(NamedTuple):
    variance: float
    degrees: int


def _by_split(sample: np.ndarray) -> np.ndarray:
    return sample if sample.ndim == 3 else sample[None]


def _variance(values: np.ndarray) -> float:
    return float((values - values[0]).var(ddof=1))  # shifted, so that equal values give exactly 0


def _estimate(values: np.ndarray, samples: list[np.ndarray], alpha: float, overlap: float, bounds: Bounds) -> Estimate:
    """The mean of `values`, which is splits x users. Each of the `samples` adds the noise of its seeds."""
    split_means = np.nanmean(values, axis=1)
    tested_users = (~np.isnan(values)).sum(axis=1)
    # A user's deviations in all splits add up to one, as they are one person's.
    deviations = (values - split_means[:, None]) * (values.shape[1] / tested_users)[:, None]
    user_deviations = np.nan_to_num(deviations).mean(axis=0)
    seed_means = [np.nanmean(sample, axis=2).mean(axis=0) for sample in samples]

    parts = []
    for draws in (user_deviations, *seed_means):
        if len(draws) > 1:
            parts.append(_VariancePart(_variance(draws) / len(draws), len(draws) - 1))
    splits = len(split_means)
    if splits > 1:  # with Nadeau and Bengio's correction for shared training rows
        parts.append(_VariancePart(_variance(split_means) * (1 / splits + overlap), splits - 1))

    variance = sum(part.variance for part in parts)
    divisor = sum(part.variance**2 / part.degrees for part in parts)
    degrees = variance**2 / divisor if divisor else 1
    return t_estimate(float(split_means.mean()), variance, degrees, alpha, bounds)


def mean_interval(sample: np.ndarray, alpha: float = 0.05, overlap: float = 0, bounds: Bounds = UNBOUNDED) -> Estimate:
    """One model's mean, with its interval.

    Args:
        overlap: a split's test rows over its training rows.
        bounds: the metric's range.
    """
    sample = _by_split(sample)
    return _estimate(sample.mean(axis=1), [sample], alpha, overlap, bounds)


def _effect_size(mean: float, differences: np.ndarray) -> float:
    deviation = float(differences.std(ddof=1)) if len(differences) > 1 else 0.0
    if deviation > _TIE:
        return mean / deviation
    return math.nan if mean else 0.0


def paired_test(a: np.ndarray, b: np.ndarray, alpha: float = 0.05, overlap: float = 0) -> Difference:
    """a less b, on the same users and splits. `overlap` is a split's test rows over its training rows."""
    a, b = _by_split(a), _by_split(b)
    differences = a.mean(axis=1) - b.mean(axis=1)
    differences[np.abs(differences) < _TIE] = 0  # the mean of equal numbers can be off by rounding
    estimate = _estimate(differences, [a, b], alpha, overlap, UNBOUNDED)
    user_differences = np.nanmean(differences, axis=0)
    if len(user_differences) < 2:
        estimate = Estimate(estimate.value, math.nan, math.nan, math.nan)
    elif math.isnan(estimate.p):  # every user gains the same, so only the signs can be tested
        estimate = replace(estimate, p=0.5 ** (len(user_differences) - 1))
    return Difference(
        **vars(estimate),
        effect_size=_effect_size(estimate.value, user_differences),
        higher=int((user_differences > 0).sum()),
        level=int((user_differences == 0).sum()),
        lower=int((user_differences < 0).sum()),
    )
