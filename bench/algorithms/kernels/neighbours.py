"""The strongest entries of each row of a sparse product, without holding the whole product."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy import sparse

_ENTRIES_AT_ONCE = 1 << 22
_BYTES_PER_ENTRY = 24  # a value and its column, once in their block and once in the result
Weigh = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def nearest(
    left: sparse.csr_matrix, right: sparse.csr_matrix, count: int, weigh: Weigh, diagonal: bool = False
) -> sparse.csr_matrix:
    """The `count` highest positive values of `weigh(rows, columns, left @ right)` in each row.

    Unless asked for, the diagonal is left out. Ties go by ascending column.
    """
    blocks_so_far = np.cumsum(_most_entries(left, right)) // _ENTRIES_AT_ONCE
    blocks = []
    for rows in np.split(np.arange(left.shape[0]), np.flatnonzero(np.diff(blocks_so_far)) + 1):
        block = left[rows] @ right
        row_of_entry = np.repeat(rows, np.diff(block.indptr))
        block.data = weigh(row_of_entry, block.indices, block.data).clip(min=0)
        if not diagonal:
            block.data[row_of_entry == block.indices] = 0
        _keep_highest(block.indptr, block.indices, block.data, count)
        block.eliminate_zeros()
        blocks.append(block.copy())  # a copy frees the space of the entries that were dropped
    return sparse.vstack(blocks, format="csr")


def bytes_of_nearest(left: sparse.csr_matrix, right: sparse.csr_matrix, count: int) -> int:
    """About how much memory `nearest` takes with these arguments."""
    return _BYTES_PER_ENTRY * int(np.minimum(_most_entries(left, right), count).sum())


def _most_entries(left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
    """For each row of `left @ right`, a bound on its number of entries."""
    paths = np.add.reduceat(np.diff(right.indptr)[left.indices], left.indptr[:-1], dtype=np.int64)
    return np.minimum(paths, right.shape[1])


def highest_of_rows(matrix: sparse.csr_matrix, count: int) -> sparse.csr_matrix:
    """A copy with only the `count` highest values of each row. Ties go by ascending column."""
    rows = matrix.copy()
    _keep_highest(rows.indptr, rows.indices, rows.data, count)
    rows.eliminate_zeros()
    return rows.copy()  # which frees the space of the entries that were dropped


def highest_of_columns(matrix: sparse.csr_matrix, count: int) -> sparse.csr_matrix:
    """A copy with only the `count` highest values of each column."""
    columns = matrix.tocsc()
    _keep_highest(columns.indptr, columns.indices, columns.data, count)
    columns.eliminate_zeros()
    return columns.tocsr()


@njit(cache=True, nogil=True)
def _keep_highest(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, count: int) -> None:
    """Set all but the `count` highest values of each row to 0."""
    for row in range(len(indptr) - 1):
        weights = values[indptr[row] : indptr[row + 1]]
        columns = indices[indptr[row] : indptr[row + 1]]
        if len(weights) > count:
            lowest = np.partition(weights, len(weights) - count)[len(weights) - count]
            last_tied = np.sort(columns[weights == lowest])[count - (weights > lowest).sum() - 1]
            for place in range(len(weights)):
                if weights[place] < lowest or (weights[place] == lowest and columns[place] > last_tied):
                    weights[place] = 0
