"""EASE (Steck 2019): a closed-form linear model of items."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bench.algorithms.kernels.inverse import invert_in_place
from bench.algorithms.kernels.item_pairs import gram, summed_rows
from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.data.interactions import Interactions
from bench.support.errors import RunError
from bench.support.messages import say
from bench.support.spec import Positive

_CHECKED_ITEMS = 16
_TOLERANCE = 1e-4  # of the weights' error, relative to their size


@dataclass
class EASE:
    """Predicts each item from a user's other items, by ridge regression.

    Attributes:
        regularization: the L2 penalty on the weights between items.
        precision: "auto" takes single precision, in half the memory, unless a check finds that it is not accurate.
    """

    regularization: Positive
    precision: Literal["auto", "double"]

    deterministic = True
    uses_weights = True

    def fit(self, train: Interactions) -> None:
        self.rated = weighted(train)
        inverse = self._inverse(np.float32) if self.precision == "auto" else None
        if inverse is None or not self._is_accurate(inverse):
            del inverse  # two matrices may not fit
            if self.precision == "auto":
                say(f"ease needs double precision at regularization={self.regularization:g}, and starts again.")
            inverse = self._inverse(np.float64)
        if inverse is None:
            raise RunError("ease cannot invert its matrix. Raise algorithm.regularization.")
        inverse /= -inverse.diagonal().copy()  # without the copy, NumPy would copy the whole matrix
        np.fill_diagonal(inverse, 0)
        self.weights = inverse

    def _inverse(self, dtype: type) -> np.ndarray | None:
        """Of the penalised Gram matrix, in that matrix's own memory. None if rounding makes it singular."""
        shape = self.rated.shape
        require_memory("ease", shape, np.dtype(dtype).itemsize * shape[1] ** 2, NO_SQUARE_MATRIX)
        matrix = gram(self.rated, dtype)
        matrix[np.diag_indices(shape[1])] += self.regularization
        try:
            invert_in_place(matrix)
        except np.linalg.LinAlgError:
            return None
        return matrix

    def _is_accurate(self, inverse: np.ndarray) -> bool:
        """Whether a step of refinement in double precision would hardly change the weights of a sample of items."""
        by_popularity = np.argsort(self.rated.getnnz(axis=0))
        items = by_popularity[np.linspace(0, len(inverse) - 1, _CHECKED_ITEMS).astype(int)]
        columns, diagonal = inverse[items].T.astype(np.float64), (items, np.arange(len(items)))
        residuals = self.rated.T @ (self.rated @ columns) + self.regularization * columns
        residuals[diagonal] -= 1
        scales = columns[diagonal]
        errors, weights = inverse @ residuals.astype(inverse.dtype) / scales, columns / scales
        errors[diagonal] = weights[diagonal] = 0
        return bool(np.linalg.norm(errors) <= _TOLERANCE * np.linalg.norm(weights))

    def score(self, users: np.ndarray) -> np.ndarray:
        return summed_rows(self.rated[users], self.weights)

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return summed_rows(weighted(histories), self.weights)
