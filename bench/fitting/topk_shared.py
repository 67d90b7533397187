"""Lists and ranks from one row of scores that holds for every user, under the rules of `topk`.

The items are sorted once. For each user only the seen items, and the order within a group of equal scores, are left.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from bench.fitting.ranked import HeldOutRows, Ranked, Targets
from bench.fitting.scores import nan_error
from bench.fitting.ties import TieOrder, tie_key
from bench.fitting.topk_kernels import insert


class SortedRow(NamedTuple):
    """The items from the highest score down, and by id within a group of equal scores.

    Attributes:
        scores, place_of, group_of: for each item, its score, its place in `items`, and its group.
        group_starts: group g is `items[group_starts[g]:group_starts[g + 1]]`.
    """

    items: np.ndarray
    scores: np.ndarray
    place_of: np.ndarray
    group_of: np.ndarray
    group_starts: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> "SortedRow":
        if np.isnan(scores).any():
            raise nan_error()
        _, group_of, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
        items = np.argsort(group_of, kind="stable")
        return cls(items, scores.astype(np.float64), np.argsort(items), group_of, np.append(0, sizes.cumsum()))


def rank_shared(row: SortedRow, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, ties: TieOrder) -> None:
    """Fill in `ranked` for these users."""
    in_order = TieOrder(ties.users, ties.items[row.items]) if len(ties.items) else ties
    seen_places = sparse.csr_matrix((seen.data.copy(), row.place_of[seen.indices], seen.indptr), seen.shape)
    seen_places.sort_indices()
    _rank(row, users, (seen_places.indptr, seen_places.indices), in_order, ranked.held_out, ranked.targets)


@njit(cache=True, nogil=True)
def _fill_list(
    row: SortedRow, is_seen: np.ndarray, ties: TieOrder, user: int, items: np.ndarray, scores: np.ndarray
) -> None:
    """Here and below, `is_seen` and `ties` go by an item's place in the sorted row."""
    depth = len(items)
    keys = np.zeros(depth, np.uint64)
    filled = 0
    for place, item in enumerate(row.items):
        value = row.scores[item]
        is_full = filled >= depth
        if value == -np.inf or (is_full and (value < scores[depth - 1] or not len(ties.items))):
            break
        key = tie_key(ties, user, place)
        if not is_seen[place] and not (is_full and key > keys[depth - 1]):
            insert(scores, keys, items, min(filled, depth - 1), value, key, item)
            filled += 1


@njit(cache=True, nogil=True)
def _fill_held_out(
    row: SortedRow,
    is_seen: np.ndarray,
    seen_places: np.ndarray,
    ties: TieOrder,
    user: int,
    held_out: HeldOutRows,
    targets: Targets,
) -> None:
    for held_row in held_out.order[held_out.starts[user] : held_out.starts[user + 1]]:
        item = held_out.items[held_row]
        place, group = row.place_of[item], row.group_of[item]
        if is_seen[place]:
            continue
        first, end = row.group_starts[group], row.group_starts[group + 1]
        above = first - np.searchsorted(seen_places, first)
        level = end - np.searchsorted(seen_places, end) - above
        targets.held_scores[held_row] = row.scores[item]
        targets.held_ranks[held_row] = above + (level + 1) / 2
        if row.scores[item] == -np.inf:
            continue
        key, ahead = tie_key(ties, user, place), 0
        for rival in range(np.uint64(first), np.uint64(end)):
            ahead += (tie_key(ties, user, rival) < key) & ~is_seen[rival]
        targets.held_places[held_row] = 1 + above + ahead
        if len(targets.held_places_by_id):
            targets.held_places_by_id[held_row] = 1 + place - np.searchsorted(seen_places, place)


@njit(cache=True, nogil=True)
def _rank(
    row: SortedRow,
    users: np.ndarray,
    seen_by_user: tuple[np.ndarray, np.ndarray],
    ties: TieOrder,
    held_out: HeldOutRows,
    targets: Targets,
) -> None:
    seen_starts, all_seen_places = seen_by_user
    by_id = TieOrder(ties.users[:0], ties.items[:0])
    is_seen = np.zeros(len(row.items), np.bool_)
    for user in users:
        seen_places = all_seen_places[seen_starts[user] : seen_starts[user + 1]]
        for place in seen_places:
            is_seen[place] = True
        _fill_list(row, is_seen, ties, user, targets.lists[user], targets.scores[user])
        if len(targets.lists_by_id):
            _fill_list(row, is_seen, by_id, user, targets.lists_by_id[user], targets.scores[user])
        _fill_held_out(row, is_seen, seen_places, ties, user, held_out, targets)
        for place in seen_places:
            is_seen[place] = False
