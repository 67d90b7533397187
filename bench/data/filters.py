"""What is done to ratings between reading and splitting."""

from dataclasses import replace

import numpy as np

from bench.data.interactions import Interactions
from bench.data.specs import RatingsSpec
from bench.errors import InputError


def merge_repeats(data: Interactions, rule: str) -> Interactions:
    """One row for each (user, item): the latest, and among equally late ones the last in the file."""
    keys = data.pair_keys()
    keys.sort()
    repeated = keys[1:] == keys[:-1]
    if not repeated.any():
        return data
    if rule == "refuse":
        user, item = divmod(int(keys[np.argmax(repeated)]), data.shape[1])
        raise InputError(
            f"{repeated.sum():,} rows repeat a pair, such as user {data.user_ids[user]!r} with item "
            f"{data.item_ids[item]!r}. Set dataset.duplicates to latest, mean or sum."
        )
    order = np.lexsort((data.timestamps, data.pair_keys()))
    ends = np.flatnonzero(np.append(~repeated, True))
    if rule != "latest":
        starts = np.append(0, ends[:-1] + 1)
        totals = np.add.reduceat(data.ratings[order], starts)
        ratings = data.ratings.copy()
        ratings[order[ends]] = totals if rule == "sum" else totals / (ends - starts + 1)
        data = replace(data, ratings=ratings)
    return data.take(np.sort(order[ends]))


def passing_rows(data: Interactions, spec: RatingsSpec) -> np.ndarray:
    """A mask of the rows that pass the rating threshold and then the iterative k-core."""
    keep = np.ones(len(data), dtype=bool)
    if spec.min_rating is not None:
        if not data.has_ratings:
            raise InputError(f"dataset.min_rating needs ratings, and {spec.title} has none.")
        keep = data.ratings >= spec.min_rating
        if not keep.any():
            raise InputError(
                f"dataset.min_rating={spec.min_rating:g} leaves nothing: the highest is {data.ratings.max():g}."
            )
    while spec.core is not None:
        active_users = np.bincount(data.users[keep], minlength=data.shape[0]) >= spec.core
        active_items = np.bincount(data.items[keep], minlength=data.shape[1]) >= spec.core
        core = keep & active_users[data.users] & active_items[data.items]
        if not core.any():
            raise InputError(f"dataset.core={spec.core} leaves nothing of {spec.title}. Try a smaller core.")
        if np.array_equal(core, keep):
            break
        keep = core
    return keep
