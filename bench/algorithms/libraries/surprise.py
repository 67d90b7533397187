"""Any algorithm of Surprise. It predicts one pair at a time, so ranking all items is slow."""

from collections import defaultdict
from typing import Any

import numpy as np
import surprise

from bench.algorithms.kernels.matrices import appearance_numbers
from bench.algorithms.libraries._wrapping import Wrapper, parameters_of, wrapped
from bench.data.interactions import Interactions
from bench.errors import InputError


class _Surprise(Wrapper):
    """Its raw ids are the data's. Its inner ids count in order of appearance, as its own reader has them."""

    thread_independent = single_threaded = slow_to_rank = predicts_unknown = True

    def fit(self, train: Interactions) -> None:

        users, items = appearance_numbers(train.users), appearance_numbers(train.items)
        by_user, by_item = defaultdict(list), defaultdict(list)
        columns = (users[train.users].tolist(), items[train.items].tolist(), train.ratings.tolist())
        for user, item, rating in zip(*columns, strict=True):
            by_user[user].append((item, rating))
            by_item[item].append((user, rating))
        scale, self.items = (float(train.ratings.min()), float(train.ratings.max())), train.shape[1]
        self.user_ids, self.item_ids = [*train.user_ids, None], [*train.item_ids, None]
        inner = (
            dict(zip(ids, own.tolist(), strict=True)) for ids, own in ((train.user_ids, users), (train.item_ids, items))
        )
        self.model.fit(surprise.Trainset(by_user, by_item, *train.shape, len(train), scale, *inner))

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        pairs = zip(users.tolist(), items.tolist(), strict=True)
        clip = self.model.trainset.rating_scale[0] < self.model.trainset.rating_scale[1]  # or nothing is left to rank
        return np.array(
            [self.model.predict(self.user_ids[user], self.item_ids[item], clip=clip).est for user, item in pairs]
        )

    def score(self, users: np.ndarray) -> np.ndarray:
        return np.stack([self.predict(np.full(self.items, user), np.arange(self.items)) for user in users])


def adapt(target: Any) -> Any:
    if hasattr(target, "score"):  # a subclass that has our own interface
        return target
    if not (isinstance(target, type) and issubclass(target, surprise.AlgoBase) and hasattr(target, "estimate")):
        raise InputError(f"{target.__name__} is no algorithm of Surprise: it lacks an estimate method.")
    draws = "random_state" in parameters_of(target) or issubclass(target, surprise.NormalPredictor)
    is_stock = target.__module__.startswith("surprise.")
    # NormalPredictor draws while it predicts, so it must be asked from one thread.
    claims = {"thread_independent": False} if issubclass(target, surprise.NormalPredictor) else {}
    return wrapped(_Surprise, target, {"verbose": False}, deterministic=is_stock and not draws, **claims)
