"""PureSVD (Cremonesi et al. 2010): a user's row, projected on the leading singular vectors of the 0/1 matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import svds

from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.data.interactions import Interactions
from bench.support.spec import Count


@dataclass
class PureSVD:
    """Scores by the best approximation of low rank to the 0/1 matrix.

    Attributes:
        factors: that rank.
    """

    factors: Count

    deterministic = True
    uses_weights = True

    def fit(self, train: Interactions) -> None:
        rank = min(self.factors, *train.shape)
        require_memory("puresvd", train.shape, 16 * sum(train.shape) * rank, FEWER_FACTORS)
        self.rated = weighted(train)
        if self.factors < min(train.shape):
            start = np.random.default_rng(0).random(min(train.shape))
            self.vectors = svds(self.rated, self.factors, v0=start, return_singular_vectors="vh")[2]
        else:
            self.vectors = np.linalg.svd(self.rated.toarray(), full_matrices=False)[2]

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.rated[users] @ self.vectors.T @ self.vectors

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return weighted(histories) @ self.vectors.T @ self.vectors
