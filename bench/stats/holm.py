"""Holm's correction for testing several things at once."""

from collections.abc import Sequence

import numpy as np


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values. NaN stays NaN, and does not count as a test."""
    values = np.array(p_values, dtype=np.float64)
    order = np.argsort(values)[: np.isfinite(values).sum()]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(values.tolist())
