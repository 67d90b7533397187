"""The nine measures between 0/1 vectors. There they follow from counts, so the vectors stay sparse."""

import numpy as np
from numba import njit, prange
from scipy import sparse

from bench.data.grouping import group_rows
from bench.metrics.settings import DISTANCES

_COSINE, _JACCARD, _CORRELATION, _MISMATCHES, _EUCLIDEAN, _CHEBYSHEV, _DICE = range(7)
_KINDS = {
    "cosine": _COSINE,
    "jaccard": _JACCARD,
    "dice": _DICE,
    **dict.fromkeys(("adjusted_cosine", "pearson", "spearman"), _CORRELATION),
    **dict.fromkeys(("hamming", "manhattan"), _MISMATCHES),
    "euclidean": _EUCLIDEAN,
    "chebyshev": _CHEBYSHEV,
}
_STRIPES = 64


@njit(cache=True)
def _measure(kind: int, both: float, left: float, right: float, length: float, shrinkage: float = 0.0) -> float:
    if kind == _COSINE:
        top, bottom = both, np.sqrt(left * right)
    elif kind == _JACCARD:
        top, bottom = both, left + right - both
    elif kind == _DICE:
        top, bottom = 2 * both, left + right
    elif kind == _CORRELATION:
        top, bottom = length * both - left * right, np.sqrt(left * (length - left) * right * (length - right))
        shrinkage *= length  # both are `length` times the centred sums
    else:
        mismatches = left + right - 2 * both
        return mismatches if kind == _MISMATCHES else np.sqrt(mismatches) if kind == _EUCLIDEAN else min(mismatches, 1)
    return top / (bottom + shrinkage) if bottom > 0 else 0.0


@njit(cache=True, nogil=True)
def _measure_each(
    kind: int, both: np.ndarray, left: np.ndarray, right: np.ndarray, length: float, shrinkage: float
) -> np.ndarray:
    values = np.empty(len(both))
    for pair in range(len(both)):
        values[pair] = _measure(kind, both[pair], left[pair], right[pair], length, shrinkage)
    return values


def closeness(
    measure: str, both: np.ndarray, left: np.ndarray, right: np.ndarray, length: int, shrinkage: float = 0.0
) -> np.ndarray:
    """The similarity, or 1 / (1 + distance), from the counts of shared and of own ones.

    `shrinkage` is added to the denominator.
    """
    values = _measure_each(_KINDS[measure], both, left, right, float(length), float(shrinkage))
    return 1 / (1 + values + shrinkage) if measure in DISTANCES else values


def list_overlaps(
    lists: np.ndarray, vectors: sparse.csr_matrix, measure: str, histories: sparse.csr_matrix | None
) -> tuple[np.ndarray, np.ndarray]:
    """Two sums for each user: the measure over the list's ordered pairs, and the cosine to the user's items.

    Items are the columns of `vectors`. The second sum needs `histories`, users x items.
    """
    order, starts = group_rows(lists.ravel() + 1, vectors.shape[1] + 1)  # group 0 takes the empty slots
    by_item = vectors.tocsc()
    sums = np.zeros((2, lists.size))
    sizes = np.diff(by_item.indptr).astype(np.float64)
    rows, columns = (vectors.indptr, vectors.indices.view(np.uint32)), (by_item.indptr, by_item.indices)
    own = sparse.csr_matrix((len(lists), len(sizes))) if histories is None else histories
    _fill_sums(
        lists, order, starts[1:], rows, columns, sizes, _KINDS[measure], (own.indptr, own.indices.view(np.uint32)), sums
    )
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
    histories: tuple[np.ndarray, np.ndarray],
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
                if sizes[item] > 0:
                    total = 0.0
                    for other in histories[1][histories[0][user] : histories[0][user + 1]]:
                        total += shared[other] / np.sqrt(max(sizes[other], 1.0))
                    sums[1, slot] = total / np.sqrt(sizes[item])
