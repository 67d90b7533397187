"""The stock model of implicit under the settings of `ials`, as a cross-check."""

from dataclasses import dataclass

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from bench.algorithms.ials import IALS
from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions


@dataclass
class ImplicitALS(IALS):
    """It starts from the same vectors as ours."""

    def fit(self, train: Interactions, log: Log) -> None:
        self.require_memory("ials_implicit", train)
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
        self.user_factors, self.item_factors = self.model.user_factors, self.model.item_factors

    def score_histories(self, histories: Interactions) -> np.ndarray:
        users = self.model.recalculate_user(np.arange(histories.shape[0]), weighted(histories, np.float32))
        return users @ self.item_factors.T
