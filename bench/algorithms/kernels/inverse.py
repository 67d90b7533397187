"""Inverting a positive definite matrix in its own memory.

It is Gauss-Jordan elimination by blocks, on one triangle. That takes as many operations as LAPACK's route through the
Cholesky factor, whose threaded code in OpenBLAS crashes on matrices of some 40,000 rows.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numba import get_num_threads
from scipy import linalg
from threadpoolctl import threadpool_limits

from bench.algorithms.kernels.item_pairs import mirror_lower

_LARGEST_BLOCK, _SMALLEST_BLOCK, _LEAST_BLOCKS = 512, 32, 16
_COLUMNS_AT_ONCE = 4096


def invert_in_place(matrix: np.ndarray) -> None:
    """Raises LinAlgError if it is not positive definite, as can happen through rounding."""
    size = len(matrix)
    width = min(_LARGEST_BLOCK, max(_SMALLEST_BLOCK, size // _LEAST_BLOCKS))
    blocks = [slice(first, min(first + width, size)) for first in range(0, size, width)]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(get_num_threads()) as pool:
        for pivot in blocks:
            factor = np.linalg.cholesky(matrix[pivot, pivot])
            unfactor = linalg.solve_triangular(
                factor, np.eye(len(factor), dtype=matrix.dtype), lower=True, check_finite=False
            )
            scaled = np.empty((size, len(factor)), matrix.dtype)
            others = [rows for rows in reversed(blocks) if rows != pivot]  # the longest first
            scaled[pivot] = 0
            list(pool.map(partial(_scale_column, matrix, pivot, unfactor, scaled), others))
            list(pool.map(partial(_eliminate, matrix, scaled), others))
            matrix[pivot, pivot] = -unfactor.T @ unfactor
    matrix *= -1
    mirror_lower(matrix)


def _scale_column(matrix: np.ndarray, pivot: slice, unfactor: np.ndarray, scaled: np.ndarray, rows: slice) -> None:
    """Divide these rows of the pivot's columns by the pivot. `scaled` gets them divided by its Cholesky factor."""
    column = matrix[rows, pivot] if rows.start > pivot.start else matrix[pivot, rows].T
    np.matmul(column, unfactor.T, out=scaled[rows])
    column[:] = scaled[rows] @ unfactor


def _eliminate(matrix: np.ndarray, scaled: np.ndarray, rows: slice) -> None:
    for first in range(0, rows.stop, _COLUMNS_AT_ONCE):
        columns = slice(first, min(first + _COLUMNS_AT_ONCE, rows.stop))
        matrix[rows, columns] -= scaled[rows] @ scaled[columns].T
