"""Any algorithm of Surprise. It predicts one pair at a time, so ranking all items is slow."""

from collections import defaultdict
from typing import Any

import numpy as np
import surprise
from surprise.prediction_algorithms.knns import SymmetricAlgo

from bench.algorithms.kernels.matrices import appearance_numbers
from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.algorithms.libraries._wrapping import Wrapper, is_from, needs_no_adapter, overrides, parameters_of, wrapped
from bench.data.interactions import Interactions
from bench.support.errors import InputError

_BYTES_PER_PAIR = 16  # the neighbourhood models and SlopeOne hold at least a sum and a count for every pair


def _trainset(train: Interactions) -> surprise.Trainset:
    """Its raw ids are the data's. Its inner ids count in order of appearance, as Surprise's reader has them."""
    inner_users, inner_items = appearance_numbers(train.users), appearance_numbers(train.items)
    by_user, by_item = defaultdict(list), defaultdict(list)
    columns = (inner_users[train.users].tolist(), inner_items[train.items].tolist(), train.ratings.tolist())
    for user, item, rating in zip(*columns, strict=True):
        by_user[user].append((item, rating))
        by_item[item].append((user, rating))
    return surprise.Trainset(
        ur=by_user,
        ir=by_item,
        n_users=train.shape[0],
        n_items=train.shape[1],
        n_ratings=len(train),
        rating_scale=(float(train.ratings.min()), float(train.ratings.max())),
        raw2inner_id_users=dict(zip(train.user_ids, inner_users.tolist(), strict=True)),
        raw2inner_id_items=dict(zip(train.item_ids, inner_items.tolist(), strict=True)),
    )


class _Surprise(Wrapper):
    def fit(self, train: Interactions) -> None:
        self._require_memory(train)
        # The index -1 stands for a user or item without a training row, and so takes an id that Surprise lacks.
        self.user_ids, self.item_ids = [*train.user_ids, None], [*train.item_ids, None]
        self.trainset = _trainset(train)
        self.model.fit(self.trainset)

    def _require_memory(self, train: Interactions) -> None:
        if isinstance(self.model, SymmetricAlgo | surprise.SlopeOne):
            pairs_users = isinstance(self.model, SymmetricAlgo) and self.model.sim_options["user_based"]
            side = train.shape[0] if pairs_users else train.shape[1]
            require_memory(type(self).__name__, train.shape, _BYTES_PER_PAIR * side**2, NO_SQUARE_MATRIX)

    def _estimates(self, pairs: list[tuple[Any, Any]], **options: bool) -> list[float]:
        if overrides("surprise", type(self.model), "test"):  # Surprise's own evaluation goes through it
            stand_in = self.trainset.global_mean  # for the true rating, which a model never sees
            predictions = self.model.test([(user, item, stand_in) for user, item in pairs])
        else:
            predictions = [self.model.predict(user, item, **options) for user, item in pairs]
        return [prediction.est for prediction in predictions]

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        indices = zip(users.tolist(), items.tolist(), strict=True)
        return np.array(self._estimates([(self.user_ids[user], self.item_ids[item]) for user, item in indices]))

    def score(self, users: np.ndarray) -> np.ndarray:
        low, high = self.trainset.rating_scale
        options = {} if low < high else {"clip": False}  # clipping to one value would leave nothing to rank
        items = self.item_ids[:-1]
        return np.array([self._estimates([(self.user_ids[user], item) for item in items], **options) for user in users])


def adapt(target: Any) -> Any:
    """A class with `fit`, `score` and `predict` that runs this subclass of Surprise's `AlgoBase`."""
    if needs_no_adapter("surprise", target):
        return target
    is_algorithm = isinstance(target, type) and issubclass(target, surprise.AlgoBase)
    if not is_algorithm or not (
        hasattr(target, "estimate") or overrides("surprise", target, "predict") or overrides("surprise", target, "test")
    ):
        raise InputError(f"{target.__name__} is no algorithm of Surprise: it lacks an estimate method.")
    is_stock = is_from("surprise", target)
    draws_while_predicting = issubclass(target, surprise.NormalPredictor)
    attributes = {
        "deterministic": is_stock and not draws_while_predicting and "random_state" not in parameters_of(target),
        "thread_independent": is_stock and not draws_while_predicting,
        "single_threaded": is_stock,
        "slow_to_rank": True,
        "predicts_unknown": True,
    }
    return wrapped(_Surprise, target, {"verbose": False}, attributes)
