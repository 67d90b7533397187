"""The intervals and tests of an A/B analysis."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from bench.online.estimates import GroupEstimate
from bench.online.results import Lift, Outliers
from bench.stats.intervals import MAX_EXPONENT, Bounds, t_estimate, t_quantile
from bench.stats.proportions import Counts, difference_interval, quotient_interval

_NO_INTERVAL: Bounds = (math.nan, math.nan)
_MOST_OUTLIERS = 5
_FEWEST_UNITS_FOR_OUTLIERS = 100


class _Test(NamedTuple):
    """A test of two groups, with the intervals of their difference and their quotient that agree with it."""

    name: str
    p: float
    differences: Bounds
    quotients: Bounds


def interval_of(estimate: GroupEstimate, alpha: float) -> Bounds:
    """Wilson's interval for a proportion. Otherwise Student's, within the range, and widened by any bias."""
    if estimate.is_proportion:
        wilson = stats.binomtest(*_counts(estimate)).proportion_ci(1 - alpha, "wilson")
        return float(wilson.low), float(wilson.high)
    student = t_estimate(estimate.value, estimate.variance, estimate.size - 1, alpha, estimate.bounds)
    low = student.low - max(estimate.bias, 0)
    high = student.high - min(estimate.bias, 0)
    if not low < high:  # NaN too
        return _NO_INTERVAL
    lowest, highest = estimate.bounds
    return max(low, lowest), min(high, highest)


def lift_over(
    control: GroupEstimate, variant: GroupEstimate, name: str, alpha: float, power: float, share_units: bool
) -> Lift:
    """A variant against the control. Its `p_adjusted` is not yet set.

    Args:
        name: the variant's.
        share_units: a unit may be in both groups, as before and after a date.
    """
    covariance = _covariance(variant, control) if share_units else 0.0
    if variant.is_proportion and control.is_proportion and covariance == 0:
        test = _z_test(variant, control, alpha)
    else:
        test = _welch_test(variant, control, covariance, alpha)
    difference = variant.value - control.value
    baseline = abs(control.value) or math.nan
    sign = math.copysign(1, control.value)
    relative_low, relative_high = sorted((quotient - 1) * sign for quotient in test.quotients)
    standard_error = math.sqrt(_variance_of_difference(variant, control, covariance)) or math.nan
    detectable = float(special.ndtri(1 - alpha / 2) + special.ndtri(power)) * standard_error
    return Lift(
        variant=name,
        difference=difference,
        low=test.differences[0],
        high=test.differences[1],
        relative=difference / baseline,
        relative_low=relative_low,
        relative_high=relative_high,
        p=test.p,
        test=test.name,
        detectable=detectable,
        relative_detectable=detectable / baseline,
        made_by_few=_outliers(variant, control),
    )


def any_difference_p(estimates: Sequence[GroupEstimate]) -> float:
    """The p-value of all groups being alike: a chi-square test, of the counts or by Wald."""
    if all(estimate.is_proportion for estimate in estimates):
        return _pooled_p(estimates)
    values = np.array([estimate.value for estimate in estimates])
    variances = np.array([estimate.variance for estimate in estimates])
    if not (variances > 0).all():
        return math.nan
    centre = np.average(values, weights=1 / variances)
    return float(stats.chi2.sf(((values - centre) ** 2 / variances).sum(), len(estimates) - 1))


def sample_ratio_p(sizes: Sequence[int], planned: Sequence[float]) -> float:
    """The p-value of the groups' sizes being in the planned proportions."""
    return float(stats.chisquare(sizes, np.array(planned) / sum(planned) * sum(sizes)).pvalue)


def _counts(estimate: GroupEstimate) -> Counts:
    return Counts(round(estimate.value * estimate.size), estimate.size)


def _pooled_p(estimates: Sequence[GroupEstimate]) -> float:
    """Pearson's chi-square without continuity correction. For two groups it is the pooled z-test."""
    table = np.array([[hits, size - hits] for hits, size in map(_counts, estimates)], dtype=np.float64)
    if not table.sum(axis=0).all():  # every unit has the same value
        return 1.0
    return float(stats.chi2_contingency(table, correction=False).pvalue)


