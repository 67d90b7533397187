"""Holm's correction for testing several things at once."""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float | None]) -> list[float]:
    """Adjusted p-values. A missing one, NaN or None, becomes NaN and does not count as a test."""
    adjusted = np.array(p_values, dtype=np.float64)
    test_count = np.isfinite(adjusted).sum()
    ascending = np.argsort(adjusted)[:test_count]  # NaN sorts last
    scaled = adjusted[ascending] * np.arange(test_count, 0, -1)
    adjusted[ascending] = np.maximum.accumulate(scaled).clip(max=1)
    return list(adjusted.tolist())
