"""How unevenly counts are spread over items."""

import math

import numpy as np


def entropy(counts: np.ndarray) -> float:
    """In bits."""
    shares = counts[counts > 0] / counts.sum()
    return float(np.abs(shares @ np.log2(shares)))


def gini_index(counts: np.ndarray) -> float:
    """The mean absolute difference over all ordered pairs, divided by twice the mean."""
    size = len(counts)
    weights = 2 * np.arange(1, size + 1) - size - 1
    return float(weights @ np.sort(counts).astype(np.float64) / (size * counts.sum()))


def most_first(counts: np.ndarray) -> np.ndarray:
    """Items by descending count, ties by ascending id."""
    return np.argsort(-counts, kind="stable")


def in_head(counts: np.ndarray, share: float, item_count: int) -> np.ndarray:
    """A mask of the `share` of `item_count` items that have the highest counts, rounded up."""
    head = np.zeros(len(counts), dtype=bool)
    head_size = math.ceil(round(share * item_count, 9))  # in floats, 0.07 * 100 is a little above 7
    head[most_first(counts)[:head_size]] = True
    return head
