"""Views of the training data that several adapters need."""

import numpy as np
import pandas as pd
import psutil
from scipy import sparse

from bench.data.interactions import Interactions
from bench.errors import RunError

_DENSE_ADVANTAGE = 500  # steps of BLAS in the time of one of a sparse product
_USERS_AT_ONCE = 4096


def binary(train: Interactions, dtype: type = np.float64) -> sparse.csr_matrix:
    """1 for every pair, whatever its rating and however often it comes."""
    matrix = sparse.csr_matrix((np.ones(len(train), dtype), (train.users, train.items)), shape=train.shape)
    matrix.data[:] = 1
    return matrix


def gram(rated: sparse.csr_matrix) -> np.ndarray:
    """How many users each two items share, from 0/1 data. Counts below 2**24 are exact in float32."""
    users, items = rated.shape
    sparse_steps = np.square(rated.getnnz(axis=1), dtype=np.float64).sum()
    if sparse_steps * _DENSE_ADVANTAGE < users * float(items) ** 2 or users >= 2**24:
        return (rated.T @ rated).toarray()
    total = np.zeros((items, items), dtype=np.float32)
    for first in range(0, users, _USERS_AT_ONCE):
        block = rated[first : first + _USERS_AT_ONCE].astype(np.float32).toarray()
        total += block.T @ block
    return total


def appearance_numbers(indices: np.ndarray) -> np.ndarray:
    """For each user or item, its number in order of first appearance, as Surprise and cornac count."""
    return np.argsort(pd.unique(indices))


def require_memory(model: str, items: int, needed: float) -> None:
    available = psutil.virtual_memory().available
    if needed > available:
        raise RunError(
            f"{model} needs about {needed / 2**30:,.1f} GB for {items:,} items, and {available / 2**30:,.1f} GB "
            "are free. Keep fewer items with dataset.core=N, or use itemknn, rp3beta or ials."
        )
