"""Student's interval, kept within the range of what it estimates."""

import math
from dataclasses import dataclass

from scipy import special

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    p: float


def within(value: float, margin: float, bounds: Bounds) -> Bounds:
    """value ± margin while that is far from the bounds, and nearer to them the same on a log or logit scale."""
    low, high = bounds if bounds[0] <= value <= bounds[1] else UNBOUNDED
    below, above = value - low, high - value
    if margin <= min(below, above) / 5:
        return value - margin, value + margin
    if not min(below, above) > 0 or math.isnan(margin):
        return math.nan, math.nan
    stretch = math.exp(min(margin * (1 / below + 1 / above), 300))
    if math.isinf(above):
        return low + below / stretch, low + below * stretch
    if math.isinf(below):
        return high - above * stretch, high - above / stretch
    return low + (high - low) / (1 + above / below * stretch), low + (high - low) / (1 + above / below / stretch)


def t_estimate(value: float, variance: float, degrees: float, alpha: float, bounds: Bounds = UNBOUNDED) -> Estimate:
    """The two-sided interval, and the p-value against 0. Values that never varied give no interval."""
    if not variance > (1e-12 * value) ** 2:
        return Estimate(value, math.nan, math.nan, 1.0 if value == variance == 0 else math.nan)
    error = math.sqrt(variance)
    ends = within(value, float(special.stdtrit(degrees, 1 - alpha / 2)) * error, bounds)
    return Estimate(value, *ends, float(2 * special.stdtr(degrees, -abs(value) / error)))
