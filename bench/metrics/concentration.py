"""How unevenly counts are spread over items."""

import math

import numpy as np


def entropy(counts: np.ndarray) -> float:
    """In bits."""
    shares = counts[counts > 0] / counts.sum()
    return float(np.abs(shares @ np.log2(shares)))


def gini_index(counts: np.ndarray) -> float:
    """The mean absolute difference over all ordered pairs, divided by twice the mean."""
    size, total = len(counts), counts.sum()
    return float((2 * np.arange(1, size + 1) - size - 1) @ np.sort(counts).astype(np.float64) / (size * total))


def most_first(counts: np.ndarray) -> np.ndarray:
    """Items by descending count, ties by ascending id."""
    return np.argsort(-counts, kind="stable")


def in_head(counts: np.ndarray, share: float, items: int) -> np.ndarray:
    """A mask of the `share` of `items` items that have the highest counts, rounded up."""
    head = np.zeros(len(counts), dtype=bool)
    head[most_first(counts)[: math.ceil(round(share * items, 9))]] = True
    return head
