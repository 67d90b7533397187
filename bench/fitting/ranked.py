"""What ranking fills in, and the checks on what a model returned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bench.support.errors import RunError


@dataclass(frozen=True)
class Ranked:
    """Arrays to be filled: the lists; for each held-out row its score, mean rank and place; the negatives' scores."""

    lists: np.ndarray
    scores: np.ndarray
    held: np.ndarray
    held_items: np.ndarray
    held_order: np.ndarray
    held_starts: np.ndarray
    negative_scores: np.ndarray | None = None
    by_id: "Ranked | None" = None  # the same with equal scores in the order of ids


def as_array(values: Any, method: str, shape: tuple[int, ...]) -> np.ndarray:
    """What a model's method returned, as floats of the promised shape. A masked score is -inf."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.element_size() < 4 and values.is_floating_point() else values
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        values = np.ma.stack(values)
    array = np.asarray(values.toarray() if sparse.issparse(values) else values)
    if array.dtype.kind not in "biuf":
        raise RunError(f"{method} returned {type(values).__name__}, not an array of numbers.")
    check_shape(array.shape, method, shape)
    if array.dtype.kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise RunError(f"{method} returned integers beyond 2**53, which floats cannot tell apart. Scale them down.")
    array = np.ascontiguousarray(array, dtype=np.float32 if array.dtype == np.float32 else np.float64)
    return np.where(np.ma.getmaskarray(values), -np.inf, array) if np.ma.is_masked(values) else array


def check_shape(found: tuple[int, ...], method: str, shape: tuple[int, ...]) -> None:
    if found != shape:
        meaning = "(len(users), number of items)" if len(shape) == 2 else "(len(users),)"
        raise RunError(f"{method} returned the shape {found}, where {meaning} is {shape}.")


def nan_error() -> RunError:
    return RunError("score returned NaN. Training may have diverged; to rule an item out, return -inf.")
