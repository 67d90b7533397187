"""Intervals and tests for a sum in which a few terms can be large, such as rare clicks with heavy weights.

A normal interval fails there: most logs lack the largest terms, so they look both low and certain. Each end is
therefore taken as if the log held one more term, the most extreme that it could hold on that side, and from a gamma
distribution with the sum's variance and skew. For clicks of equal weight that is the exact Poisson interval. Fay and
Feuer (1997) do the like for weighted sums of rates.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from bench.stats.intervals import Estimate, t_quantile

_NORMAL_ABOVE = 1e6  # a gamma distribution of a higher shape is as good as normal


class _Gamma(NamedTuple):
    """A shifted and perhaps mirrored gamma distribution. `third` is the sum of the terms' cubes."""

    mean: float
    variance: float
    third: float

    @property
    def shape(self) -> float:
        return self.variance**3 / self.third**2 if self.third**2 else math.inf

    def quantile(self, deviations: float) -> float:
        """The value whose tail is that of a normal distribution at so many standard deviations."""
        if self.shape > _NORMAL_ABOVE:
            return self.mean + deviations * math.sqrt(self.variance)
        scale = self.third / self.variance
        level = special.ndtr(deviations if scale > 0 else -deviations)
        return float(self.mean + scale * (special.gammaincinv(self.shape, level) - self.shape))

    def deviations_of(self, value: float) -> float:
        """The inverse of `quantile`."""
        if self.shape > _NORMAL_ABOVE:
            return (value - self.mean) / math.sqrt(self.variance)
        scale = self.third / self.variance
        deviations = float(
            special.ndtri(special.gammainc(self.shape, max(0, self.shape + (value - self.mean) / scale)))
        )
        return deviations if scale > 0 else -deviations


def skewed_estimate(value: float, influences: np.ndarray, lowest: float, highest: float, alpha: float) -> Estimate:
    """The interval of `value`, and its two-sided p-value against 0.

    Args:
        influences: how far each independent unit, such as a user, moves the value. They add up to 0.
        lowest: how far one more term could lower it, as a number up to 0.
        highest: how far one more could raise it.
    """
    units = len(influences)
    if units < 2:
        return Estimate(value, math.nan, math.nan, math.nan)
    squares = influences**2
    variance, third = float(squares.sum()) * units / (units - 1), float(squares @ influences)
    if not variance + lowest**2 + highest**2 > (1e-12 * value) ** 2:
        return Estimate(value, value, value, 1.0 if value == 0 else 0.0)
    tiny = 1e-30 * (lowest**2 + highest**2)  # a side without any spread still needs a distribution
    # Skew shortens one side. One huge term would hide the others' spread there, so that side gets no more skew than
    # a gamma distribution that starts where all the terms are gone.
    most_skew = variance**2 / (np.abs(influences).sum() / 2) if variance else 0.0
    below = _Gamma(value + lowest, variance + lowest**2 + tiny, min(third, most_skew) + lowest**3)
    above = _Gamma(value + highest, variance + highest**2 + tiny, max(third, -most_skew) + highest**3)
    reach = t_quantile(units - 1, alpha)
    towards_zero = -below.deviations_of(0) if value > 0 else above.deviations_of(0)
    p = min(1.0, 2 * float(special.stdtr(units - 1, -towards_zero)))
    return Estimate(value, min(value, below.quantile(-reach)), max(value, above.quantile(reach)), p)
