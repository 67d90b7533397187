"""What is done to ratings once they are read: repeated pairs are merged, and rows are filtered."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from bench.data.grouping import sort_within_groups
from bench.data.interactions import Interactions
from bench.support.errors import InputError

Duplicates = Literal["latest", "mean", "sum", "refuse", "keep"]


def merge_repeats(data: Interactions, rule: Duplicates) -> Interactions:
    """One row for each (user, item): the latest, and among equally late ones the last in the file.

    Under `mean` and `sum`, that row gets the mean or the sum of the pair's ratings. A pair's relevant events and its
    other events are merged apart, so that a split can hold out a purchase and leave the views before it.
    """
    if rule == "keep" or not data.has_repeats():
        return data
    keys = data.repeat_keys()
    by_time, _ = sort_within_groups(data.users, data.shape[0], data.timestamps)
    order = by_time[sort_within_groups(data.users[by_time], data.shape[0], keys[by_time])[0]]
    repeated = np.diff(keys[order]) == 0
    if rule == "refuse":
        row = order[np.argmax(repeated)]
        raise InputError(
            f"{repeated.sum():,} rows repeat a pair, such as user {data.user_ids[data.users[row]]!r} with item "
            f"{data.item_ids[data.items[row]]!r}. Set dataset.duplicates to latest, mean, sum or keep."
        )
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
    """A data set's rule for repeats, and its filters.

    Attributes:
        title: names the data set in errors.
        duplicates: what becomes of several rows of one user and item.
        min_rating: rows with a lower rating are removed.
        item_core: items with fewer rows are removed, once.
        core: users and items with fewer rows are removed, until none is left to remove.
    """

    title: str
    duplicates: Duplicates
    min_rating: float | None
    item_core: int | None
    core: int | None

    @property
    def counts_rows(self) -> bool:
        """Whether a row passes or not by how many other rows there are."""
        return self.item_core is not None or self.core is not None

    @property
    def removes_rows(self) -> bool:
        return self.counts_rows or self.min_rating is not None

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
        keep = self._rated_well(data)
        counted = self._counted_by_cores(data, keep)
        if self.item_core is not None:
            keep &= _has_rows(data.items, keep & counted, data.shape[1], self.item_core)
            if not keep.any():
                raise InputError(
                    f"dataset.item_core={self.item_core} leaves nothing of {self.title}. Try a smaller one."
                )
        if self.core is not None:
            keep = self._k_core(data, keep, counted, self.core)
        return keep

    def _rated_well(self, data: Interactions) -> np.ndarray:
        if self.min_rating is None:
            return np.ones(len(data), dtype=bool)
        if not data.has_ratings:
            raise InputError(f"dataset.min_rating needs ratings, and {self.title} has none.")
        keep = data.ratings >= self.min_rating
        if not keep.any():
            raise InputError(
                f"dataset.min_rating={self.min_rating:g} leaves nothing: the highest is {data.ratings.max():g}."
            )
        return keep

    def _counted_by_cores(self, data: Interactions, keep: np.ndarray) -> np.ndarray:
        """A pair's relevant and other events are two rows here, but one for the model, and so count once."""
        counted = keep.copy()
        if self.counts_rows and data.is_relevant is not None and self.duplicates != "keep":
            counted[keep] = ~pd.Index(data.pair_keys()[keep]).duplicated()
        return counted

    def _k_core(self, data: Interactions, keep: np.ndarray, counted: np.ndarray, k: int) -> np.ndarray:
        user_count, item_count = data.shape
        while True:
            rows = keep & counted
            core = keep & _has_rows(data.users, rows, user_count, k) & _has_rows(data.items, rows, item_count, k)
            if not core.any():
                raise InputError(f"dataset.core={k} leaves nothing of {self.title}. Try a smaller core.")
            if np.array_equal(core, keep):
                return core
            keep = core


def _has_rows(indices: np.ndarray, keep: np.ndarray, id_count: int, fewest: int) -> np.ndarray:
    """For each row, whether its user or item has at least `fewest` of the kept rows."""
    return (np.bincount(indices[keep], minlength=id_count) >= fewest)[indices]
