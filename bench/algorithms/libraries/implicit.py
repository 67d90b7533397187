"""Any model of implicit, on 0/1 data. It takes users x items, as we do."""

import inspect
import warnings
from typing import Any

import numpy as np
from implicit.nearest_neighbours import ItemItemRecommender
from implicit.recommender_base import RecommenderBase
from threadpoolctl import threadpool_limits

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.libraries._wrapping import Wrapper, parameters_of, wrapped
from bench.data.interactions import Interactions
from bench.errors import InputError


class _Implicit(Wrapper):
    def fit(self, train: Interactions) -> None:
        self.rated = binary(train, np.float64 if isinstance(self.model, ItemItemRecommender) else np.float32)
        quiet = {"show_progress": False} if "show_progress" in inspect.signature(self.model.fit).parameters else {}
        with threadpool_limits(1, "blas"), warnings.catch_warnings():  # its threads and those of BLAS hinder each other
            warnings.filterwarnings("ignore", "Method expects CSR")  # about a matrix of its own making
            self.model.fit(self.rated.copy(), **quiet)

    def _recommended(self, users: np.ndarray, rows: Any) -> np.ndarray:
        """Through `recommend`, which a subclass may have changed. An item that it does not return is never listed."""
        items, values = self.model.recommend(users, rows, N=rows.shape[1], filter_already_liked_items=False)
        scores, (places, slots) = np.full(rows.shape, -np.inf), np.nonzero(items >= 0)
        scores[places, items[places, slots]] = values[places, slots]
        return scores

    def score(self, users: np.ndarray) -> np.ndarray:
        home = getattr(type(self.model).recommend, "__module__", "")
        if home == "implicit.cpu.matrix_factorization_base":
            return self.model.user_factors[users] @ self.model.item_factors.T
        return self._recommended(users, self.rated[users])


class _Neighbours(_Implicit):
    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.rated[users] @ self.model.similarity).toarray()

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return (binary(histories) @ self.model.similarity).toarray()


def adapt(target: Any) -> Any:
    """implicit's factorisations are functions that pick a class."""
    if hasattr(target, "score"):  # a subclass that has our own interface
        return target
    is_class = isinstance(target, type)
    if target.__module__.startswith(("implicit.ann", "implicit.approximate", "implicit.gpu")):
        raise InputError(f"{target.__name__} of implicit needs an index library or a GPU build. Use its CPU model.")
    if not (issubclass(target, RecommenderBase) if is_class else "factors" in parameters_of(target)):
        raise InputError(f"{target.__name__} is no model of implicit.")
    is_plain = is_class and getattr(target, "recommend", None) is ItemItemRecommender.recommend
    # Its SGD models repeat themselves only on one thread.
    fixed = {"use_gpu": False} | ({"num_threads": 1} if "learning_rate" in parameters_of(target) else {})
    return wrapped(
        _Neighbours if is_plain else _Implicit,
        target,
        fixed,
        deterministic=is_plain and target.__module__.startswith("implicit."),
        thread_independent=True,
        single_threaded="num_threads" in fixed,
    )
