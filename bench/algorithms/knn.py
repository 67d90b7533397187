"""Neighbourhood models on 0/1 data, under any of the nine similarity measures."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.neighbours import nearest
from bench.data.interactions import Interactions
from bench.metrics.overlap import closeness
from bench.metrics.settings import Measure
from bench.spec import Count, NonNegative


@dataclass
class _Neighbourhood:
    neighbors: Count
    similarity: Measure
    shrinkage: NonNegative
    deterministic = True
    thread_independent = True

    def similar_rows(self, matrix: sparse.csr_matrix) -> sparse.csr_matrix:
        """Each row's nearest rows, among those that share a column with it."""
        sizes = matrix.getnnz(axis=1).astype(np.float64)

        def weigh(rows: np.ndarray, others: np.ndarray, shared: np.ndarray) -> np.ndarray:
            similarity = closeness(self.similarity, shared, sizes[rows], sizes[others], matrix.shape[1])
            return similarity * (shared / (shared + self.shrinkage))

        return nearest(matrix, matrix.T.tocsr(), self.neighbors, weigh)


class ItemKNN(_Neighbourhood):
    """Each of the user's items votes for its nearest items."""

    def fit(self, train: Interactions) -> None:
        self.rated = binary(train)
        self.weights = self.similar_rows(self.rated.T.tocsr())

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.rated[users] @ self.weights).toarray()


class UserKNN(_Neighbourhood):
    """Each of the user's nearest users votes for their own items."""

    def fit(self, train: Interactions) -> None:
        self.rated = binary(train)
        self.weights = self.similar_rows(self.rated)

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.weights[users] @ self.rated).toarray()
