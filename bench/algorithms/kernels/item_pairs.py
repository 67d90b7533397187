"""Dense matrices of items by items: counting their shared users, and multiplying sparse rows by one."""

import numpy as np
from numba import njit, prange
from scipy import sparse

from bench.algorithms.kernels import shared_work
from bench.algorithms.kernels.matrices import Compressed, compressed

_STRIPES, _TILE, _COLUMNS_AT_ONCE = 64, 32, 256


def gram(rated: sparse.csr_matrix, dtype: type) -> np.ndarray:
    """`rated.T @ rated`, from sorted rows. For 0/1 data, it is how many users each two items share."""
    if shared_work.is_worth_sharing(np.dtype(dtype).itemsize * rated.shape[1] ** 2):
        return shared_work.shared(f"gram as {np.dtype(dtype)}", rated, lambda: _gram(rated, dtype)).copy()
    return _gram(rated, dtype)


def _gram(rated: sparse.csr_matrix, dtype: type) -> np.ndarray:
    shared = np.empty((rated.shape[1],) * 2, dtype)
    _sum_lower(compressed(rated), compressed(rated.tocsc()), shared)
    mirror_lower(shared)
    return shared


def summed_rows(rated: sparse.csr_matrix, dense: np.ndarray) -> np.ndarray:
    """`rated @ dense`, on all threads."""
    sums = np.zeros((rated.shape[0], dense.shape[1]), dense.dtype)
    _add_rows(rated.indptr, rated.indices, rated.data.astype(dense.dtype), dense, sums)
    return sums


@njit(cache=True, parallel=True)
def _sum_lower(by_user: Compressed, by_item: Compressed, shared: np.ndarray) -> None:
    user_starts, items, user_weights = by_user
    item_starts, users, item_weights = by_item
    for stripe in prange(_STRIPES):
        sums = np.empty(len(shared))
        for item in range(stripe, len(shared), _STRIPES):
            sums[: item + 1] = 0
            for entry in range(item_starts[item], item_starts[item + 1]):
                user, weight = np.int64(users[entry]), item_weights[entry]
                for place in range(np.uint64(user_starts[user]), np.uint64(user_starts[user + 1])):
                    if items[place] > item:
                        break
                    sums[items[place]] += weight * user_weights[place]
            for other in range(item + 1):
                shared[item, other] = sums[other]


@njit(cache=True, nogil=True)
def mirror_lower(square: np.ndarray) -> None:
    """Copy the lower triangle to the upper, in tiles that stay in the cache."""
    for first in range(0, len(square), _TILE):
        for column in range(first, len(square)):
            for row in range(first, min(first + _TILE, column)):
                square[row, column] = square[column, row]


@njit(cache=True, parallel=True)
def _add_rows(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, dense: np.ndarray, sums: np.ndarray) -> None:
    """A few columns at a time, so that `dense` comes from memory once and not once for each user."""
    for part in prange(-(-dense.shape[1] // _COLUMNS_AT_ONCE)):
        first = np.int64(part) * _COLUMNS_AT_ONCE
        last = min(first + _COLUMNS_AT_ONCE, dense.shape[1])
        for user in range(len(sums)):
            total, items = sums[user, first:last], indices[indptr[user] : indptr[user + 1]]
            weights = values[indptr[user] : indptr[user + 1]]
            in_fours = len(items) - len(items) % 4
            for place in range(0, in_fours, 4):
                a, b = dense[items[place], first:last], dense[items[place + 1], first:last]
                c, d = dense[items[place + 2], first:last], dense[items[place + 3], first:last]
                p, q, r, s = weights[place], weights[place + 1], weights[place + 2], weights[place + 3]
                for column in range(len(total)):
                    total[column] = total[column] + p * a[column] + q * b[column] + r * c[column] + s * d[column]
            for place in range(in_fours, len(items)):
                row, weight = dense[items[place], first:last], weights[place]
                for column in range(len(total)):
                    total[column] += weight * row[column]
