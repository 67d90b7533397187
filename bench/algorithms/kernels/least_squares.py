"""One half-step of implicit ALS: each row's vector, with the other side's fixed.

A row with confidences c in the fixed vectors y solves (gram + sum of (c - 1) y y') x = sum of c y.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import get_num_threads, njit
from scipy import sparse

from bench.algorithms.kernels.matrices import Compressed, compressed

_STEPS = 3  # of conjugate gradients, from the row's last vector
_SOLVED = 1e-20  # a squared residual below this needs no further step
_SHARES_PER_THREAD = 8  # rows differ widely in length, so a thread takes the next share when it is free
_ROWS_AT_ONCE = 512  # of the fixed vectors, in an exact solve
# Sums may be reordered, which vectorises them. Infinity and NaN keep their meaning, so that divergence shows.
_FAST = {"reassoc", "contract", "nsz"}


def solve_on_threads(
    confidences: sparse.csr_matrix, fixed: np.ndarray, gram: np.ndarray, solved: np.ndarray, exact: bool
) -> None:
    """Improve each row of `solved` in place, by a few conjugate-gradient steps or exactly."""
    solve, threads = _solve_exactly if exact else _solve_roughly, get_num_threads()
    edges = np.linspace(0, len(solved), threads * _SHARES_PER_THREAD + 1).astype(int)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda *rows: solve(compressed(confidences), fixed, gram, solved, *rows), edges[:-1], edges[1:]))


def solve_exactly(confidences: sparse.csr_matrix, fixed: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """A new vector for each row."""
    solved = np.empty((confidences.shape[0], len(gram)), np.float32)
    _solve_exactly(compressed(confidences), fixed, gram, solved, 0, len(solved))
    return solved


@njit(cache=True, nogil=True)
def _solve_exactly(
    entries: Compressed, fixed: np.ndarray, gram: np.ndarray, solved: np.ndarray, first: int, end: int
) -> None:
    starts, columns, confidences = entries
    for row in range(first, end):
        left, right = gram.astype(np.float64), np.zeros(len(gram))
        for start in range(starts[row], starts[row + 1], _ROWS_AT_ONCE):
            stop = min(start + _ROWS_AT_ONCE, starts[row + 1])
            vectors, weights = fixed[columns[start:stop]].astype(np.float64), confidences[start:stop].astype(np.float64)
            left += vectors.T @ (vectors * (weights - 1).reshape(-1, 1))
            right += weights @ vectors
        try:
            solved[row] = np.linalg.solve(left, right)
        except Exception:  # the caller tells of any value that is not finite
            solved[row] = np.nan


@njit(cache=True, nogil=True, fastmath=_FAST, inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for place in range(len(a)):
        total += a[place] * b[place]
    return total


@njit(cache=True, nogil=True, fastmath=_FAST)
def _times_gram(gram: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    size = len(x)
    out[:] = 0
    for i in range(0, size - 3, 4):
        p, q, r, s = x[i], x[i + 1], x[i + 2], x[i + 3]
        for place in range(size):
            out[place] += p * gram[i, place] + q * gram[i + 1, place] + r * gram[i + 2, place] + s * gram[i + 3, place]
    for i in range(size - size % 4, size):
        for place in range(size):
            out[place] += x[i] * gram[i, place]


@njit(cache=True, nogil=True, fastmath=_FAST)
def _add_observed(
    columns: np.ndarray, confidences: np.ndarray, fixed: np.ndarray, x: np.ndarray, target: np.float32, out: np.ndarray
) -> None:
    """Add the sum of ((c - 1) y'x - target c) y. Four vectors go at a time, so that `x` and `out` are read once."""
    size, count, one = len(x), len(columns), np.float32(1)
    for entry in range(0, count - 3, 4):
        i, j, k, m = columns[entry], columns[entry + 1], columns[entry + 2], columns[entry + 3]
        p = q = r = s = np.float32(0)
        for place in range(size):
            p += fixed[i, place] * x[place]
            q += fixed[j, place] * x[place]
            r += fixed[k, place] * x[place]
            s += fixed[m, place] * x[place]
        p = (confidences[entry] - one) * p - target * confidences[entry]
        q = (confidences[entry + 1] - one) * q - target * confidences[entry + 1]
        r = (confidences[entry + 2] - one) * r - target * confidences[entry + 2]
        s = (confidences[entry + 3] - one) * s - target * confidences[entry + 3]
        for place in range(size):
            out[place] += p * fixed[i, place] + q * fixed[j, place] + r * fixed[k, place] + s * fixed[m, place]
    for entry in range(count - count % 4, count):
        vector = fixed[columns[entry]]
        p = (confidences[entry] - one) * _dot(vector, x) - target * confidences[entry]
        for place in range(size):
            out[place] += p * vector[place]


@njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
def _solve_roughly(
    entries: Compressed, fixed: np.ndarray, gram: np.ndarray, solved: np.ndarray, first: int, end: int
) -> None:
    starts, all_columns, all_confidences = entries
    size = len(gram)
    residual, direction, image = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(first, end):
        x = solved[row]
        columns, confidences = (
            all_columns[starts[row] : starts[row + 1]],
            all_confidences[starts[row] : starts[row + 1]],
        )
        _times_gram(gram, x, image)
        _add_observed(columns, confidences, fixed, x, np.float32(1), image)
        for place in range(size):
            residual[place] = direction[place] = -image[place]
        squared = _dot(residual, residual)
        for _ in range(_STEPS):
            if squared < _SOLVED:
                break
            _times_gram(gram, direction, image)
            _add_observed(columns, confidences, fixed, direction, np.float32(0), image)
            step = squared / _dot(direction, image)
            for place in range(size):
                x[place] += step * direction[place]
                residual[place] -= step * image[place]
            before, squared = squared, _dot(residual, residual)
            for place in range(size):
                direction[place] = residual[place] + squared / before * direction[place]
