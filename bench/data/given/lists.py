"""Each user's items in the order of their ranks or scores."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bench.data.given.rows import FileRows
from bench.data.grouping import group_rows, places_in_groups, sort_within_groups
from bench.support.errors import InputError
from bench.support.messages import warn

Ordering = Literal["rank_then_id", "score_then_row", "score_then_text_descending"]

# From the users and items of some rows, a key for each. Among equal scores, the lower key comes first.
TieKeys = Callable[[np.ndarray, np.ndarray], np.ndarray]


class OrderedLists(NamedTuple):
    """A file's lists, best item first.

    Attributes:
        lists: A row of items for each user, padded with -1.
        places: For each row of the file, its place in its list, from 1. NaN if the row was left out.
        repeats: How many rows repeated an item within a list.
        tied: For each user, whether a tie decided anything within the list's depth.
    """

    lists: np.ndarray
    places: np.ndarray
    repeats: int
    tied: np.ndarray


def as_lists(given: FileRows, ordering: Ordering, depth: int, tie_keys: TieKeys | None = None) -> OrderedLists:
    """Each user's first `depth` items. A repeated item keeps its first place, and the items after it move up.

    `tie_keys` overrules what `ordering` says about ties.
    """
    user_count = len(given.user_ids)
    keys = _sort_keys(given, ordering)
    order, starts = _in_list_order(given, keys, ordering, tie_keys)
    is_first = given.first_rows(order, starts)
    repeats = int((~is_first).sum())
    if repeats:
        warn(f"{given.table.origin}: {repeats:,} rows repeat an item within a list. Each is credited once.")
        order = order[is_first]
        _, starts = group_rows(given.users[order], user_count)

    slots = places_in_groups(starts)
    lists = np.full((user_count, min(depth, int(slots.max(initial=0)) + 1)), -1, dtype=np.int32)
    is_shown = slots < depth
    shown = order[is_shown]
    lists[given.users[shown], slots[is_shown]] = given.items[shown]

    places = np.full(len(given.users), np.nan)
    places[order] = slots + 1

    ordered_keys = keys[order]
    like_previous = np.flatnonzero(ordered_keys[1:] == ordered_keys[:-1]) + 1
    within_depth = like_previous[(slots[like_previous] > 0) & (slots[like_previous] <= depth)]
    tied = np.zeros(user_count, dtype=bool)
    tied[given.users[order[within_depth]]] = True
    return OrderedLists(lists, places, repeats, tied)


def _sort_keys(given: FileRows, ordering: Ordering) -> np.ndarray:
    """A key for each row. The lowest comes first."""
    table = given.table
    if "rank" not in table and "score" not in table:
        raise InputError(
            f"{table.origin} needs a 'rank' or a 'score' column, to order each list. "
            "If its rows are in order, add row_order=true."
        )
    if "rank" in table and (ordering == "rank_then_id" or "score" not in table):
        return _ranks(given)
    return -table.numbers("score", infinite=True)


def _ranks(given: FileRows) -> np.ndarray:
    """Whole numbers, or the mean places that pandas gives to ties. Other fractions are scores, best last."""
    ranks = given.table.numbers("rank")
    is_fraction = ranks != np.rint(ranks)
    if is_fraction.any() and not np.array_equal(ranks, pd.Series(ranks).groupby(given.users).rank()):
        remedy = "If the column holds scores, call it score, or give rank_column=none score_column=COLUMN"
        given.table.refuse("rank", is_fraction, f"is a fraction, and so no rank. {remedy}")
    return ranks


def _in_list_order(
    given: FileRows, keys: np.ndarray, ordering: Ordering, tie_keys: TieKeys | None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order, and where each user's start. A row whose score is minus infinity is left out."""
    users = given.users
    user_count = len(given.user_ids)
    order, starts = sort_within_groups(users, user_count, keys)
    ordered_keys = keys[order]
    tied = (ordered_keys[1:] == ordered_keys[:-1]) & (np.diff(users[order]) == 0)
    if (ordering != "score_then_row" or tie_keys) and tied.any():
        if tie_keys:
            tie_breaks = tie_keys(users, given.items)
        elif ordering == "score_then_text_descending":
            tie_breaks = -np.argsort(np.argsort(given.item_ids))[given.items]
        else:
            tie_breaks = given.items
        order = np.lexsort((tie_breaks, keys, users))
    is_excluded = keys[order] == np.inf
    if is_excluded.any():
        order = order[~is_excluded]
        _, starts = group_rows(users[order], user_count)
    return order, starts
