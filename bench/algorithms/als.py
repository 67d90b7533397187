"""Explicit ALS with weighted regularisation, as Spark computes it and from Spark's start."""

from dataclasses import dataclass

import numpy as np
from numba import njit, prange

from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log
from bench.data import spark_random
from bench.data.ids import all_integers
from bench.data.interactions import Interactions
from bench.support.errors import RunError
from bench.support.spec import Count, Positive

_SPARK_BLOCKS = 10


@dataclass
class ALS:
    """A rating is the product of a user's and an item's vector. Each side is solved in turn, with the other fixed.

    Attributes:
        factors: the length of each user's and item's vector.
        epochs: how often both sides are solved.
        regularization: the L2 penalty on a vector, for each of its ratings.
    """

    factors: Count
    epochs: Count
    regularization: Positive
    seed: int

    thread_independent = True
    uses_weights = True

    def fit(self, train: Interactions, log: Log) -> None:
        require_memory("als", train.shape, 4 * sum(train.shape) * self.factors, FEWER_FACTORS)
        by_user, by_item = train.matrix, train.matrix.T.tocsr()
        self.user_factors = self._start(train.user_ids)
        self.item_factors = np.zeros((train.shape[1], self.factors), dtype=np.float32)
        sides = (
            (by_item, self.user_factors, self.item_factors),
            (by_user, self.item_factors, self.user_factors),
        )
        for epoch in range(1, self.epochs + 1):
            for ratings, fixed, solved in sides:
                errors = _solve(ratings.indptr, ratings.indices, ratings.data, fixed, self.regularization, solved)
                if not (np.isfinite(errors).all() and np.isfinite(solved).all()):
                    raise RunError("als diverged, as it does on huge ratings. Scale them down.")
            log(epoch, training_rmse=float(np.sqrt(errors.sum() / len(train))))

    def _start(self, user_ids: np.ndarray) -> np.ndarray:
        """The users' first vectors. Spark deals users into blocks by id, and draws each block from its own stream."""
        numbers = map(int, user_ids) if all_integers(user_ids) else range(len(user_ids))
        blocks = np.array([number % _SPARK_BLOCKS for number in numbers])
        start = np.empty((len(user_ids), self.factors), dtype=np.float32)
        for block in range(_SPARK_BLOCKS):
            members = blocks == block
            draws = spark_random.block_normals(self.seed, block, int(members.sum()) * self.factors)
            start[members] = draws.reshape(-1, self.factors)
        return start / np.linalg.norm(start, axis=1, keepdims=True)

    def score(self, users: np.ndarray) -> np.ndarray:
        # Summed in float64 and rounded, so that items with equal factors tie exactly.
        return (self.user_factors[users].astype(np.float64) @ self.item_factors.T).astype(np.float32)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", self.user_factors[users], self.item_factors[items], dtype=np.float64)


@njit(cache=True, parallel=True)
def _solve(
    indptr: np.ndarray,
    indices: np.ndarray,
    ratings: np.ndarray,
    fixed: np.ndarray,
    regularization: float,
    solved: np.ndarray,
) -> np.ndarray:
    """Solve each row's normal equations into `solved`, and return each row's squared error."""
    errors = np.zeros(len(solved))
    for row in prange(len(solved)):
        first, last = indptr[row], indptr[row + 1]
        errors[row] = _solve_row(indices[first:last], ratings[first:last], fixed, regularization, solved[row])
    return errors


@njit(cache=True)
def _solve_row(
    indices: np.ndarray, ratings: np.ndarray, fixed: np.ndarray, regularization: float, solved: np.ndarray
) -> float:
    size = fixed.shape[1]
    gram, right = np.zeros((size, size)), np.zeros(size)
    for place in range(len(indices)):
        vector = fixed[indices[place]]
        for a in range(size):
            value = np.float64(vector[a])
            right[a] += ratings[place] * value
            for b in range(a + 1):
                gram[a, b] += value * vector[b]
    penalty = regularization * len(indices)
    for a in range(size):
        gram[a, a] += penalty
        for b in range(a):
            gram[b, a] = gram[a, b]
    try:
        solution = np.linalg.solve(gram, right)
    except Exception:  # an exception cannot leave a parallel loop
        return np.nan
    for a in range(size):
        solved[a] = solution[a]
    return max(0.0, (ratings * ratings).sum() - (solution * (right + penalty * solution)).sum())
