"""The product of two CSR matrices in one pass, with SciPy's digits. Several threads may call it at once."""

import numpy as np
from numba import njit
from scipy import sparse

from bench.algorithms.kernels.matrices import Compressed, compressed

_DENSE_ENOUGH = 2  # a row with a path for every so many columns is summed without noting where


def paths_of(left: sparse.csr_matrix, right: sparse.csr_matrix) -> np.ndarray:
    """For each row of `left @ right`, how many products it sums."""
    lengths = right.indptr[1:][left.indices] - right.indptr[left.indices]
    return np.diff(np.append(0, lengths.cumsum(dtype=np.int64))[left.indptr])


def product(left: sparse.csr_matrix, right: sparse.csr_matrix) -> sparse.csr_matrix:
    """`left @ right`. A row's entries are in no particular order."""
    paths, columns = paths_of(left, right), right.shape[1]
    room = int(np.minimum(paths, columns).sum()) + 1
    indices, values = np.empty(room, np.uint32), np.empty(room, np.result_type(left.dtype, right.dtype))
    starts = _multiply(compressed(left), compressed(right), paths, columns, indices, values)
    entries = values[: starts[-1]], indices[: starts[-1]].view(np.int32), starts
    return sparse.csr_matrix(entries, (left.shape[0], columns))


@njit(cache=True, nogil=True)
def _multiply(
    left: Compressed, right: Compressed, paths: np.ndarray, columns: int, indices: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Fill in the product's `indices` and `values`, and return the starts of its rows."""
    left_starts, left_indices, left_values = left
    right_starts, right_indices, right_values = right
    starts = np.zeros(len(paths) + 1, np.int64)
    sums, touched = np.zeros(columns, values.dtype), np.empty(columns // _DENSE_ENOUGH + 1, np.uint32)
    every_column = np.arange(columns, dtype=np.uint32)
    filled = np.uint64(0)
    for row in range(len(paths)):
        is_dense, count = paths[row] * _DENSE_ENOUGH > columns, 0
        for entry in range(left_starts[row], left_starts[row + 1]):
            middle, scale = left_indices[entry], left_values[entry]
            first, end = right_starts[middle], right_starts[np.int64(middle) + 1]
            reached, weights = right_indices[first:end], right_values[first:end]
            for place in range(len(reached)):
                sums[reached[place]] += scale * weights[place]
            if not is_dense:
                for place in range(len(reached)):
                    touched[np.uint64(count + place)] = reached[place]
                count += len(reached)
        for column in every_column if is_dense else touched[:count]:  # one that comes again is 0 by then
            indices[filled], values[filled] = column, sums[column]
            filled += np.uint64(sums[column] != 0)
            sums[column] = 0
        starts[row + 1] = filled
    return starts
