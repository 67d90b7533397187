"""Matrix factorisation on ratings that are not missing at random (Schnabel et al. 2016)."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.data.interactions import Interactions
from bench.support.errors import InputError
from bench.support.spec import Count, Positive

_BYTES_PER_PARAMETER = 8 * 30  # L-BFGS keeps ten pairs of vectors, and some for its work
_START_SCALE = 0.1


@dataclass
class MFIPS:
    """A dot product with offsets for the user, the item and all, fitted by L-BFGS to the weighted squared error.

    Attributes:
        factors: the length of each user's and item's vector.
        regularization: the L2 penalty on all parameters, scaled to the size of the data as in the paper.
        weighted: a rating weighs 1 / its propensity. Without it all weigh alike, which is the paper's naive model.
        iterations: the most steps of L-BFGS.
    """

    factors: Count
    regularization: Positive
    weighted: bool
    iterations: Count
    seed: int

    needs_propensities_with = "weighted"
    predicts_unknown = True
    thread_independent = True
    uses_weights = True

    def _weights(self, train: Interactions) -> np.ndarray:
        if not self.weighted:
            return np.full(len(train), train.shape[0] * train.shape[1] / len(train))
        if train.propensities is None:
            raise InputError("mf_ips needs propensities. Give propensities=FILE, popularity or published.")
        return 1 / train.propensities

    def _unpack(self, parameters: np.ndarray, user_count: int) -> None:
        """Each user and item has a row: its factors, and then its offset."""
        rows = parameters[:-1].reshape(-1, self.factors + 1)
        self.users, self.items, self.offset = rows[:user_count], rows[user_count:], parameters[-1]

    def fit(self, train: Interactions) -> None:
        user_count, item_count = train.shape
        size = (user_count + item_count) * (self.factors + 1) + 1
        needed = _BYTES_PER_PARAMETER * size + 16 * len(train) * self.factors
        require_memory("mf_ips", train.shape, needed, FEWER_FACTORS)
        order = train.pair_order()  # so that the rows are the entries of a CSR matrix
        weights, train = self._weights(train)[order], train.take(order)
        row_starts = np.append(0, train.user_counts.cumsum())
        penalty = self.regularization * user_count * item_count / (user_count + item_count) / (self.factors + 1)

        def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            self._unpack(parameters, user_count)
            errors = self.predict(train.users, train.items) - train.ratings
            slopes = sparse.csr_matrix((2 * weights * errors, train.items, row_starts), train.shape)
            of_users, of_items = slopes @ _with_ones(self.items), slopes.T @ _with_ones(self.users)
            gradient = np.concatenate([of_users.ravel(), of_items.ravel(), [slopes.sum()]])
            return weights @ errors**2 + penalty * parameters @ parameters, gradient + 2 * penalty * parameters

        start = np.random.default_rng(self.seed).normal(0, _START_SCALE, size)
        options = {"maxiter": self.iterations}
        self._unpack(
            optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x, user_count
        )

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """An unknown user or item, which comes as -1, adds nothing to the offsets."""
        of_users, of_items = self.users[users], self.items[items]
        of_users[users < 0], of_items[items < 0] = 0, 0
        products = np.einsum("rf,rf->r", of_users[:, :-1], of_items[:, :-1])
        return products + of_users[:, -1] + of_items[:, -1] + self.offset

    def score(self, users: np.ndarray) -> np.ndarray:
        of_users = self.users[users]
        return _with_ones(of_users) @ self.items.T + of_users[:, -1:] + self.offset


def _with_ones(rows: np.ndarray) -> np.ndarray:
    """The factors, with a 1 in place of each offset, which meets the other side's offset in a product."""
    return np.column_stack([rows[:, :-1], np.ones(len(rows))])
