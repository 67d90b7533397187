"""The strongest entries of each row of a sparse product, without holding the whole product."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
from numba import get_num_threads, njit
from scipy import sparse

from bench.algorithms.kernels import shared_work
from bench.algorithms.kernels.sparse_product import paths_of, product

_ENTRIES_AT_ONCE = 1 << 20
_BYTES_PER_ENTRY = 24  # a value and its column, once in their block and once in the result

# From some rows' numbers and their block of the product, a new array with a weight for each entry.
Weigh = Callable[[np.ndarray, sparse.csr_matrix], np.ndarray]


def nearest(
    left: sparse.csr_matrix, right: sparse.csr_matrix, count: int, weigh: Weigh, is_fixed_square: bool = False
) -> sparse.csr_matrix:
    """The `count` highest positive weights in each row of `left @ right`. Ties go by ascending column.

    Args:
        is_fixed_square: `right` is the transpose of `left`, and no setting changes them, so trials share the product.
    """
    most_entries = _most_entries(left, right)
    blocks_so_far = np.cumsum(most_entries) // _ENTRIES_AT_ONCE
    rows_by_block = np.split(np.arange(left.shape[0]), np.flatnonzero(np.diff(blocks_so_far)) + 1)

    def multiply(rows: np.ndarray) -> sparse.csr_matrix:
        return product(left[rows], right)

    def strongest(rows: np.ndarray, block: sparse.csr_matrix | None) -> sparse.csr_matrix:
        block = multiply(rows) if block is None else block
        weights = weigh(rows, block)
        _keep_highest(block.indptr, block.indices, weights, count)
        kept = np.flatnonzero(weights > 0)
        entries = weights[kept], block.indices[kept], np.searchsorted(kept, block.indptr)
        return sparse.csr_matrix(entries, block.shape)

    with ThreadPoolExecutor(get_num_threads()) as pool:
        blocks: Iterable[sparse.csr_matrix | None] = repeat(None)
        if is_fixed_square and shared_work.is_worth_sharing(_BYTES_PER_ENTRY / 2 * most_entries.sum()):
            blocks = shared_work.shared("square", left, lambda: list(pool.map(multiply, rows_by_block)))
        return sparse.vstack(list(pool.map(strongest, rows_by_block, blocks)), format="csr")


def on_the_diagonal(rows: np.ndarray, block: sparse.csr_matrix) -> np.ndarray:
    """For each entry of a block with these rows, whether it sets a vector against itself."""
    return np.asarray(np.repeat(rows.astype(block.indices.dtype), np.diff(block.indptr)) == block.indices)


def bytes_of_nearest(left: sparse.csr_matrix, right: sparse.csr_matrix, count: int) -> int:
    """About how much memory `nearest` takes with these arguments."""
    return _BYTES_PER_ENTRY * int(np.minimum(_most_entries(left, right), count).sum())


def _most_entries(left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
    """For each row of `left @ right`, a bound on its number of entries."""
    return np.minimum(paths_of(left, right), right.shape[1])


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
