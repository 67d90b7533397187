"""Any model of Cornac that needs only interactions."""

import inspect
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import numpy as np
from cornac import models
from cornac.data import Dataset
from cornac.exception import ScoreException

from bench.algorithms.kernels.matrices import appearance_numbers
from bench.algorithms.libraries._wrapping import Wrapper, parameters_of, wrapped
from bench.data.interactions import Interactions
from bench.errors import InputError

# Cornac's models do not declare what they need, so these come from running each.
_NEEDS = {
    "the items' texts": ("CDL", "CDR", "CTR", "CVAE", "ConvMF", "HFT"),
    "the items' images": ("AMR", "CausalRec", "VBPR", "VMF"),
    "the items' texts and images": ("DMRL",),
    "a graph of items": ("C2PF", "MCF", "PCRL"),
    "a graph of users": ("CVAECF", "SBPR", "SoRec"),
    "reviews": ("HRDR", "HypAR", "NARRE"),
    "sentiments from reviews": ("Companion", "ComparERObj", "ComparERSub", "EFM", "LRPPM", "MTER", "TriRank"),
    "a second matrix of views": ("VEBPR",),
    "a NumPy older than 1.24": ("COE",),
    "a repair in Cornac, where its libFM crashes the process": ("FM",),
    "the package dgl": ("GCMC", "LightGCN", "NGCF"),
    "the package tensorflow": ("WMF",),
    "the package sansa": ("SANSA",),
}
_KINDS = {
    "NextItemRecommender": "sessions in Cornac's own format; sasrec and markov are built in",
    "NextBasketRecommender": "baskets",
    "BaseANN": "another fitted model, as it is only an index",
}
# Their scores are on the scale of the ratings.
_PREDICTING = {"BaselineOnly", "GlobalAvg", "ItemKNN", "MF", "NMF", "PMF", "UserKNN"}


class _Cornac(Wrapper):
    """Its indices count in order of appearance, as its own reader has them."""

    def fit(self, train: Interactions) -> None:
        self.users, self.items = appearance_numbers(train.users), appearance_numbers(train.items)
        train = train.first_of_each_pair()
        maps = [
            dict(sorted(zip(ids, numbers.tolist(), strict=True), key=lambda entry: entry[1]))
            for ids, numbers in ((train.user_ids, self.users), (train.item_ids, self.items))
        ]
        rows = (self.users[train.users], self.items[train.items], train.ratings.copy())
        self.model.fit(Dataset(*train.shape, *maps, rows, train.timestamps.astype(np.int64), seed=self.seed))

    def _scores_of(self, user: int) -> np.ndarray:
        try:
            return np.ravel(self.model.score(user))[self.items]
        except ScoreException:
            return np.full(len(self.items), self.model.default_score())

    def score(self, users: np.ndarray) -> np.ndarray:
        return np.stack([self._scores_of(user) for user in self.users[users].tolist()])


class _PredictingCornac(_Cornac):
    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        pairs = zip(self.users[users].tolist(), self.items[items].tolist(), strict=True)
        return np.array([np.ravel(self.model.rate(user, item))[0] for user, item in pairs])


def _lacks(stock: list[str]) -> str | None:
    needs = [need for need, names in _NEEDS.items() if set(names) & set(stock)]
    needs = [need for need in needs if not (need.startswith("the package") and find_spec(need.split()[-1]))]
    return next(iter([*needs, *(_KINDS[name] for name in stock if name in _KINDS)]), None)


def _uses_torch(target: type) -> bool:
    folder = Path(inspect.getfile(target)).parent
    return any(re.search(rb"(import|from) torch", path.read_bytes()) for path in folder.glob("*.py"))


def adapt(target: Any) -> Any:
    if not (isinstance(target, type) and issubclass(target, models.Recommender)) or target is models.Recommender:
        raise InputError(f"{target.__name__} is no model of Cornac.")
    if not target.__module__.startswith("cornac.") and "val_set" not in parameters_of(cast(Any, target).fit):
        return target  # a subclass that has our own interface
    stock = [own.__name__ for own in target.__mro__ if own.__module__.startswith("cornac.")]
    if need := _lacks(stock):
        raise InputError(f"{target.__name__} of Cornac cannot run here: it needs {need}.")
    is_plain = target.__module__.startswith("cornac.") and not _uses_torch(target)
    predicts = _PREDICTING & set(stock) or stock == ["Recommender"]
    return wrapped(
        _PredictingCornac if predicts else _Cornac,
        target,
        {"verbose": False, "use_gpu": False} | ({"backend": "pytorch"} if "NCFBase" in stock else {}),
        deterministic=is_plain and "seed" not in parameters_of(target),
        thread_independent=is_plain,  # given a seed, Cornac trains on one thread
        single_threaded=is_plain,
    )
