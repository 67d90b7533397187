"""The nine measures between 0/1 vectors. There they follow from counts, so the vectors stay sparse."""

from typing import NamedTuple

import numpy as np
from numba import njit, prange
from scipy import sparse

from bench.data.grouping import group_rows
from bench.metrics.settings import DISTANCES

_COSINE, _JACCARD, _CORRELATION, _MISMATCHES, _EUCLIDEAN, _CHEBYSHEV, _DICE, _DOT = range(8)
_KINDS = {
    "cosine": _COSINE,
    "jaccard": _JACCARD,
    "dice": _DICE,
    "dot": _DOT,
    "adjusted_cosine": _CORRELATION,
    "pearson": _CORRELATION,
    "spearman": _CORRELATION,
    "hamming": _MISMATCHES,
    "manhattan": _MISMATCHES,
    "euclidean": _EUCLIDEAN,
    "chebyshev": _CHEBYSHEV,
}
_STRIPES = 64  # items are dealt out to this many parallel tasks


class Overlaps(NamedTuple):
    """Two sums for each user.

    Attributes:
        within_list: of a measure, over the ordered pairs of listed items.
        with_history: of the cosine, over the pairs of a listed item and an item of the user's history.
    """

    within_list: np.ndarray
    with_history: np.ndarray


@njit(cache=True)
def _measure(kind: int, both: float, left: float, right: float, length: float, shrinkage: float = 0.0) -> float:
    """Between two vectors of a `length`, with `left` and `right` ones, of which `both` are shared."""
    if kind == _COSINE:
        numerator = both
        denominator = np.sqrt(left * right)
    elif kind == _JACCARD:
        numerator = both
        denominator = left + right - both
    elif kind == _DICE:
        numerator = 2 * both
        denominator = left + right
    elif kind == _DOT:
        return both
    elif kind == _CORRELATION:
        numerator = length * both - left * right
        denominator = np.sqrt(left * (length - left) * right * (length - right))
        shrinkage *= length  # both are `length` times the centred sums
    else:
        mismatches = left + right - 2 * both
        if kind == _MISMATCHES:
            return mismatches
        if kind == _EUCLIDEAN:
            return np.sqrt(mismatches)
        return min(mismatches, 1)
    return numerator / (denominator + shrinkage) if denominator > 0 else 0.0


@njit(cache=True, nogil=True)
def _closeness(
    kind: int,
    is_distance: bool,
    overlaps: tuple[np.ndarray, np.ndarray, np.ndarray],
    sizes: tuple[np.ndarray, np.ndarray],
    length: float,
    shrinkage: float,
    damping: float,
) -> np.ndarray:
    (starts, columns, both), (row_sizes, column_sizes) = overlaps, sizes
    values = np.empty(len(both))
    for row in range(len(row_sizes)):
        for pair in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = _measure(
                kind, both[pair], row_sizes[row], column_sizes[np.uint32(columns[pair])], length, shrinkage
            )
            values[pair] = 1 / (1 + value + shrinkage) if is_distance else value
            if damping:
                values[pair] *= both[pair] / (both[pair] + damping)
    return values


def closeness(
    measure: str,
    overlaps: sparse.csr_matrix,
    sizes: tuple[np.ndarray, np.ndarray],
    length: int,
    shrinkage: float = 0.0,
    damping: float = 0.0,
) -> np.ndarray:
    """For each entry of `overlaps`, the similarity of its two vectors, or 1 / (1 + their distance).

    Args:
        overlaps: how many ones the vector of a row shares with that of a column.
        sizes: the ones of each row's vector, and those of each column's.
        length: of every vector.
        shrinkage: added to the denominator.
        damping: multiplies a value by shared / (shared + damping).
    """
    entries = overlaps.indptr, overlaps.indices, overlaps.data
    numbers = float(length), float(shrinkage), float(damping)
    return _closeness(_KINDS[measure], measure in DISTANCES, entries, sizes, *numbers)


def list_overlaps(
    lists: np.ndarray, vectors: sparse.csr_matrix, measure: str, histories: sparse.csr_matrix | None
) -> Overlaps:
    """How much each user's listed items overlap with each other, and with the user's history.

    Args:
        lists: users x k.
        vectors: features x items, so that an item's vector is a column.
        histories: users x items. Without them, `with_history` is 0.
    """
    slot_order, slot_starts = group_rows(lists.ravel() + 1, vectors.shape[1] + 1)  # group 0 takes the empty slots
    by_item = vectors.tocsc()
    sizes = np.diff(by_item.indptr).astype(np.float64)
    if histories is None:
        histories = sparse.csr_matrix((len(lists), len(sizes)))
    sums = np.zeros((2, lists.size))
    # Unsigned indices spare the inner loops numba's check for negative ones.
    _fill_sums(
        lists,
        (slot_starts[1:], slot_order),
        (by_item.indptr, by_item.indices),
        (vectors.indptr, vectors.indices.view(np.uint32)),
        (histories.indptr, histories.indices.view(np.uint32)),
        sizes,
        _KINDS[measure],
        sums,
    )
    return Overlaps(*sums.reshape(2, *lists.shape).sum(axis=2))


@njit(cache=True, parallel=True)
def _fill_sums(
    lists: np.ndarray,
    slots_by_item: tuple[np.ndarray, np.ndarray],
    features_by_item: tuple[np.ndarray, np.ndarray],
    items_by_feature: tuple[np.ndarray, np.ndarray],
    history_by_user: tuple[np.ndarray, np.ndarray],
    sizes: np.ndarray,
    kind: int,
    sums: np.ndarray,
) -> None:
    """One listed item at a time: count what it shares with every item, then serve the slots that hold it.

    Each `_by_` pair is the starts and the entries of a compressed sparse matrix.
    """
    slot_starts, slots = slots_by_item
    feature_starts, features = features_by_item
    item_starts, items = items_by_feature
    history_starts, history_items = history_by_user
    length = float(len(item_starts) - 1)
    width = lists.shape[1]
    for stripe in prange(_STRIPES):
        shared = np.empty(len(sizes))
        for item in range(stripe, len(sizes), _STRIPES):
            if slot_starts[item] == slot_starts[item + 1]:
                continue
            shared.fill(0)
            for feature in features[feature_starts[item] : feature_starts[item + 1]]:
                for other in items[item_starts[feature] : item_starts[feature + 1]]:
                    shared[other] += 1
            for slot in slots[slot_starts[item] : slot_starts[item + 1]]:
                user = slot // width
                for other in lists[user]:
                    if other >= 0 and other != item:
                        sums[0, slot] += _measure(kind, shared[other], sizes[item], sizes[other], length)
                if sizes[item] > 0:
                    total = 0.0
                    for other in history_items[history_starts[user] : history_starts[user + 1]]:
                        total += shared[other] / np.sqrt(max(sizes[other], 1.0))
                    sums[1, slot] = total / np.sqrt(sizes[item])
