"""Implicit ALS (Hu et al. 2008), on implicit."""

from dataclasses import dataclass

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.support.spec import Count, Positive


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

    def fit(self, train: Interactions, log: Log) -> None:
        require_memory("ials", train.shape, 4 * (sum(train.shape) + train.shape[1]) * self.factors, FEWER_FACTORS)
        with threadpool_limits(1, "blas"):  # its own threads and those of BLAS slow each other down
            self.model = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.regularization,
                alpha=self.alpha,
                iterations=self.epochs,
                use_cg=not self.exact,
                random_state=self.seed,
            )
            self.model.fit(weighted(train, np.float32), show_progress=False, callback=lambda epoch, *_: log(epoch + 1))
        self.user_factors = self.model.user_factors
        self.item_factors = np.ascontiguousarray(self.model.item_factors.T)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.user_factors[users] @ self.item_factors

    def score_histories(self, histories: Interactions) -> np.ndarray:
        """Folding in: one exact solve for each history, against the fixed items."""
        users = self.model.recalculate_user(np.arange(histories.shape[0]), weighted(histories, np.float32))
        return users @ self.item_factors
