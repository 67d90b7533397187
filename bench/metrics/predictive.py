"""How far predicted ratings lie from the true ones."""

from dataclasses import replace

import numpy as np

from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, function_of, mean_over, ratio_of_sums


def errors(evidence: Evidence) -> np.ndarray:
    """For each test row, its rating less the prediction. NaN where there is no prediction."""
    return evidence.test.ratings - present(evidence.outputs.predictions)


def _row_mean(evidence: Evidence, values: np.ndarray) -> Measured:
    """The mean over test rows, leaving out NaN."""
    rows = evidence.counted & ~np.isnan(values)
    counts = evidence.per_user(rows)
    left_out = int(evidence.counted.sum() - rows.sum())
    return ratio_of_sums(counts > 0, evidence.per_user(rows, values[rows]), counts, left_out)


def _variance(evidence: Evidence, values: np.ndarray) -> Measured:
    return _row_mean(evidence, (values - _row_mean(evidence, values).value) ** 2)


def _share_explained(evidence: Evidence, unexplained: Measured) -> Measured:
    ratings = np.where(np.isnan(errors(evidence)), np.nan, evidence.test.ratings)
    total = _variance(evidence, ratings)
    if not total.value > 1e-20:  # NaN too
        return Measured(np.nan, undefined=int(evidence.counted.sum()))
    share = unexplained.value / total.value
    return function_of(1 - share, (unexplained, -1 / total.value), (total, share / total.value))


def mse(evidence: Evidence) -> Measured:
    return _row_mean(evidence, errors(evidence) ** 2)


def root_of(squared: Measured) -> Measured:
    root = np.sqrt(squared.value)
    slope = 0.5 / root if root else 0
    return function_of(root, (squared, slope))


def rmse(evidence: Evidence) -> Measured:
    return root_of(mse(evidence))


def mae(evidence: Evidence) -> Measured:
    return _row_mean(evidence, np.abs(errors(evidence)))


def mape(evidence: Evidence) -> Measured:
    return _row_mean(evidence, 100 * np.abs(divide(errors(evidence), evidence.test.ratings)))


def r2(evidence: Evidence) -> Measured:
    return _share_explained(evidence, mse(evidence))


def explained_variance(evidence: Evidence) -> Measured:
    return _share_explained(evidence, _variance(evidence, errors(evidence)))


def _group_mean(evidence: Evidence, groups: np.ndarray, size: int, power: int) -> Measured:
    """The mean over `size` groups of test rows of each group's MAE (`power` 1) or RMSE (2)."""
    losses = np.abs(errors(evidence)) ** power
    rows = evidence.counted & ~np.isnan(losses)
    counts = np.bincount(groups[rows], minlength=size)
    values = divide(np.bincount(groups[rows], losses[rows], size), counts) ** (1 / power)
    return replace(mean_over(counts > 0, values), undefined=int(evidence.counted.sum() - rows.sum()))


def user_rmse(evidence: Evidence) -> Measured:
    return _group_mean(evidence, evidence.test.users, evidence.user_count, power=2)


def user_mae(evidence: Evidence) -> Measured:
    return _group_mean(evidence, evidence.test.users, evidence.user_count, power=1)


def item_rmse(evidence: Evidence) -> Measured:
    return replace(_group_mean(evidence, evidence.test.items, evidence.item_count, power=2), per_user=None)


def item_mae(evidence: Evidence) -> Measured:
    return replace(_group_mean(evidence, evidence.test.items, evidence.item_count, power=1), per_user=None)
