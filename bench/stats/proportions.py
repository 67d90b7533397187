"""Score intervals for two proportions. They exclude no change just when the pooled z-test finds one.

statsmodels has the same intervals, but they fail where a group has no hit, or nothing but hits.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from scipy import optimize, special

from bench.stats.intervals import Bounds

_EDGE = 1e-12


class Counts(NamedTuple):
    """A group of `size` units, of which `hits` have the outcome."""

    hits: int
    size: int


def _off_the_edges(proportion: float) -> float:
    return min(max(proportion, _EDGE), 1 - _EDGE)


def _log_likelihood(counts: Counts, proportion: float) -> float:
    proportion = _off_the_edges(proportion)
    return counts.hits * math.log(proportion) + (counts.size - counts.hits) * math.log1p(-proportion)


def _pearson_term(counts: Counts, proportion: float) -> float:
    proportion = _off_the_edges(proportion)
    expected = counts.size * proportion
    return (counts.hits - expected) ** 2 / (expected * (1 - proportion))


def _chi_square(a: Counts, b: Counts, a_from_b: Callable[[float], float], span: Bounds) -> float:
    """Pearson's statistic at the likeliest proportion of b within `span`, where `a_from_b` gives that of a."""

    def cost(proportion: float) -> float:
        return -(_log_likelihood(a, a_from_b(proportion)) + _log_likelihood(b, proportion))

    likeliest = optimize.minimize_scalar(cost, bounds=span, method="bounded", options={"xatol": 1e-13}).x
    return _pearson_term(a, a_from_b(likeliest)) + _pearson_term(b, likeliest)


def _not_rejected(statistic: Callable[[float], float], observed: float, limits: Bounds, alpha: float) -> Bounds:
    """The values around the `observed` one, and within `limits`, that a chi-square `statistic` does not reject."""
    critical = special.ndtri(1 - alpha / 2) ** 2
    centre = min(max(observed, limits[0]), limits[1])

    def excess(value: float) -> float:
        return statistic(value) - critical

    def end_towards(limit: float) -> float:
        return limit if excess(limit) <= 0 else optimize.brentq(excess, centre, limit, xtol=1e-10)

    return end_towards(limits[0]), end_towards(limits[1])


def difference_interval(a: Counts, b: Counts, alpha: float) -> Bounds:
    """Mee's interval of a - b."""

    def statistic(gap: float) -> float:
        return _chi_square(a, b, lambda proportion: proportion + gap, (max(0, -gap), min(1, 1 - gap)))

    return _not_rejected(statistic, a.hits / a.size - b.hits / b.size, (-1 + 1e-9, 1 - 1e-9), alpha)


def quotient_interval(a: Counts, b: Counts, alpha: float) -> Bounds:
    """Koopman's interval of a / b, where b has a hit."""

    def statistic(log_quotient: float) -> float:
        span = (0, min(1, math.exp(-log_quotient)))
        return _chi_square(a, b, lambda proportion: proportion * math.exp(log_quotient), span)

    # Without a hit the logarithm is taken of a tiny count, so the upper end lies further from it.
    observed = math.log(max(a.hits, 1e-6) / a.size * b.size / b.hits)
    reach_up = 8 if a.hits else 24
    log_low, log_high = _not_rejected(statistic, observed, (observed - 8, observed + reach_up), alpha)
    low = math.exp(log_low) if a.hits else 0.0
    return low, math.exp(log_high)
