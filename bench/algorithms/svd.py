"""Biased matrix factorisation by SGD, on Surprise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import surprise

from bench.algorithms.kernels.matrices import appearance_numbers
from bench.algorithms.kernels.memory_check import FEWER_FACTORS, require_memory
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative, Number, Positive

_ROWS_AT_ONCE = 100_000


class _Trainset:
    """What Surprise's SVD reads of a trainset. Surprise's class would hold two Python tuples for each rating."""

    def __init__(self, train: Interactions, users: np.ndarray, items: np.ndarray, log: Log) -> None:
        order = np.argsort(users, kind="stable")
        self.users, self.items, self.ratings = users[order], items[order], train.ratings[order]
        self.n_users, self.n_items = train.shape
        self.global_mean = float(self.ratings.mean())
        self.log, self.epoch = log, 0

    def all_ratings(self) -> Iterator[tuple[int, int, float]]:
        """Surprise reads them once an epoch, so their end is where an epoch is logged."""
        for first in range(0, len(self.users), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            yield from zip(
                self.users[rows].tolist(), self.items[rows].tolist(), self.ratings[rows].tolist(), strict=True
            )
        self.epoch += 1
        self.log(self.epoch)


@dataclass
class SVD:
    """A rating is the mean rating, plus a bias of the user and of the item, plus the product of their vectors.

    As in Surprise, a user or item without a training row has a bias and a vector of zero.

    Attributes:
        factors: the length of each user's and item's vector.
        epochs: the passes over the ratings.
        learning_rate: the size of each step.
        regularization: the L2 penalty on vectors and biases.
        rating_scale: the lowest and highest prediction. None takes the range of the training ratings.
    """

    factors: Count
    epochs: Count
    learning_rate: Positive
    regularization: NonNegative
    rating_scale: tuple[Number, Number] | None
    seed: int

    thread_independent = True
    uses_weights = True
    single_threaded = True
    predicts_unknown = True

    def fit(self, train: Interactions, log: Log) -> None:
        require_memory("svd", train.shape, 16 * sum(train.shape) * self.factors, FEWER_FACTORS)
        user_numbers, item_numbers = appearance_numbers(train.users), appearance_numbers(train.items)
        trainset = _Trainset(train, user_numbers[train.users], item_numbers[train.items], log)
        model = surprise.SVD(
            n_factors=self.factors,
            n_epochs=self.epochs,
            lr_all=self.learning_rate,
            reg_all=self.regularization,
            random_state=self.seed,
        ).fit(trainset)
        self.mean_rating = trainset.global_mean
        self.user_factors, self.user_bias = model.pu[user_numbers], model.bu[user_numbers]
        self.item_factors, self.item_bias = model.qi[item_numbers], model.bi[item_numbers]
        self.low, self.high = sorted(self.rating_scale or (train.ratings.min(), train.ratings.max()))

    def score(self, users: np.ndarray) -> np.ndarray:
        baselines = self.mean_rating + self.user_bias[users, None] + self.item_bias
        scores = baselines + self.user_factors[users] @ self.item_factors.T
        # Clipped for ranking too, as Surprise does. Ratings that are all equal would leave nothing to rank.
        return scores.clip(self.low, self.high) if self.low < self.high else scores

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        knows_user, knows_item = users >= 0, items >= 0
        products = np.einsum("ij,ij->i", self.user_factors[users], self.item_factors[items])
        ratings = (
            self.mean_rating
            + np.where(knows_user, self.user_bias[users], 0)
            + np.where(knows_item, self.item_bias[items], 0)
            + np.where(knows_user & knows_item, products, 0)
        )
        return ratings.clip(self.low, self.high)
