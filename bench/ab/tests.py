"""The tests of an A/B analysis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special, stats

from bench.ab.estimates import Sample
from bench.stats.paired import t_estimate


def interval_of(sample: Sample, alpha: float) -> tuple[float, float]:
    """Wilson's interval for a proportion, and otherwise Student's."""
    if sample.is_proportion:
        found = stats.binomtest(round(sample.value * sample.size), sample.size).proportion_ci(1 - alpha, "wilson")
        return float(found.low), float(found.high)
    estimate = t_estimate(sample.value, sample.variance, sample.size - 1, alpha)
    return estimate.low, estimate.high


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
    absolute = t_estimate(variant.value - control.value, variance, degrees, alpha)
    scale = abs(control.value) or math.nan
    quotient = variant.value / (control.value or math.nan)
    of_quotient = np.maximum(variant.variance + quotient**2 * control.variance - 2 * quotient * covariance, 0)
    relative = t_estimate(absolute.value / scale, of_quotient / scale**2, degrees, alpha)
    detectable = float(special.ndtri(1 - alpha / 2) + special.ndtri(power)) * math.sqrt(variance)
    return {
        "difference": absolute.value,
        "low": absolute.low,
        "high": absolute.high,
        "relative": relative.value,
        "relative_low": relative.low,
        "relative_high": relative.high,
        "p": _pooled_p([variant, control]) if proportions else absolute.p,
        "test": "two-proportion z" if proportions else "Welch t",
        "detectable": detectable,
        "relative_detectable": detectable / scale,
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
