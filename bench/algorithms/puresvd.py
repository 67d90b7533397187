"""PureSVD (Cremonesi et al. 2010): a user's row, projected on the leading singular vectors of the 0/1 matrix."""

from dataclasses import dataclass

import numpy as np

from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.singular_vectors import leading_vectors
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
        self.rated = weighted(train)
        self.vectors = leading_vectors(self.rated, self.factors, "puresvd")

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.rated[users] @ self.vectors.T @ self.vectors

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return weighted(histories) @ self.vectors.T @ self.vectors
