"""What is done to ratings once they are read: repeated pairs are merged, and rows are filtered."""

from dataclasses import dataclass, replace

import numpy as np

from bench.data.interactions import Interactions
from bench.support.errors import InputError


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


@dataclass(frozen=True)
class Filters:
    """A data set's rule for repeats and its filters. `title` names it in errors."""

    title: str
    duplicates: str
    min_rating: float | None
    item_core: int | None
    core: int | None

    @property
    def counts_rows(self) -> bool:
        """Whether a row passes or not by how many other rows there are."""
        return self.item_core is not None or self.core is not None

    @property
    def without_cores(self) -> "Filters":
        return replace(self, item_core=None, core=None)

    def merged(self, data: Interactions) -> Interactions:
        return merge_repeats(data, self.duplicates)

    def applied(self, data: Interactions) -> Interactions:
        """The rows, merged and then filtered."""
        merged = self.merged(data)
        return merged.where(self.passing(merged))

    def among_survivors(self, data: Interactions, filtered: Interactions) -> Interactions:
        """The rows of `data` whose user and item the cores have left in `filtered`."""
        keep = np.ones(len(data), dtype=bool)
        if self.counts_rows:
            keep &= filtered.item_counts[data.items] > 0
        if self.core is not None:
            keep &= filtered.user_counts[data.users] > 0
        return data.where(keep)

    def passing(self, data: Interactions) -> np.ndarray:
        """A mask of the rows that pass the rating threshold, the items' threshold, and then the iterative k-core."""
        keep = np.ones(len(data), dtype=bool)
        if self.min_rating is not None:
            if not data.has_ratings:
                raise InputError(f"dataset.min_rating needs ratings, and {self.title} has none.")
            keep = data.ratings >= self.min_rating
            if not keep.any():
                raise InputError(
                    f"dataset.min_rating={self.min_rating:g} leaves nothing: the highest is {data.ratings.max():g}."
                )
        if self.item_core is not None:
            keep &= (np.bincount(data.items[keep], minlength=data.shape[1]) >= self.item_core)[data.items]
            if not keep.any():
                raise InputError(
                    f"dataset.item_core={self.item_core} leaves nothing of {self.title}. Try a smaller one."
                )
        while self.core is not None:
            active_users = np.bincount(data.users[keep], minlength=data.shape[0]) >= self.core
            active_items = np.bincount(data.items[keep], minlength=data.shape[1]) >= self.core
            core = keep & active_users[data.users] & active_items[data.items]
            if not core.any():
                raise InputError(f"dataset.core={self.core} leaves nothing of {self.title}. Try a smaller core.")
            if np.array_equal(core, keep):
                break
            keep = core
        return keep
