"""Lists and ranks from sparse scores, under the rules of `topk`. An item without an entry scores 0.

The work goes by a user's entries. Only the place of a held-out item among all those that score 0 needs every item.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from bench.data.streams import scrambled
from bench.fitting.ranked import HeldOutRows, Ranked, Targets
from bench.fitting.ties import TieOrder, tie_key
from bench.fitting.topk_kernels import count_above, insert

_HIGHEST_KEY = np.uint64(2**64 - 1)


class _Candidates(NamedTuple):
    """One user's unseen items with a score other than 0, and those scores."""

    items: np.ndarray
    values: np.ndarray


def rank_sparse(
    scores: sparse.csr_matrix, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, ties: TieOrder
) -> np.ndarray:
    """Fill in `ranked`, and return a mask of the users who are left to be ranked densely.

    Those have a NaN, an item with two entries, or too few scores above 0 to fill a list.
    """
    by_row = scores.indptr, scores.indices.astype(np.uint32), scores.data.astype(np.float64, copy=False)
    return _rank(by_row, scores.shape[1], users, (seen.indptr, seen.indices), ties, ranked.held_out, ranked.targets)


@njit(cache=True, nogil=True, inline="always")
def _set(array: np.ndarray, places: np.ndarray, value: float | np.uint64) -> None:
    """`array[places] = value`, which numba takes seconds to compile."""
    for place in places:
        array[place] = value


@njit(cache=True, nogil=True)
def _fill_list(candidates: _Candidates, ties: TieOrder, user: int, items: np.ndarray, scores: np.ndarray) -> None:
    depth = len(items)
    keys = np.zeros(depth, np.uint64)
    scores.fill(0)
    filled = 0
    for place in range(len(candidates.values)):
        value = candidates.values[place]
        if value < scores[depth - 1] or value <= 0:
            continue
        key = tie_key(ties, user, candidates.items[place])
        if value > scores[depth - 1] or key < keys[depth - 1]:
            insert(scores, keys, items, min(filled, depth - 1), value, key, candidates.items[place])
            filled += 1


@njit(cache=True, nogil=True)
def _has_tie(candidates: _Candidates, listed: np.ndarray) -> bool:
    """Inside a list, or at its end."""
    for slot in range(1, len(listed)):
        if listed[slot] == listed[slot - 1]:
            return True
    return count_above(candidates.values, listed[-1])[1] > 1


@njit(cache=True, nogil=True)
def _count_lower(keys: np.ndarray, key: int) -> int:
    lower = 0
    for place in range(len(keys)):
        lower += keys[place] < key
    return lower


@njit(cache=True, nogil=True)
def _keys_of_zeros(candidates: _Candidates, seen: np.ndarray, ties: TieOrder, user: int, keys: np.ndarray) -> None:
    """Fill in the tie key of each item that scores 0. The others get the highest, so that they come before none."""
    user_hash, item_hashes = ties.users[user], ties.items
    for item in range(len(keys)):
        keys[item] = scrambled(user_hash + item_hashes[item])
    _set(keys, candidates.items, _HIGHEST_KEY)
    _set(keys, seen, _HIGHEST_KEY)


@njit(cache=True, nogil=True)
def _fill_held_out(
    candidates: _Candidates,
    row: np.ndarray,
    seen: np.ndarray,
    ties: TieOrder,
    user: int,
    held_out: HeldOutRows,
    targets: Targets,
    keys: np.ndarray,
) -> None:
    """`row` holds the user's score of every item, with NaN for the seen ones. `keys` is room for a key for each."""
    zeros = len(row) - len(seen) - len(candidates.items)
    has_keys = False
    for held_row in held_out.order[held_out.starts[user] : held_out.starts[user + 1]]:
        item = held_out.items[held_row]
        value = row[item]
        if np.isnan(value):
            continue
        above, level = count_above(candidates.values, value)
        ahead = ahead_by_id = 0
        if value == 0:
            level = zeros
            ahead = ahead_by_id = item - _count_lower(candidates.items, item) - _count_lower(seen, item)
            if len(ties.items):
                if not has_keys:
                    _keys_of_zeros(candidates, seen, ties, user, keys)
                    has_keys = True
                ahead = _count_lower(keys, keys[item])
        elif level > 1:
            for place, rival in enumerate(candidates.items):
                if candidates.values[place] == value:
                    ahead += tie_key(ties, user, rival) < tie_key(ties, user, item)
                    ahead_by_id += rival < item
        if value < 0:
            above += zeros
        targets.held_scores[held_row] = value
        targets.held_ranks[held_row] = above + (level + 1) / 2
        if value > -np.inf:
            targets.held_places[held_row] = 1 + above + ahead
            if len(targets.held_places_by_id):
                targets.held_places_by_id[held_row] = 1 + above + ahead_by_id


@njit(cache=True, nogil=True)
def _rank(
    scores: tuple[np.ndarray, np.ndarray, np.ndarray],
    item_count: int,
    users: np.ndarray,
    seen_by_user: tuple[np.ndarray, np.ndarray],
    ties: TieOrder,
    held_out: HeldOutRows,
    targets: Targets,
) -> np.ndarray:
    starts, entry_items, entry_values = scores
    seen_starts, seen_items = seen_by_user
    by_id = TieOrder(ties.users[:0], ties.items[:0])
    row, keys = np.zeros(item_count, entry_values.dtype), np.empty(item_count, np.uint64)
    items, values = np.empty(item_count + 1, np.uint32), np.empty(item_count + 1, entry_values.dtype)
    is_left = np.zeros(len(users), np.bool_)
    for number, user in enumerate(users):
        seen = seen_items[seen_starts[user] : seen_starts[user + 1]]
        _set(row, seen, np.nan)
        count = positives = 0
        for entry in range(np.uint64(starts[number]), np.uint64(starts[number + 1])):
            item, value = entry_items[entry], entry_values[entry]
            if np.isnan(value) or abs(row[item]) > 0:
                is_left[number] = True
                break
            if row[item] == 0 and value != 0:
                row[item] = values[count] = value
                items[count] = item
                count += 1
                positives += value > 0
        candidates = _Candidates(items[:count], values[:count])
        is_left[number] |= positives < targets.lists.shape[1]
        if not is_left[number]:
            _fill_list(candidates, ties, user, targets.lists[user], targets.scores[user])
            if len(targets.lists_by_id) and _has_tie(candidates, targets.scores[user]):
                _fill_list(candidates, by_id, user, targets.lists_by_id[user], targets.scores[user])
            elif len(targets.lists_by_id):
                for slot, item_of_slot in enumerate(targets.lists[user]):
                    targets.lists_by_id[user, slot] = item_of_slot
            _fill_held_out(candidates, row, seen, ties, user, held_out, targets, keys)
        _set(row, seen, 0.0)
        _set(row, candidates.items, 0.0)
    return is_left
