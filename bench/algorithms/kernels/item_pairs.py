"""Dense matrices of items by items: counting their shared users, and multiplying 0/1 rows by one."""

import numpy as np
from numba import njit, prange
from scipy import sparse

_STRIPES, _TILE, _COLUMNS_AT_ONCE = 64, 32, 256


def gram(rated: sparse.csr_matrix, dtype: type) -> np.ndarray:
    """How many users each two items share, from 0/1 data with sorted rows."""
    by_item, shared = rated.tocsc(), np.empty((rated.shape[1],) * 2, dtype)
    _count_lower(rated.indptr, rated.indices.astype(np.uint32), by_item.indptr, by_item.indices, shared)
    mirror_lower(shared)
    return shared


def summed_rows(rated: sparse.csr_matrix, dense: np.ndarray) -> np.ndarray:
    """`rated @ dense` for 0/1 data, with SciPy's digits."""
    sums = np.zeros((rated.shape[0], dense.shape[1]), dense.dtype)
    _add_rows(rated.indptr, rated.indices, dense, sums)
    return sums


@njit(cache=True, parallel=True)
def _count_lower(
    indptr: np.ndarray, items: np.ndarray, item_indptr: np.ndarray, users: np.ndarray, shared: np.ndarray
) -> None:
    for stripe in prange(_STRIPES):
        counts = np.empty(len(shared), np.int32)
        for item in range(stripe, len(shared), _STRIPES):
            counts.fill(0)
            for user in users[item_indptr[item] : item_indptr[item + 1]]:
                for other in items[indptr[user] : indptr[user + 1]]:
                    if other > item:
                        break
                    counts[other] += 1
            for other in range(item + 1):
                shared[item, other] = counts[other]


@njit(cache=True, nogil=True)
def mirror_lower(square: np.ndarray) -> None:
    """Copy the lower triangle to the upper, in tiles that stay in the cache."""
    for first in range(0, len(square), _TILE):
        for column in range(first, len(square)):
            for row in range(first, min(first + _TILE, column)):
                square[row, column] = square[column, row]


@njit(cache=True, parallel=True)
def _add_rows(indptr: np.ndarray, indices: np.ndarray, dense: np.ndarray, sums: np.ndarray) -> None:
    """A few columns at a time, so that `dense` comes from memory once and not once for each user."""
    for part in prange(-(-dense.shape[1] // _COLUMNS_AT_ONCE)):
        first = np.int64(part) * _COLUMNS_AT_ONCE
        last = min(first + _COLUMNS_AT_ONCE, dense.shape[1])
        for user in range(len(sums)):
            total, items = sums[user, first:last], indices[indptr[user] : indptr[user + 1]]
            in_fours = len(items) - len(items) % 4
            for place in range(0, in_fours, 4):
                a, b = dense[items[place], first:last], dense[items[place + 1], first:last]
                c, d = dense[items[place + 2], first:last], dense[items[place + 3], first:last]
                for column in range(len(total)):
                    total[column] = total[column] + a[column] + b[column] + c[column] + d[column]
            for item in items[in_fours:]:
                row = dense[item, first:last]
                for column in range(len(total)):
                    total[column] += row[column]
