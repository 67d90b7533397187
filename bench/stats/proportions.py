"""Score intervals for two proportions. They exclude no change just when the pooled z-test finds one."""

import math
from collections.abc import Callable

from scipy import optimize, special

from bench.stats.intervals import Bounds

Counts = tuple[int, int]  # the hits, and the size
_EDGE = 1e-12


def _chi_square(a: Counts, b: Counts, first: Callable[[float], float], span: Bounds) -> float:
    """Pearson's statistic at the likeliest second proportion in `span`, where `first` gives the other from it."""

    def shares(second: float) -> list[tuple[int, int, float]]:
        return [(*counts, min(max(own, _EDGE), 1 - _EDGE)) for counts, own in ((a, first(second)), (b, second))]

    def cost(second: float) -> float:
        return -sum(hits * math.log(own) + (size - hits) * math.log1p(-own) for hits, size, own in shares(second))

    likeliest = optimize.minimize_scalar(cost, bounds=span, method="bounded", options={"xatol": 1e-13}).x
    return sum((hits - size * own) ** 2 / (size * own * (1 - own)) for hits, size, own in shares(likeliest))


def _inverted(statistic: Callable[[float], float], centre: float, ends: Bounds, alpha: float) -> Bounds:
    def excess(value: float) -> float:
        return statistic(value) - special.ndtri(1 - alpha / 2) ** 2

    centre = min(max(centre, ends[0]), ends[1])
    low, high = (end if excess(end) <= 0 else optimize.brentq(excess, centre, end, xtol=1e-10) for end in ends)
    return low, high


def difference_interval(a: Counts, b: Counts, alpha: float) -> Bounds:
    """Mee's interval of a - b."""

    def statistic(gap: float) -> float:
        return _chi_square(a, b, lambda second: second + gap, (max(0, -gap), min(1, 1 - gap)))

    return _inverted(statistic, a[0] / a[1] - b[0] / b[1], (-1 + 1e-9, 1 - 1e-9), alpha)


def quotient_interval(a: Counts, b: Counts, alpha: float) -> Bounds:
    """Koopman's interval of a / b, where b has a hit."""

    def statistic(log: float) -> float:
        return _chi_square(a, b, lambda second: second * math.exp(log), (0, min(1, math.exp(-log))))

    centre = math.log(max(a[0], 1e-6) / a[1] * b[1] / b[0])
    low, high = _inverted(statistic, centre, (centre - 8, centre + (8 if a[0] else 24)), alpha)
    return math.exp(low) if a[0] else 0.0, math.exp(high)
