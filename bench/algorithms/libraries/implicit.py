"""Any model of implicit, on 0/1 data. It takes users x items, as we do."""

import inspect
import warnings
from typing import Any

import numpy as np
from implicit.cpu.matrix_factorization_base import MatrixFactorizationBase
from implicit.nearest_neighbours import ItemItemRecommender
from implicit.recommender_base import RecommenderBase
from threadpoolctl import threadpool_limits

from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.libraries._wrapping import (
    Wrapper,
    is_from,
    needs_no_adapter,
    overrides,
    parameters_of,
    scores_by_place,
    wrapped,
)
from bench.data.interactions import Interactions
from bench.support.errors import InputError


class _Implicit(Wrapper):
    """Scores through `recommend`, which a subclass may have changed. An item that it omits is never listed."""

    def fit(self, train: Interactions) -> None:
        self.rated = weighted(train, np.float64 if isinstance(self.model, ItemItemRecommender) else np.float32)
        quiet = {"show_progress": False} if "show_progress" in inspect.signature(self.model.fit).parameters else {}
        with threadpool_limits(1, "blas"), warnings.catch_warnings():  # its threads and those of BLAS hinder each other
            warnings.filterwarnings("ignore", "Method expects CSR")  # about a matrix of its own making
            self.model.fit(self.rated.copy(), **quiet)

    def score(self, users: np.ndarray) -> np.ndarray:
        item_count = self.rated.shape[1]
        lists, values = self.model.recommend(users, self.rated[users], N=item_count, filter_already_liked_items=False)
        scores = np.full((len(users), item_count), -np.inf)
        for row, (items, item_values) in enumerate(zip(np.asarray(lists), np.asarray(values), strict=True)):
            is_listed = items >= 0  # short lists are padded with -1
            items, item_values = items[is_listed], item_values[is_listed]
            if (item_values[1:] > item_values[:-1]).any():  # it reordered its list, and the list is what counts
                scores[row] = scores_by_place(items, item_count)
            else:
                scores[row, items] = item_values
        return scores


class _Factorisation(_Implicit):
    """The scores behind implicit's `recommend`, without its sorting."""

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.model.user_factors[users] @ self.model.item_factors.T


class _Neighbours(_Implicit):
    """The scores behind implicit's `recommend`, which any history can have."""

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.rated[users] @ self.model.similarity).toarray()

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return weighted(histories) @ self.model.similarity


def _adapter_for(target: Any) -> type[_Implicit]:
    if not isinstance(target, type):
        return _Factorisation
    if any(overrides("implicit", target, method) for method in ("recommend", "_user_factor")):
        return _Implicit
    if issubclass(target, ItemItemRecommender):
        return _Neighbours
    return _Factorisation if issubclass(target, MatrixFactorizationBase) else _Implicit


def adapt(target: Any) -> Any:
    """A class with `fit` and `score` that runs this model: a class, or a function of implicit that picks one."""
    if needs_no_adapter("implicit", target):
        return target
    if target.__module__.startswith(("implicit.ann", "implicit.approximate", "implicit.gpu")):
        raise InputError(f"{target.__name__} of implicit needs an index library or a GPU build. Use its CPU model.")
    parameters = parameters_of(target)
    if not (issubclass(target, RecommenderBase) if isinstance(target, type) else "factors" in parameters):
        raise InputError(f"{target.__name__} is no model of implicit.")
    adapter, is_stock = _adapter_for(target), is_from("implicit", target)
    uses_sgd = "learning_rate" in parameters
    defaults: dict[str, Any] = {"use_gpu": False}
    if uses_sgd:
        defaults["num_threads"] = 1  # on more, it does not repeat itself
    attributes = {
        "deterministic": is_stock and adapter is _Neighbours,
        "thread_independent": is_stock,
        "single_threaded": is_stock and uses_sgd,
    }
    return wrapped(adapter, target, defaults, attributes)
