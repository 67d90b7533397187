"""The score that a model's `validate` callback returns: nDCG@10 on the validation part, among all items."""

import numpy as np

from bench.fitting.fitted_model import FittedModel

_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def validation_score(trained: FittedModel) -> float:
    split = trained.split.on_validation
    lists, users = (
        trained.rank(split, len(_DISCOUNTS), everyone=False, held_out=False).lists,
        split.test.user_counts > 0,
    )
    assert lists is not None
    keys = np.flatnonzero(users)[:, None] * split.test.shape[1] + lists[users]
    hits = np.isin(keys, split.test.pair_keys()) & (lists[users] >= 0)
    ideal = np.cumsum(_DISCOUNTS)[np.minimum(split.test.user_counts[users], len(_DISCOUNTS)) - 1]
    return float((hits @ _DISCOUNTS[: hits.shape[1]] / ideal).mean())
