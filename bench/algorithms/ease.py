"""EASE (Steck 2019): a closed-form linear model of items, on 0/1 data."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from bench.algorithms.kernels.matrices import binary, require_memory
from bench.data.interactions import Interactions
from bench.spec import Positive


@dataclass
class EASE:
    regularization: Positive
    deterministic = True

    def fit(self, train: Interactions) -> None:
        items = train.shape[1]
        require_memory("ease", items, 24 * items**2)
        self.rated = binary(train)
        gram = (self.rated.T @ self.rated).toarray()
        gram[np.diag_indices(items)] += self.regularization
        self.weights = np.ascontiguousarray(linalg.inv(gram, overwrite_a=True, check_finite=False))
        self.weights /= -self.weights.diagonal()
        np.fill_diagonal(self.weights, 0)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.rated[users] @ self.weights
