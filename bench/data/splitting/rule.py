"""The rules that cut rows in two. Each gives an order of the rows and, in that order, which are held out.

The paper's rule depends on the order of the file. The others sort by user and item first, so that
only the seed decides.
"""

import numpy as np

from bench.data import spark_random
from bench.data.grouping import places_in_groups, sort_within_groups
from bench.data.interactions import Interactions
from bench.data.specs import FoldSplit, LeaveLastOutSplit, RuleSplit, TimeSplit
from bench.data.tabular.times import parse_date
from bench.errors import InputError

Cut = tuple[np.ndarray, np.ndarray]


def cut(data: Interactions, spec: RuleSplit) -> Cut:
    if isinstance(spec, TimeSplit | LeaveLastOutSplit) and not data.has_timestamps:
        raise InputError(
            f"split={spec.name} needs real timestamps, and this data has none or they are all equal. "
            "Name the column with dataset.timestamp=COLUMN, or choose split=per_user."
        )
    if spec.name == "per_item":
        draws = np.random.RandomState(spec.seed).random_sample(len(data))
        return _tails(*sort_within_groups(data.items, data.shape[1], draws), spec.test_share)
    by_pair = np.argsort(data.pair_keys())
    if spec.name == "coin_flip":
        return by_pair, spark_random.doubles(spec.seed, len(data)) >= 1 - spec.test_share
    shuffled = np.random.RandomState(spec.seed).permutation(by_pair)
    order, held = _cut_shuffled(data, shuffled, spec)
    is_held = np.zeros(len(data), dtype=bool)
    is_held[shuffled[order[held]]] = True
    return by_pair, is_held[by_pair]


def _cut_shuffled(data: Interactions, shuffled: np.ndarray, spec: RuleSplit) -> Cut:
    places, whole = np.arange(len(data)), np.array([0, len(data)])
    if isinstance(spec, FoldSplit):
        if spec.fold >= spec.folds:
            raise InputError(f"split.fold={spec.fold} is out of range: folds run from 0 to {spec.folds - 1}.")
        return places, places % spec.folds == spec.fold
    if isinstance(spec, TimeSplit):
        times = data.timestamps[shuffled]
        if spec.date is not None:
            return places, times >= parse_date(spec.date, "split.date")
        return _tails(np.argsort(times, kind="stable"), whole, spec.test_share)
    if isinstance(spec, LeaveLastOutSplit):
        order, starts = sort_within_groups(data.users[shuffled], data.shape[0], data.timestamps[shuffled])
        kept = np.maximum(np.diff(starts) - spec.last, 1)
        return order, places_in_groups(starts) >= np.repeat(kept, np.diff(starts))
    if spec.name == "per_user":
        return _tails(*sort_within_groups(data.users[shuffled], data.shape[0], places), spec.test_share)
    return _tails(places, whole, spec.test_share)


def _tails(order: np.ndarray, starts: np.ndarray, share: float) -> Cut:
    """Hold out the last `share` of each group. Halves round to even, as the paper's did."""
    sizes = np.diff(starts)
    kept = np.rint((1 - share) * sizes).astype(np.int64)
    runs = np.column_stack([kept, sizes - kept]).ravel()
    return order, np.repeat(np.tile([False, True], len(sizes)), runs)
