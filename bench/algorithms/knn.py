"""Neighbourhood models on 0/1 data, under Dice, the dot product or any of the nine similarity measures."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary, weighted
from bench.algorithms.kernels.memory_check import FEWER_NEIGHBOURS, require_memory
from bench.algorithms.kernels.neighbours import bytes_of_nearest, nearest, on_the_diagonal
from bench.algorithms.kernels.sparse_product import product
from bench.data.interactions import Interactions
from bench.metrics.overlap import closeness
from bench.metrics.settings import Measure
from bench.support.errors import InputError
from bench.support.spec import Count, NonNegative


@dataclass
class _Neighbourhood:
    """What both models share.

    Attributes:
        neighbors: how many neighbours each user or item keeps.
        similarity: the measure between two users or two items. A distance d counts as 1 / (1 + d).
        shrinkage: lowers a similarity that rests on few shared items or users.
        shrink: how it does so. "weight" multiplies the similarity by shared / (shared + shrinkage), and
            "denominator" adds shrinkage to the similarity's denominator.
    """

    neighbors: Count
    similarity: Literal[Measure, "dice", "dot"]
    shrinkage: NonNegative
    shrink: Literal["weight", "denominator"]

    uses_weights = True

    def __post_init__(self) -> None:
        if self.similarity == "dot" and self.shrinkage and self.shrink == "denominator":
            raise InputError("similarity=dot has no denominator, so it takes no shrink=denominator.")

    def similar_rows(
        self,
        matrix: sparse.csr_matrix,
        columns: sparse.csr_matrix,
        same_vectors: bool,
        floors: np.ndarray | None = None,
    ) -> sparse.csr_matrix:
        """The similarity of each row of `matrix` to its nearest `columns`, among those that overlap it.

        Args:
            same_vectors: whether the columns are the rows again. A vector is then not its own neighbour.
            floors: a least similarity for each column. A row then gets every column whose floor it reaches.
        """
        row_sizes = matrix.getnnz(axis=1).astype(np.float64)
        column_sizes = columns.getnnz(axis=0).astype(np.float64)
        added = self.shrinkage if self.shrink == "denominator" else 0.0
        damping = self.shrinkage if self.shrink == "weight" else 0.0

        def weigh(rows: np.ndarray, shared: sparse.csr_matrix) -> np.ndarray:
            sizes = row_sizes[rows], column_sizes
            weights = closeness(self.similarity, shared, sizes, matrix.shape[1], added, damping)
            if same_vectors:
                weights[on_the_diagonal(rows, shared)] = 0
            else:
                # A user whose whole row lies within a history has nothing to add, and is mostly that history's owner.
                weights[shared.data >= column_sizes[shared.indices]] = 0
            if floors is not None:
                weights[weights < floors[shared.indices]] = 0
            return weights

        count = self.neighbors if floors is None else len(floors)
        return nearest(matrix, columns, count, weigh, is_fixed_square=same_vectors)


@dataclass
class ItemKNN(_Neighbourhood):
    """An item scores the sum of its similarities to the user's items.

    Attributes:
        neighbors_of: whose nearest items count: those of each item in the user's "history", or of the "scored" item.
    """

    neighbors_of: Literal["history", "scored"]

    deterministic = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        self.profiles, rated = weighted(train), binary(train)
        by_item = rated.T.tocsr()
        require_memory("itemknn", train.shape, bytes_of_nearest(by_item, rated, self.neighbors), FEWER_NEIGHBOURS)
        weights = self.similar_rows(by_item, rated, same_vectors=True)
        self.weights = weights if self.neighbors_of == "history" else weights.T.tocsr()

    def score(self, users: np.ndarray) -> sparse.csr_matrix:
        return product(self.profiles[users], self.weights)

    def score_histories(self, histories: Interactions) -> sparse.csr_matrix:
        return product(weighted(histories), self.weights)


@dataclass
class UserKNN(_Neighbourhood):
    """Similar users vote for their items, each with their similarity.

    Attributes:
        neighbors_of: whose nearest users count: those of the "served" user, or those of each "voter".
    """

    neighbors_of: Literal["served", "voter"]

    deterministic = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        self.profiles, rated = weighted(train), binary(train)
        self.by_item = rated.T.tocsr()
        needed = bytes_of_nearest(rated, self.by_item, self.neighbors)
        require_memory("userknn", train.shape, needed, FEWER_NEIGHBOURS)
        self.weights = self.similar_rows(rated, self.by_item, same_vectors=True)
        self.floors = None
        if self.neighbors_of == "voter":
            # A history gets a user's vote if it would be among that user's nearest.
            rows = np.split(self.weights.data, self.weights.indptr[1:-1])
            self.floors = np.array([row.min() if len(row) == self.neighbors else 0 for row in rows])
            self.weights = self.weights.T.tocsr()

    def score(self, users: np.ndarray) -> sparse.csr_matrix:
        return product(self.weights[users], self.profiles)

    def score_histories(self, histories: Interactions) -> sparse.csr_matrix:
        weights = self.similar_rows(binary(histories), self.by_item, same_vectors=False, floors=self.floors)
        return product(weights, self.profiles)