def _z_test(variant: GroupEstimate, control: GroupEstimate, alpha: float) -> _Test:
    differences = difference_interval(_counts(variant), _counts(control), alpha)
    quotients = quotient_interval(_counts(variant), _counts(control), alpha) if control.value else _NO_INTERVAL
    return _Test("two-proportion z", _pooled_p([variant, control]), differences, quotients)


def _covariance(a: GroupEstimate, b: GroupEstimate) -> float:
    _, in_a, in_b = np.intersect1d(a.units, b.units, assume_unique=True, return_indices=True)
    return float(a.errors[in_a] @ b.errors[in_b])


def _variance_of_difference(a: GroupEstimate, b: GroupEstimate, covariance: float) -> float:
    return float(np.maximum(a.variance + b.variance - 2 * covariance, 0))


def _welch_test(variant: GroupEstimate, control: GroupEstimate, covariance: float, alpha: float) -> _Test:
    divisor = sum(estimate.variance**2 / max(estimate.size - 1, 1) for estimate in (variant, control))
    degrees = (variant.variance + control.variance) ** 2 / divisor if divisor > 0 else math.inf
    variance = _variance_of_difference(variant, control, covariance)
    student = t_estimate(variant.value - control.value, variance, degrees, alpha)
    lowest = variant.bounds[0] - control.bounds[1]
    highest = variant.bounds[1] - control.bounds[0]
    quotients = _NO_INTERVAL
    if student.low < student.high and control.value:
        quotients = _quotient_of_means(variant, control, covariance, t_quantile(degrees, alpha))
    return _Test("Welch t", student.p, (max(student.low, lowest), min(student.high, highest)), quotients)


def _quotient_of_means(variant: GroupEstimate, control: GroupEstimate, covariance: float, quantile: float) -> Bounds:
    """Fieller's interval, which agrees with the t-test. Where that would leave the range, a log scale's."""
    a, b = variant.value, control.value
    cannot_be_negative = min(variant.bounds[0], control.bounds[0]) >= 0
    # Fieller's ends are the roots of quadratic * x^2 - 2 * linear * x + constant.
    quadratic = b * b - quantile**2 * control.variance
    linear = a * b - quantile**2 * covariance
    constant = a * a - quantile**2 * variant.variance
    if quadratic > 0 and (constant > 0 or not cannot_be_negative):
        root = math.sqrt(max(linear * linear - quadratic * constant, 0))
        return (linear - root) / quadratic, (linear + root) / quadratic
    if not (cannot_be_negative and a > 0 and b > 0):
        return _NO_INTERVAL
    variance_of_log = max(variant.variance / a**2 + control.variance / b**2 - 2 * covariance / (a * b), 0)
    stretch = math.exp(min(quantile * math.sqrt(variance_of_log), MAX_EXPONENT))
    return a / b / stretch, a / b * stretch


def _outliers(variant: GroupEstimate, control: GroupEstimate) -> Outliers | None:
    """The fewest units, up to a handful, whose excess over their group's median makes most of the lift."""
    gap = variant.value - control.value
    ahead = variant if gap > 0 else control
    if ahead.contributions is None or ahead.is_proportion:
        return None
    if not abs(gap) > 0 or ahead.size < _FEWEST_UNITS_FOR_OUTLIERS:
        return None
    largest = np.sort(ahead.contributions)[::-1][:_MOST_OUTLIERS]
    shares_of_lift = np.cumsum(largest - np.median(ahead.contributions)) / abs(gap)
    is_most = shares_of_lift > 0.5
    if not is_most.any():
        return None
    units = int(np.argmax(is_most)) + 1
    # Beside a tiny lift any unit looks large, so the units must also hold much of their group's variance.
    if np.sort(ahead.errors**2)[::-1][:units].sum() > 0.2 * ahead.variance:
        return Outliers(units=units, share=float(shares_of_lift[units - 1]))
    return None
