"""What is done to ratings between reading and splitting."""

from dataclasses import replace

import numpy as np

from bench.data.interactions import Interactions
from bench.errors import InputError


def merge_repeats(data: Interactions, rule: str) -> Interactions:
    """One row for each (user, item): the latest, and among equally late ones the last in the file."""
    if rule == "keep":
        return data
    keys = data.pair_keys()
    keys.sort()
    repeated = keys[1:] == keys[:-1]
    if not repeated.any():
        return data
    if rule == "refuse":
        user, item = divmod(int(keys[np.argmax(repeated)]), data.shape[1])
        raise InputError(
            f"{repeated.sum():,} rows repeat a pair, such as user {data.user_ids[user]!r} with item "
            f"{data.item_ids[item]!r}. Set dataset.duplicates to latest, mean, sum or keep."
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


def passing_rows(
    data: Interactions, title: str, min_rating: float | None, least: int | None, least_of_items: int | None
) -> np.ndarray:
    """A mask of the rows that pass the rating threshold, the items' threshold, and then the iterative k-core."""
    keep = np.ones(len(data), dtype=bool)
    if min_rating is not None:
        if not data.has_ratings:
            raise InputError(f"dataset.min_rating needs ratings, and {title} has none.")
        keep = data.ratings >= min_rating
        if not keep.any():
            raise InputError(
                f"dataset.min_rating={min_rating:g} leaves nothing: the highest is {data.ratings.max():g}."
            )
    if least_of_items is not None:
        keep &= (np.bincount(data.items[keep], minlength=data.shape[1]) >= least_of_items)[data.items]
        if not keep.any():
            raise InputError(f"dataset.item_core={least_of_items} leaves nothing of {title}. Try a smaller one.")
    while least is not None:
        active_users = np.bincount(data.users[keep], minlength=data.shape[0]) >= least
        active_items = np.bincount(data.items[keep], minlength=data.shape[1]) >= least
        core = keep & active_users[data.users] & active_items[data.items]
        if not core.any():
            raise InputError(f"dataset.core={least} leaves nothing of {title}. Try a smaller core.")
        if np.array_equal(core, keep):
            break
        keep = core
    return keep
