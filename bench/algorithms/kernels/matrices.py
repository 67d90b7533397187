"""Views of the training data that several adapters need."""

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.interactions import Interactions

# A compressed matrix's starts, indices and values.
Compressed = tuple[np.ndarray, np.ndarray, np.ndarray]


def compressed(matrix: sparse.csr_matrix | sparse.csc_matrix) -> Compressed:
    """For compiled code. Unsigned indices spare its inner loops numba's check for negative ones."""
    return matrix.indptr, matrix.indices.view(f"u{matrix.indices.itemsize}"), matrix.data


def binary(train: Interactions, dtype: type = np.float64) -> sparse.csr_matrix:
    """1 for every pair, whatever its rating and however often it comes."""
    matrix = sparse.csr_matrix((np.ones(len(train), dtype), (train.users, train.items)), shape=train.shape)
    matrix.data[:] = 1
    return matrix


def weighted(train: Interactions, dtype: type = np.float64) -> sparse.csr_matrix:
    """Each pair's summed weight in a log of weighted events, and otherwise `binary`. Ratings are no weights."""
    if not train.has_weights:
        return binary(train, dtype)
    return sparse.csr_matrix((train.ratings.astype(dtype), (train.users, train.items)), shape=train.shape)


def appearance_numbers(indices: np.ndarray) -> np.ndarray:
    """For each user or item, its number in order of first appearance, as Surprise and cornac count."""
    return np.argsort(pd.unique(indices))
