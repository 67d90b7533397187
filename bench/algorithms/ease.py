"""EASE (Steck 2019): a closed-form linear model of items, on 0/1 data."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from bench.algorithms.kernels.item_pairs import gram, mirror_lower, summed_rows
from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.data.interactions import Interactions
from bench.support.errors import RunError
from bench.support.spec import Positive


@dataclass
class EASE:
    """Predicts each item from a user's other items, by ridge regression.

    Attributes:
        regularization: the L2 penalty on the weights between items.
    """

    regularization: Positive

    deterministic = True
    uses_weights = True

    def fit(self, train: Interactions) -> None:
        items = train.shape[1]
        require_memory("ease", train.shape, 8 * items**2, NO_SQUARE_MATRIX)
        self.rated = weighted(train)
        shared = gram(self.rated, np.float64)
        shared[np.diag_indices(items)] += self.regularization
        # The matrix is positive definite, and Cholesky's route takes half the work of a general inverse.
        factor, failed = lapack.dpotrf(shared.T, clean=False, overwrite_a=True)
        if failed:
            raise RunError("ease cannot invert its matrix. Raise algorithm.regularization.")
        self.weights = lapack.dpotri(factor, overwrite_c=True)[0].T
        mirror_lower(self.weights)
        self.weights /= -self.weights.diagonal()
        np.fill_diagonal(self.weights, 0)

    def score(self, users: np.ndarray) -> np.ndarray:
        return summed_rows(self.rated[users], self.weights)

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return summed_rows(weighted(histories), self.weights)
