"""The tests of an A/B analysis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from bench.online.estimates import Sample
from bench.stats.intervals import Bounds, t_estimate
from bench.stats.proportions import Counts, difference_interval, quotient_interval

_FEW_UNITS, _MANY_UNITS = 5, 100


def interval_of(sample: Sample, alpha: float) -> tuple[float, float]:
    """Wilson's interval for a proportion. Otherwise Student's, within the range, and widened by any bias."""
    if sample.is_proportion:
        found = stats.binomtest(*_counts(sample)).proportion_ci(1 - alpha, "wilson")
        return float(found.low), float(found.high)
    estimate = t_estimate(sample.value, sample.variance, sample.size - 1, alpha, sample.bounds)
    low, high = estimate.low - max(sample.bias, 0), estimate.high - min(sample.bias, 0)
    return (max(low, sample.bounds[0]), min(high, sample.bounds[1])) if low < high else (math.nan, math.nan)


def _counts(sample: Sample) -> Counts:
    return round(sample.value * sample.size), sample.size


def _quotients(variant: Sample, control: Sample, covariance: float, quantile: float) -> Bounds:
    """Fieller's interval, which agrees with the t-test. Where that would leave the range, a log scale's."""
    a, b, squared = variant.value, control.value, quantile**2
    leading, middle = b * b - squared * control.variance, a * b - squared * covariance
    last, cannot_be_negative = a * a - squared * variant.variance, min(variant.bounds[0], control.bounds[0]) >= 0
    if leading > 0 and (last > 0 or not cannot_be_negative):
        root = math.sqrt(max(middle * middle - leading * last, 0))
        return (middle - root) / leading, (middle + root) / leading
    if not (cannot_be_negative and a > 0 and b > 0):
        return math.nan, math.nan
    variance = max(variant.variance / a**2 + control.variance / b**2 - 2 * covariance / (a * b), 0)
    stretch = math.exp(min(quantile * math.sqrt(variance), 300))
    return a / b / stretch, a / b * stretch


def _largest_share(variant: Sample, control: Sample) -> dict[str, Any] | None:
    """The fewest units, up to a handful, whose excess over their group's median makes most of the lift."""
    gap = variant.value - control.value
    ahead = variant if gap > 0 else control
    if ahead.shares is None or ahead.is_proportion or not abs(gap) > 0 or ahead.size < _MANY_UNITS:
        return None
    made = np.cumsum(np.sort(ahead.shares)[::-1][:_FEW_UNITS] - np.median(ahead.shares)) / abs(gap)
    count = int(np.argmax(made > 0.5))
    # Beside a tiny lift any unit looks large, so the units must also hold much of their group's variance.
    is_outlying = np.sort(ahead.errors**2)[::-1][: count + 1].sum() > 0.2 * ahead.variance
    return {"units": count + 1, "share": float(made[count])} if made[count] > 0.5 and is_outlying else None


def _covariance(a: Sample, b: Sample) -> float:
    _, in_a, in_b = np.intersect1d(a.units, b.units, assume_unique=True, return_indices=True)
    return float(a.errors[in_a] @ b.errors[in_b])


def _pooled_p(samples: Sequence[Sample]) -> float:
    """Pearson's chi-square without continuity correction. For two groups it is the pooled z-test."""
    table = np.rint([[sample.value * sample.size, (1 - sample.value) * sample.size] for sample in samples])
    return float(stats.chi2_contingency(table, correction=False).pvalue) if table.sum(axis=0).all() else 1.0


def lift(variant: Sample, control: Sample, alpha: float, power: float, share_units: bool) -> dict[str, Any]:
    """A variant against the control. With `share_units`, as before and after a date, a unit may be in both."""
    covariance = _covariance(variant, control) if share_units else 0.0
    proportions = variant.is_proportion and control.is_proportion and covariance == 0
    spread = sum(sample.variance**2 / max(sample.size - 1, 1) for sample in (variant, control))
    degrees = math.inf if proportions or not spread > 0 else (variant.variance + control.variance) ** 2 / spread
    variance = np.maximum(variant.variance + control.variance - 2 * covariance, 0)
    widest = (variant.bounds[0] - control.bounds[1], variant.bounds[1] - control.bounds[0])
    absolute = t_estimate(variant.value - control.value, variance, degrees, alpha)
    ends, quotients = (max(absolute.low, widest[0]), min(absolute.high, widest[1])), (math.nan, math.nan)
    if proportions:
        ends = difference_interval(_counts(variant), _counts(control), alpha)
        quotients = quotient_interval(_counts(variant), _counts(control), alpha) if control.value else quotients
    elif absolute.low < absolute.high and control.value:
        quotients = _quotients(variant, control, covariance, float(special.stdtrit(degrees, 1 - alpha / 2)))
    scale = abs(control.value) or math.nan
    relative = sorted((quotient - 1) * math.copysign(1, control.value) for quotient in quotients)
    detectable = float(special.ndtri(1 - alpha / 2) + special.ndtri(power)) * (math.sqrt(variance) or math.nan)
    return {
        "difference": absolute.value,
        "low": ends[0],
        "high": ends[1],
        "relative": absolute.value / scale,
        "relative_low": relative[0],
        "relative_high": relative[1],
        "p": _pooled_p([variant, control]) if proportions else absolute.p,
        "test": "two-proportion z" if proportions else "Welch t",
        "detectable": detectable,
        "relative_detectable": detectable / scale,
        "made_by_few": _largest_share(variant, control),
    }


def any_difference(samples: Sequence[Sample]) -> float:
    """The p-value of all groups being alike: a chi-square test, of the counts or by Wald."""
    if all(sample.is_proportion for sample in samples):
        return _pooled_p(samples)
    values, variances = np.array([(sample.value, sample.variance) for sample in samples]).T
    if not (variances > 0).all():
        return math.nan
    centre = np.average(values, weights=1 / variances)
    return float(stats.chi2.sf(((values - centre) ** 2 / variances).sum(), len(samples) - 1))


def sample_ratio_p(counts: Sequence[int], planned: Sequence[float]) -> float:
    return float(stats.chisquare(counts, np.array(planned) / sum(planned) * sum(counts)).pvalue)
