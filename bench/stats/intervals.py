"""Student's interval, kept within the range of what it estimates."""

import math
from dataclasses import dataclass

from scipy import special

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)
MAX_EXPONENT = 300  # math.exp raises where it would overflow


@dataclass(frozen=True)
class Estimate:
    """A value with its interval, and its p-value against 0. What cannot be told is NaN."""

    value: float
    low: float
    high: float
    p: float


def within(value: float, margin: float, bounds: Bounds) -> Bounds:
    """value ± margin while that is far from the bounds, and nearer to them the same on a log or logit scale."""
    lowest, highest = bounds if bounds[0] <= value <= bounds[1] else UNBOUNDED
    room_below = value - lowest
    room_above = highest - value
    room = min(room_below, room_above)
    if margin <= room / 5:
        return value - margin, value + margin
    if not room > 0 or math.isnan(margin):
        return math.nan, math.nan
    stretch = math.exp(min(margin * (1 / room_below + 1 / room_above), MAX_EXPONENT))
    if math.isinf(room_above):
        return lowest + room_below / stretch, lowest + room_below * stretch
    if math.isinf(room_below):
        return highest - room_above * stretch, highest - room_above / stretch
    width = highest - lowest
    odds = room_above / room_below
    return lowest + width / (1 + odds * stretch), lowest + width / (1 + odds / stretch)


def t_quantile(degrees: float, alpha: float) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    return float(special.stdtrit(degrees, 1 - alpha / 2))


def t_estimate(value: float, variance: float, degrees: float, alpha: float, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The two-sided interval, and the p-value against 0. Values that never varied give no interval.

    Args:
        variance: of `value` itself, the square of its standard error.
        degrees: of freedom.
        bounds: the range in which the value can lie.
    """
    if not variance > (1e-12 * value) ** 2:  # NaN too
        p = 1.0 if value == variance == 0 else math.nan
        return Estimate(value, math.nan, math.nan, p)
    error = math.sqrt(variance)
    low, high = within(value, t_quantile(degrees, alpha) * error, bounds)
    return Estimate(value, low, high, float(2 * special.stdtr(degrees, -abs(value) / error)))
