"""The nine measures between 0/1 vectors. There they follow from counts, so the vectors stay sparse."""

import numpy as np
from numba import njit, prange
from scipy import sparse

from bench.data.grouping import group_rows
from bench.metrics.settings import DISTANCES

_COSINE, _JACCARD, _CORRELATION, _MISMATCHES, _EUCLIDEAN, _CHEBYSHEV = range(6)
_KINDS = {
    "cosine": _COSINE,
    "jaccard": _JACCARD,
    **dict.fromkeys(("adjusted_cosine", "pearson", "spearman"), _CORRELATION),
    **dict.fromkeys(("hamming", "manhattan"), _MISMATCHES),
    "euclidean": _EUCLIDEAN,
    "chebyshev": _CHEBYSHEV,
}
_STRIPES = 64


@njit(cache=True)
def _measure(kind: int, both: float, left: float, right: float, length: float) -> float:
    if kind == _COSINE:
        top, bottom = both, np.sqrt(left * right)
    elif kind == _JACCARD:
        top, bottom = both, left + right - both
    elif kind == _CORRELATION:
        top, bottom = length * both - left * right, np.sqrt(left * (length - left) * right * (length - right))
    else:
        mismatches = left + right - 2 * both
        return mismatches if kind == _MISMATCHES else np.sqrt(mismatches) if kind == _EUCLIDEAN else min(mismatches, 1)
    return top / bottom if bottom > 0 else 0.0


@njit(cache=True)
def _measure_each(kind: int, both: np.ndarray, left: np.ndarray, right: np.ndarray, length: float) -> np.ndarray:
    values = np.empty(len(both))
    for pair in range(len(both)):
        values[pair] = _measure(kind, both[pair], left[pair], right[pair], length)
    return values


def closeness(measure: str, both: np.ndarray, left: np.ndarray, right: np.ndarray, length: int) -> np.ndarray:
    """The similarity, or 1 / (1 + distance), from the counts of shared and of own ones."""
    values = _measure_each(_KINDS[measure], both, left, right, float(length))
    return 1 / (1 + values) if measure in DISTANCES else values


def list_overlaps(
    lists: np.ndarray, vectors: sparse.csr_matrix, measure: str, with_history: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Two sums for each user: the measure over the list's ordered pairs, and the cosine to the user's items.

    Items are the columns of `vectors`. For the second sum, its rows must be the users.
    """
    order, starts = group_rows(lists.ravel() + 1, vectors.shape[1] + 1)  # group 0 takes the empty slots
    by_item = vectors.tocsc()
    sums = np.zeros((2, lists.size))
    sizes = np.diff(by_item.indptr).astype(np.float64)
    rows, columns = (vectors.indptr, vectors.indices.view(np.uint32)), (by_item.indptr, by_item.indices)
    _fill_sums(lists, order, starts[1:], rows, columns, sizes, _KINDS[measure], with_history, sums)
    within, history = sums.reshape(2, *lists.shape).sum(axis=2)
    return within, history


@njit(cache=True, parallel=True)
def _fill_sums(
    lists: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray],
    columns: tuple[np.ndarray, np.ndarray],
    sizes: np.ndarray,
    kind: int,
    with_history: bool,
    sums: np.ndarray,
) -> None:
    """One listed item at a time: count what it shares with every item, then serve the slots that hold it."""
    length, width = float(len(rows[0]) - 1), lists.shape[1]
    for stripe in prange(_STRIPES):
        shared = np.empty(len(sizes))
        for item in range(stripe, len(sizes), _STRIPES):
            if starts[item] == starts[item + 1]:
                continue
            shared.fill(0)
            for row in columns[1][columns[0][item] : columns[0][item + 1]]:
                for other in rows[1][rows[0][row] : rows[0][row + 1]]:
                    shared[other] += 1
            for slot in order[starts[item] : starts[item + 1]]:
                user = slot // width
                for other in lists[user]:
                    if other >= 0 and other != item:
                        sums[0, slot] += _measure(kind, shared[other], sizes[item], sizes[other], length)
                if with_history and sizes[item] > 0:
                    total = 0.0
                    for other in rows[1][rows[0][user] : rows[0][user + 1]]:
                        total += shared[other] / np.sqrt(sizes[other])
                    sums[1, slot] = total / np.sqrt(sizes[item])
