"""Implicit ALS (Hu et al. 2008)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.least_squares import solve_exactly, solve_on_threads
from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.support.errors import RunError
from bench.support.spec import Count, Positive

_START_SCALE = 0.01


@dataclass
class IALS:
    """Factorises the whole 0/1 matrix, in which observed pairs weigh more than the others.

    Attributes:
        factors: the length of each user's and item's vector.
        epochs: how often both sides are solved.
        regularization: the L2 penalty on the vectors.
        alpha: the weight of an observed pair. The others weigh 1.
        exact: solve each step exactly, in place of three conjugate-gradient steps.
    """

    factors: Count
    epochs: Count
    regularization: Positive
    alpha: Positive
    seed: int
    exact: bool

    thread_independent = True
    uses_weights = True

    def require_memory(self, name: str, train: Interactions) -> None:
        require_memory(name, train.shape, 4 * (sum(train.shape) + train.shape[1]) * self.factors, FEWER_FACTORS)

    def _confidences(self, rows: Interactions) -> sparse.csr_matrix:
        return weighted(rows, np.float32) * np.float32(self.alpha)

    def _gram(self, factors: np.ndarray) -> np.ndarray:
        """What all pairs add to a row's equations if none is observed."""
        return factors.T @ factors + np.float32(self.regularization) * np.eye(self.factors, dtype=np.float32)

    def fit(self, train: Interactions, log: Log) -> None:
        self.require_memory("ials", train)
        generator = np.random.default_rng(self.seed)
        users, items = (generator.random((size, self.factors), np.float32) * _START_SCALE for size in train.shape)
        by_user = self._confidences(train)
        sides = (by_user, items, users), (by_user.T.tocsr(), users, items)
        for epoch in range(1, self.epochs + 1):
            for confidences, fixed, solved in sides:
                solve_on_threads(confidences, fixed, self._gram(fixed), solved, self.exact)
            log(epoch)
        if not (np.isfinite(users).all() and np.isfinite(items).all()):
            raise RunError("ials diverged. Lower algorithm.alpha or the weights, or raise algorithm.regularization.")
        self.user_factors, self.item_factors, self._gram_of_items = users, items, self._gram(items)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.user_factors[users] @ self.item_factors.T

    def score_histories(self, histories: Interactions) -> np.ndarray:
        """Folding in: one exact solve for each history, against the fixed items."""
        users = solve_exactly(self._confidences(histories), self.item_factors, self._gram_of_items)
        return users @ self.item_factors.T
