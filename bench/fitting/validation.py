"""The score that a model's `validate` callback returns: nDCG@10 on the validation part, among all items."""

import numpy as np

from bench.fitting.fitted_model import FittedModel

_K = 10
_DISCOUNTS = 1 / np.log2(np.arange(2, _K + 2))


def validation_score(fitted: FittedModel) -> float:
    """It does not call `bench.metrics`, so that an edit of a metric leaves every fit's key as it is."""
    split = fitted.split.on_validation
    validation = split.test
    outputs = fitted.rank(split, _K, everyone=False, held_out=False)
    assert outputs.lists is not None
    users = np.flatnonzero(validation.user_counts)
    lists = outputs.lists[users]
    listed_pairs = users[:, None] * validation.shape[1] + lists
    hits = np.isin(listed_pairs, validation.pair_keys()) & (lists >= 0)
    gains = hits @ _DISCOUNTS[: hits.shape[1]]
    ideal_gains = np.cumsum(_DISCOUNTS)[np.minimum(validation.user_counts[users], _K) - 1]
    return float((gains / ideal_gains).mean())
