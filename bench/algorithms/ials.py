"""Implicit ALS (Hu et al. 2008), on implicit."""

from dataclasses import dataclass

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.spec import Count, Positive


@dataclass
class IALS:
    factors: Count
    epochs: Count
    regularization: Positive
    alpha: Positive
    seed: int
    thread_independent = True

    def fit(self, train: Interactions, log: Log) -> None:
        with threadpool_limits(1, "blas"):  # its own threads and those of BLAS slow each other down
            model = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.regularization,
                alpha=self.alpha,
                iterations=self.epochs,
                random_state=self.seed,
            )
            model.fit(binary(train, np.float32), show_progress=False, callback=lambda epoch, *_: log(epoch + 1))
        self.user_factors, self.item_factors = model.user_factors, np.ascontiguousarray(model.item_factors.T)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.user_factors[users] @ self.item_factors
