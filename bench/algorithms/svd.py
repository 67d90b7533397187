"""Biased matrix factorisation by SGD, on Surprise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import surprise

from bench.algorithms.kernels.matrices import appearance_numbers
from bench.algorithms.protocol import Log
from bench.data.interactions import Interactions
from bench.spec import Count, NonNegative, Number, Positive

_ROWS_AT_ONCE = 100_000


class _Trainset:
    """What Surprise's SVD reads of a trainset. Its own would hold two Python tuples for each rating."""

    def __init__(self, train: Interactions, users: np.ndarray, items: np.ndarray, log: Log) -> None:
        order = np.argsort(users, kind="stable")
        self.columns = (users[order], items[order], train.ratings[order])
        self.n_users, self.n_items = train.shape
        self.global_mean = float(self.columns[2].mean())
        self.log, self.epoch = log, 0

    def all_ratings(self) -> Iterator[tuple[int, int, float]]:
        for first in range(0, len(self.columns[0]), _ROWS_AT_ONCE):
            yield from zip(*(column[first : first + _ROWS_AT_ONCE].tolist() for column in self.columns), strict=True)
        self.epoch += 1
        self.log(self.epoch)


@dataclass
class SVD:
    factors: Count
    epochs: Count
    learning_rate: Positive
    regularization: NonNegative
    rating_scale: tuple[Number, Number] | None
    seed: int
    thread_independent = single_threaded = True

    def fit(self, train: Interactions, log: Log) -> None:
        users, items = appearance_numbers(train.users), appearance_numbers(train.items)
        trainset = _Trainset(train, users[train.users], items[train.items], log)
        model = surprise.SVD(
            n_factors=self.factors,
            n_epochs=self.epochs,
            lr_all=self.learning_rate,
            reg_all=self.regularization,
            random_state=self.seed,
        ).fit(trainset)
        self.user_factors, self.user_bias = model.pu[users], trainset.global_mean + model.bu[users]
        self.item_factors, self.item_bias = model.qi[items], model.bi[items]
        self.low, self.high = sorted(self.rating_scale or (train.ratings.min(), train.ratings.max()))

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = self.user_bias[users, None] + self.item_bias + self.user_factors[users] @ self.item_factors.T
        # Clipped for ranking too, as Surprise does. Ratings that are all equal would leave nothing to rank.
        return scores.clip(self.low, self.high) if self.low < self.high else scores

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        products = np.einsum("ij,ij->i", self.user_factors[users], self.item_factors[items])
        return (self.user_bias[users] + self.item_bias[items] + products).clip(self.low, self.high)
