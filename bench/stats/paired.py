"""Intervals and tests that count both the sampling of users and the noise between seeds.

A sample is an array of seeds x users. The variance of a mean has one part from the users and one
from each model's seeds; Welch and Satterthwaite's rule gives the degrees of freedom of their sum.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

_TIE = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class Difference(Estimate):
    """`higher`, `level` and `lower` count the users for whom the first model's mean is so."""

    effect_size: float
    higher: int
    level: int
    lower: int


def t_estimate(value: float, variance: float, degrees: float, alpha: float) -> Estimate:
    """The two-sided interval, and the p-value against 0."""
    if variance == 0:
        return Estimate(value, value, value, float(value == 0))
    error = math.sqrt(variance)
    margin = float(special.stdtrit(degrees, 1 - alpha / 2)) * error
    return Estimate(value, value - margin, value + margin, float(2 * special.stdtr(degrees, -abs(value) / error)))


def _estimate(of_users: np.ndarray, samples: tuple[np.ndarray, ...], alpha: float) -> Estimate:
    sources = [means for means in (of_users, *(sample.mean(axis=1) for sample in samples)) if len(means) > 1]
    parts = np.array([(means - means[0]).var(ddof=1) / len(means) for means in sources])
    spread = sum(part**2 / (len(means) - 1) for part, means in zip(parts, sources, strict=True))
    return t_estimate(float(of_users.mean()), float(parts.sum()), parts.sum() ** 2 / spread if spread else 1, alpha)


def mean_interval(sample: np.ndarray, alpha: float = 0.05) -> Estimate:
    return _estimate(sample.mean(axis=0), (sample,), alpha)


def paired_test(a: np.ndarray, b: np.ndarray, alpha: float = 0.05) -> Difference:
    """The effect size is the mean of the users' differences over their standard deviation."""
    differences = a.mean(axis=0) - b.mean(axis=0)
    differences[np.abs(differences) < _TIE] = 0  # the mean of equal numbers can be off by rounding
    estimate = _estimate(differences, (a, b), alpha)
    if len(differences) < 2:
        estimate = Estimate(estimate.value, math.nan, math.nan, math.nan)
    deviation = float(differences.std(ddof=1)) if len(differences) > 1 else 0.0
    return Difference(
        **vars(estimate),
        effect_size=estimate.value / deviation if deviation else math.nan if estimate.value else 0.0,
        higher=int((differences > 0).sum()),
        level=int((differences == 0).sum()),
        lower=int((differences < 0).sum()),
    )
