"""Bayesian personalised ranking, on cornac."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from bench.algorithms.kernels.cornac_data import cornac_dataset
from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative, Positive


@dataclass
class BPR:
    """Learns vectors under which a user's items score above items drawn at random. Ratings are ignored.

    Attributes:
        factors: the length of each user's and item's vector.
        epochs: the passes, each of which draws as many pairs as there are training rows.
        learning_rate: the size of each step.
        regularization: the L2 penalty on vectors and biases.
    """

    factors: Count
    epochs: Count
    learning_rate: Positive
    regularization: NonNegative
    seed: int

    # Given a seed, cornac trains on one thread.
    thread_independent = True
    single_threaded = True

    def fit(self, train: Interactions, log: Log) -> None:
        from cornac import models

        require_memory("bpr", train.shape, 8 * sum(train.shape) * self.factors, FEWER_FACTORS)
        dataset, users, items = cornac_dataset(train)
        model = models.BPR(
            k=self.factors,
            max_iter=self.epochs,
            learning_rate=self.learning_rate,
            lambda_reg=self.regularization,
            seed=self.seed,
        )
        one_epoch, epochs = model._fit_sgd, count(1)

        def logged_epoch(*arguments: Any) -> tuple[int, int]:
            correct, skipped = one_epoch(*arguments)
            log(next(epochs), pairs_in_order=correct / max(len(train) - skipped, 1))
            return correct, skipped

        model._fit_sgd = logged_epoch  # cornac has no callback
        model.fit(dataset)
        self.user_factors = model.u_factors[users]
        self.item_factors, self.item_bias = model.i_factors[items], model.i_biases[items]

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.item_bias + self.user_factors[users] @ self.item_factors.T
