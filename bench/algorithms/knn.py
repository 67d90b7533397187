"""Neighbourhood models on 0/1 data, under Dice's coefficient or any of the nine similarity measures."""

from dataclasses import dataclass
from typing import Literal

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
    similarity: Literal[Measure, "dice"]
    shrinkage: NonNegative
    shrink: Literal["weight", "denominator"] = "weight"

    deterministic = True
    thread_independent = True

    def similar_rows(
        self, matrix: sparse.csr_matrix, columns: sparse.csr_matrix, own: bool, floors: np.ndarray | None = None
    ) -> sparse.csr_matrix:
        """Each row's nearest `columns`, among those that overlap it. With `own`, they are the same vectors.

        With `floors`, a row gets every column whose floor it reaches, however many.
        """

        sizes, others = matrix.getnnz(axis=1).astype(np.float64), columns.getnnz(axis=0).astype(np.float64)
        added, damping = (self.shrinkage, 0.0) if self.shrink == "denominator" else (0.0, self.shrinkage)

        def weigh(rows: np.ndarray, near: np.ndarray, shared: np.ndarray) -> np.ndarray:
            similarity = closeness(self.similarity, shared, sizes[rows], others[near], matrix.shape[1], added)
            # A user whose whole row lies within a history has nothing to add, and is mostly that history's owner.
            weights = similarity * (shared / (shared + damping)) * (own or shared < others[near])
            return weights if floors is None else weights * (weights >= floors[near])

        return nearest(matrix, columns, self.neighbors if floors is None else len(floors), weigh, diagonal=not own)


@dataclass
class ItemKNN(_Neighbourhood):
    """Each of the user's items votes for its nearest items, or each scored item is voted for by its own nearest."""

    neighbors_of: Literal["history", "scored"] = "history"

    def fit(self, train: Interactions) -> None:
        self.rated = binary(train)
        weights = self.similar_rows(self.rated.T.tocsr(), self.rated, own=True)
        self.weights = weights if self.neighbors_of == "history" else weights.T.tocsr()

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.rated[users] @ self.weights).toarray()

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return (binary(histories) @ self.weights).toarray()


@dataclass
class UserKNN(_Neighbourhood):
    """The served user's nearest users vote for their own items, or each user votes to its own nearest."""

    neighbors_of: Literal["served", "voter"] = "served"

    def fit(self, train: Interactions) -> None:
        self.rated, self.floors = binary(train), None
        self.by_item = self.rated.T.tocsr()
        self.weights = self.similar_rows(self.rated, self.by_item, own=True)
        if self.neighbors_of == "voter":
            # A history gets a user's vote if it would be among that user's nearest.
            rows = np.split(self.weights.data, self.weights.indptr[1:-1])
            self.floors = np.array([row.min() if len(row) == self.neighbors else 0 for row in rows])
            self.weights = self.weights.T.tocsr()

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.weights[users] @ self.rated).toarray()

    def score_histories(self, histories: Interactions) -> np.ndarray:
        weights = self.similar_rows(binary(histories), self.by_item, own=False, floors=self.floors)
        return (weights @ self.rated).toarray()
