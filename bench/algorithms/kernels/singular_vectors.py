"""The leading right singular vectors of a sparse matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory


def leading_vectors(matrix: sparse.csr_matrix, rank: int, model: str) -> np.ndarray:
    """As rows, exactly and not by a randomised method. `model` is named if they do not fit in memory."""
    require_memory(model, matrix.shape, 16 * sum(matrix.shape) * min(rank, *matrix.shape), FEWER_FACTORS)
    if rank >= min(matrix.shape):
        return np.linalg.svd(matrix.toarray(), full_matrices=False)[2]
    start = np.random.default_rng(0).random(min(matrix.shape))
    return np.asarray(svds(matrix, rank, v0=start, return_singular_vectors="vh")[2])
