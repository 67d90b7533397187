"""The compiled loops of `topk`. Each takes a batch's `scores`, with a row for each of `users`.

`indptr` and `seen` are the CSR arrays of the pairs that are never recommended. `user_hashes` and `item_hashes` are
those of a `TieOrder`, or empty for ties by ascending id.
"""

import numpy as np
from numba import njit

from bench.data.streams import scrambled

_CHUNK = 32


@njit(cache=True, nogil=True, inline="always")
def insert(
    best: np.ndarray, best_keys: np.ndarray, best_items: np.ndarray, slot: int, value: float, key: np.uint64, item: int
) -> None:
    """Put an item in its place in an ordered list, at `slot` or before it. What was at `slot` drops out."""
    while slot > 0 and (best[slot - 1] < value or (best[slot - 1] == value and best_keys[slot - 1] > key)):
        best[slot] = best[slot - 1]
        best_keys[slot] = best_keys[slot - 1]
        best_items[slot] = best_items[slot - 1]
        slot -= 1
    best[slot] = value
    best_keys[slot] = key
    best_items[slot] = item


@njit(cache=True, nogil=True)
def fill_lists(
    scores: np.ndarray,
    users: np.ndarray,
    indptr: np.ndarray,
    seen: np.ndarray,
    user_hashes: np.ndarray,
    item_hashes: np.ndarray,
    lists: np.ndarray,
    list_scores: np.ndarray,
) -> bool:
    """Fill the users' lists, or return False at a NaN."""
    depth = lists.shape[1]
    item_count = scores.shape[1]
    # The list so far, in order: its scores, its items and their keys among ties.
    best = np.empty(depth, dtype=scores.dtype)
    best_items = np.empty(depth, dtype=np.int32)
    best_keys = np.zeros(depth, dtype=np.uint64)
    seen_by = np.full(item_count, -1, dtype=np.int32)
    is_seeded = len(item_hashes) > 0
    for row, user in enumerate(users):
        user_hash = user_hashes[user] if is_seeded else np.uint64(0)
        for place in range(indptr[user], indptr[user + 1]):
            seen_by[seen[place]] = row
        best.fill(-np.inf)
        bar = best[0]  # the list's last score, which an item must reach
        filled = 0
        for first in range(0, item_count, _CHUNK):
            # Most chunks hold nothing that reaches the list's last score, which vector instructions find quickly.
            if first + _CHUNK <= item_count:
                below = True
                for offset in range(_CHUNK):
                    below &= scores[row, np.uint64(first) + np.uint64(offset)] < bar
                if below:
                    continue
            for item in range(first, min(first + _CHUNK, item_count)):
                value = scores[row, np.uint64(item)]
                if value < bar or value == -np.inf:
                    continue
                if np.isnan(value):
                    return False
                key = scrambled(user_hash + item_hashes[np.uint64(item)]) if is_seeded else np.uint64(item)
                if (value == bar and key > best_keys[depth - 1]) or seen_by[item] == row:
                    continue
                insert(best, best_keys, best_items, min(filled, depth - 1), value, key, item)
                bar = best[depth - 1]
                filled += 1
        for slot in range(min(filled, depth)):
            lists[user, slot] = best_items[slot]
            list_scores[user, slot] = best[slot]
    return True


@njit(cache=True, nogil=True, inline="always")
def count_above(values: np.ndarray, bar: float) -> tuple[int, int]:
    """How many values lie above the bar, and how many are level with it."""
    above = level = np.int32(0)
    for place in range(len(values)):
        above = np.int32(above + np.int32(values[place] > bar))
        level = np.int32(level + np.int32(values[place] == bar))
    return int(above), int(level)


@njit(cache=True, nogil=True, inline="always")
def _count_level_ahead(values: np.ndarray, keys: np.ndarray, item: int) -> int:
    """How many items have this one's score and a lower key."""
    value, key = values[item], keys[item]
    ahead = 0
    for place in range(len(values)):
        ahead += (values[place] == value) & (keys[place] < key)
    return ahead


@njit(cache=True, nogil=True)
def fill_held_out(
    scores: np.ndarray,
    users: np.ndarray,
    indptr: np.ndarray,
    seen: np.ndarray,
    user_hashes: np.ndarray,
    item_hashes: np.ndarray,
    items: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    held_scores: np.ndarray,
    held_ranks: np.ndarray,
    held_places: np.ndarray,
    places_by_id: np.ndarray,
) -> None:
    """Fill in each held-out row's score, its mean rank among equal scores, and its place in the list.

    `items`, `order` and `starts` are those of `HeldOutRows`. `places_by_id` is empty if they are not wanted.
    """
    keys = np.empty(len(item_hashes), dtype=np.uint64)
    keys_user = -1  # whose keys those are
    for row, user in enumerate(users):
        candidates = scores[row].copy()
        for place in range(indptr[user], indptr[user + 1]):
            candidates[seen[place]] = np.nan  # compares as neither above nor level
        for held_row in order[starts[user] : starts[user + 1]]:
            item = items[held_row]
            value = candidates[item]
            if np.isnan(value):  # a seen item that comes again is no candidate
                continue
            above_before, level_before = count_above(candidates[:item], value)
            above_after, level_after = count_above(candidates[item + 1 :], value)
            above = above_before + above_after
            held_scores[held_row] = value
            held_ranks[held_row] = 1 + above + (level_before + level_after) / 2
            if value == -np.inf:
                continue
            level_ahead = level_before
            if len(places_by_id):
                places_by_id[held_row] = 1 + above + level_before
            if len(keys) and level_before + level_after:
                if keys_user != user:  # only users with a tie pay for their keys
                    keys_user = user
                    user_hash = user_hashes[user]
                    for other in range(len(keys)):
                        keys[other] = scrambled(user_hash + item_hashes[other])
                level_ahead = _count_level_ahead(candidates, keys, item)
            held_places[held_row] = 1 + above + level_ahead


@njit(cache=True, nogil=True)
def gather_scores(
    scores: np.ndarray, users: np.ndarray, indptr: np.ndarray, items: np.ndarray, gathered: np.ndarray
) -> None:
    """Fill in the score of each entry of the CSR arrays `indptr` and `items`."""
    for row, user in enumerate(users):
        for place in range(indptr[user], indptr[user + 1]):
            gathered[place] = scores[row, items[place]]
