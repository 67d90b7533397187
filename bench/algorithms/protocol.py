"""What the harness asks of an algorithm. There is no base class."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from bench.data.interactions import Interactions


class Log(Protocol):
    def __call__(self, epoch: int, **values: float) -> None: ...


Validate = Callable[[], float]


class Predictor(Protocol):
    def predict(self, users: np.ndarray, items: np.ndarray) -> Any:
        """Ratings for two index arrays of one length. It is optional, and enables the rating metrics."""


class Recommender(Protocol):
    """`fit` may also take `log` and `validate`. `plugins.inspecting.Abilities` lists what else a class may have."""

    def fit(self, train: Interactions) -> Any: ...

    def score(self, users: np.ndarray) -> Any:
        """An array or tensor of shape (len(users), number of items). -inf means never recommend."""
