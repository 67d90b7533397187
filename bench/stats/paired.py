"""Intervals and tests that count the sampling of users, the noise between seeds, and that between splits.

A sample is an array of seeds x users, or of splits x seeds x users with NaN where a split does not test a user.
The variance of a mean has one part from the users, one from each model's seeds and one from the splits. Welch and
Satterthwaite's rule gives the degrees of freedom of their sum.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from bench.stats.intervals import UNBOUNDED, Bounds, Estimate, t_estimate

_TIE = 1e-12


@dataclass(frozen=True)
class Difference(Estimate):
    """`higher`, `level` and `lower` count the users for whom the first model's mean is so."""

    effect_size: float
    higher: int
    level: int
    lower: int


def _by_split(sample: np.ndarray) -> np.ndarray:
    return sample if sample.ndim == 3 else sample[None]


def _variance(means: np.ndarray) -> float:
    return float((means - means[0]).var(ddof=1))


def _estimate(values: np.ndarray, samples: list[np.ndarray], alpha: float, overlap: float, bounds: Bounds) -> Estimate:
    """`values` is splits x users. A user's deviations in all splits add up to one, as they are one person's."""
    of_splits, counts = np.nanmean(values, axis=1), (~np.isnan(values)).sum(axis=1)
    of_users = np.nan_to_num((values - of_splits[:, None]) * (values.shape[1] / counts)[:, None]).mean(axis=0)
    of_seeds = [np.nanmean(sample, axis=2).mean(axis=0) for sample in samples]
    parts = [(_variance(means) / len(means), len(means) - 1) for means in (of_users, *of_seeds) if len(means) > 1]
    if len(of_splits) > 1:  # Nadeau and Bengio's correction for shared training rows
        parts.append((_variance(of_splits) * (1 / len(of_splits) + overlap), len(of_splits) - 1))
    total, spread = sum(part for part, _ in parts), sum(part**2 / degrees for part, degrees in parts)
    return t_estimate(float(of_splits.mean()), total, total**2 / spread if spread else 1, alpha, bounds)


def mean_interval(sample: np.ndarray, alpha: float = 0.05, overlap: float = 0, bounds: Bounds = UNBOUNDED) -> Estimate:
    """`overlap` is a split's test rows over its training rows."""
    return _estimate(_by_split(sample).mean(axis=1), [_by_split(sample)], alpha, overlap, bounds)


def paired_test(a: np.ndarray, b: np.ndarray, alpha: float = 0.05, overlap: float = 0) -> Difference:
    """The effect size is the mean of the users' differences over their standard deviation."""
    a, b = _by_split(a), _by_split(b)
    by_split = a.mean(axis=1) - b.mean(axis=1)
    by_split[np.abs(by_split) < _TIE] = 0  # the mean of equal numbers can be off by rounding
    estimate, differences = _estimate(by_split, [a, b], alpha, overlap, UNBOUNDED), np.nanmean(by_split, axis=0)
    if len(differences) < 2:
        estimate = Estimate(estimate.value, math.nan, math.nan, math.nan)
    elif math.isnan(estimate.p):  # every user gains the same, so only the signs can be tested
        estimate = replace(estimate, p=0.5 ** (len(differences) - 1))
    deviation = float(differences.std(ddof=1)) if len(differences) > 1 else 0.0
    return Difference(
        **vars(estimate),
        effect_size=estimate.value / deviation if deviation > _TIE else math.nan if estimate.value else 0.0,
        higher=int((differences > 0).sum()),
        level=int((differences == 0).sum()),
        lower=int((differences < 0).sum()),
    )
