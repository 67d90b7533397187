"""The reward that an item would get in an impression, as predicted by models that never saw that impression."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.online.offpolicy.impressions import Impressions
from bench.online.offpolicy.policies import Policy
from bench.support.errors import InputError

_FOLDS = 3
_MOST_LEVELS = 255  # scikit-learn's limit for a category. A larger one counts by its mean reward
_MOST_TRAINING_ROWS = 500_000
_MOST_PREDICTIONS = 3_000_000  # for one policy, beyond which its items are sampled
_REWARDS_IN_A_LEAF = 5

# From some impressions and an item for each, the predicted rewards.
Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Fold(NamedTuple):
    rows: np.ndarray
    predict: Predict


class RewardModel:
    """Gradient-boosted trees on the item, the position and the log's features, cross-fitted over users.

    Attributes:
        logged: for each impression, the predicted reward of the item that it showed.
    """

    def __init__(self, log: Impressions, seed: int) -> None:
        self._log, self._seed = log, seed
        self._context = pd.DataFrame(dict(enumerate([log.position_codes, *log.features.values()])))
        units = np.arange(len(log)) if log.users is None else log.users.codes
        if units.max() + 1 < _FOLDS:
            raise InputError(f"dm and dr need {_FOLDS} users or more. Give 'estimators=[ips,snips]'.")
        fold_of = np.random.default_rng(seed).permutation(units.max() + 1)[units] % _FOLDS
        self._folds = [
            _Fold(np.flatnonzero(fold_of == fold), self._fitted(np.flatnonzero(fold_of != fold)))
            for fold in range(_FOLDS)
        ]
        self.logged = np.empty(len(log))
        for rows, predict in self._folds:
            self.logged[rows] = predict(rows, log.items.codes[rows])

    @property
    def explained(self) -> float:
        """The share of the rewards' variance that it explains."""
        variance = self._log.rewards.var()
        return float(1 - np.mean((self._log.rewards - self.logged) ** 2) / variance) if variance else 0.0

    def _inputs(self, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.column_stack([items, self._context.iloc[rows].to_numpy(np.float64)])

    def _fitted(self, rows: np.ndarray) -> Predict:
        from sklearn.ensemble import HistGradientBoostingRegressor  # scikit-learn takes a second to import
        from sklearn.preprocessing import TargetEncoder

        log = self._log
        rows = np.random.default_rng(self._seed).permutation(rows)[:_MOST_TRAINING_ROWS]
        inputs, rewards = self._inputs(rows, log.items.codes[rows]), log.rewards[rows]
        columns = [log.items.codes, log.position_codes, *log.features.values()]
        levels = np.array([column.max() + 1 if column.dtype.kind in "iu" else 0 for column in columns])
        is_large, encoder = levels > _MOST_LEVELS, TargetEncoder(target_type="continuous")
        if is_large.any():
            inputs[:, is_large] = encoder.fit(inputs[:, is_large], rewards).transform(inputs[:, is_large])
        # With rare clicks, a small leaf would learn single ones.
        leaf = max(20, _REWARDS_IN_A_LEAF * len(rows) // max(1, int(np.count_nonzero(rewards))))
        trees = HistGradientBoostingRegressor(
            max_leaf_nodes=15,
            min_samples_leaf=leaf,
            categorical_features=(levels > 0) & ~is_large,
            early_stopping=False,
            random_state=self._seed,
        ).fit(inputs, rewards)

        def predict(rows: np.ndarray, items: np.ndarray) -> np.ndarray:
            inputs = self._inputs(rows, items)
            if is_large.any():
                inputs[:, is_large] = encoder.transform(inputs[:, is_large])
            return np.asarray(trees.predict(inputs).clip(*log.reward_range))

        return predict

    def under(self, policy: Policy) -> np.ndarray:
        """For each impression, the predicted reward of what the policy would show in it."""
        expected = np.empty(len(self._log))
        situations = self._context.assign(of_policy=policy.context_of)
        for rows, predict in self._folds:
            # Impressions that look alike to both the model and the policy are predicted once.
            kinds = situations.iloc[rows].groupby(list(situations), sort=False, dropna=False).ngroup().to_numpy()
            examples = rows[np.unique(kinds, return_index=True)[1]]
            if np.diff(policy.probabilities.indptr)[policy.context_of[examples]].sum() > _MOST_PREDICTIONS / _FOLDS:
                expected[rows] = predict(rows, self._drawn_items(policy, rows))
                continue
            choices = policy.probabilities[policy.context_of[examples]].tocoo()
            predicted = predict(examples[choices.row], choices.col)
            expected[rows] = np.bincount(choices.row, choices.data * predicted, len(examples))[kinds]
        return expected

    def _drawn_items(self, policy: Policy, rows: np.ndarray) -> np.ndarray:
        """One item of the policy's for each impression. The mean stays unbiased, and the interval counts the noise."""
        matrix, contexts = policy.probabilities, policy.context_of[rows]
        totals = np.append(0, matrix.data.cumsum())
        first, end = matrix.indptr[contexts], matrix.indptr[contexts + 1]
        points = np.random.default_rng([self._seed, rows[0]]).uniform(totals[first], totals[end])
        return np.asarray(matrix.indices[(np.searchsorted(totals, points, "right") - 1).clip(first, end - 1)])
