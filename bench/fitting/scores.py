"""The checks on the scores and predictions that a recommender returns."""

from typing import Any

import numpy as np
from scipy import sparse

from bench.support.errors import RunError


def is_tensor(values: Any) -> bool:
    """Told without importing torch."""
    return hasattr(values, "detach")


def is_one_row(scores: Any, item_count: int) -> bool:
    """Whether a model returned one score for each item, which then holds for every user."""
    return tuple(getattr(scores, "shape", ())) in ((item_count,), (1, item_count))


def as_sparse(scores: Any, method: str, shape: tuple[int, int]) -> sparse.csr_matrix:
    """A sparse matrix that a model returned, as CSR of floats. An item without an entry scores 0."""
    check_shape(scores.shape, method, shape)
    matrix = sparse.csr_matrix(scores)
    return sparse.csr_matrix((as_array(matrix.data, method, matrix.data.shape), matrix.indices, matrix.indptr), shape)


def as_array(values: Any, method: str, shape: tuple[int, ...]) -> np.ndarray:
    """What the recommender's `method` returned, as floats of the promised shape. A masked score is -inf."""
    if is_tensor(values):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:  # NumPy lacks some of these types
            values = values.float()
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        values = np.ma.stack(values)
    array = np.asarray(values.toarray() if sparse.issparse(values) else values)
    if array.dtype.kind not in "biuf":
        raise RunError(f"{method} returned {type(values).__name__}, not an array of numbers.")
    if len(shape) == 2 and is_one_row(array, shape[1]):
        array = np.broadcast_to(array, shape)
    check_shape(array.shape, method, shape)
    if array.dtype.kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise RunError(f"{method} returned integers beyond 2**53, which floats cannot tell apart. Scale them down.")
    array = np.ascontiguousarray(array, dtype=np.float32 if array.dtype == np.float32 else np.float64)
    if np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), -np.inf, array)
    return array


def check_shape(returned: tuple[int, ...], method: str, promised: tuple[int, ...]) -> None:
    if returned != promised:
        meaning = "(len(users), number of items)" if len(promised) == 2 else "(len(users),)"
        raise RunError(f"{method} returned the shape {returned}, where {meaning} is {promised}.")


def nan_error() -> RunError:
    return RunError("score returned NaN. Training may have diverged; to rule an item out, return -inf.")


def columns_of(scores: Any, columns: np.ndarray, method: str, shape: tuple[int, int]) -> Any:
    """Some columns of what a model's method returned. It stays sparse, one row, or a tensor on its device."""
    if is_one_row(scores, shape[1]):
        return as_array(scores, method, (1, shape[1])).take(columns, axis=1)
    if sparse.issparse(scores):
        return as_sparse(scores, method, shape)[:, columns]
    if not is_tensor(scores):
        return as_array(scores, method, shape).take(columns, axis=1)
    check_shape(tuple(scores.shape), method, shape)
    return scores[:, columns]
