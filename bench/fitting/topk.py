"""From scores to lists, alike for every algorithm: seen items are skipped, and ties go by one rule."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse
from threadpoolctl import threadpool_limits

from bench.data.grouping import group_rows
from bench.data.streams import scrambled
from bench.fitting.ranked import Ranked, as_array, nan_error
from bench.fitting.ties import TieOrder
from bench.metrics.outputs import NO_ITEM

SCORES_AT_ONCE = 1 << 20
_MIN_BATCH = 64
_CHUNK = 32
_BY_ID = TieOrder(np.empty(0, np.uint64), np.empty(0, np.uint64))  # to the kernels, no hashes mean ascending id


def rank_items(
    score: Callable[[np.ndarray], Any],
    seen: sparse.csr_matrix,
    depth: int,
    users: np.ndarray,
    held_out: tuple[np.ndarray, np.ndarray] | None = None,
    threads: int = 1,
    negatives: sparse.csr_matrix | None = None,
    ties: TieOrder | None = None,
    method: str = "score",
    by_id_too: bool = False,
) -> Ranked:
    """Score `users` in batches. With several threads, `score` is called from all of them at once.

    Equal scores go by `ties`, or without it by ascending id. `by_id_too` gives both orders.
    """
    user_hashes, item_hashes = _BY_ID if ties is None else ties
    user_count, item_count = seen.shape
    held_users, held_items = held_out or (np.empty(0, np.int32), np.empty(0, np.int32))
    order, starts = group_rows(held_users, user_count)
    ranked = Ranked(
        np.full((user_count, min(depth, item_count)), NO_ITEM, dtype=np.int32),
        np.full((user_count, min(depth, item_count)), np.nan),
        np.full((3, len(held_users)), np.nan),
        held_items,
        order,
        starts,
        None if negatives is None else np.full(negatives.nnz, np.nan),
    )
    if by_id_too:
        copies = {"lists": ranked.lists.copy(), "scores": ranked.scores.copy(), "held": ranked.held.copy()}
        ranked = replace(ranked, by_id=replace(ranked, by_id=None, **copies))
    places_by_id = ranked.by_id.held[2] if ranked.by_id else np.empty(len(held_users))

    def rank_batch(batch: np.ndarray) -> None:
        scores = score(batch.copy())
        if hasattr(scores, "detach") and scores.device.type != "cpu" and negatives is None:
            from bench.fitting.topk_torch import rank_on_device

            rank_on_device(scores, batch, seen, ranked, ties)
            if ranked.by_id:
                rank_on_device(scores, batch, seen, ranked.by_id, None)
            return
        scores = as_array(scores, method, (len(batch), item_count))
        if not _select(scores, batch, seen.indptr, seen.indices, user_hashes, item_hashes, ranked.lists, ranked.scores):
            raise nan_error()
        if ranked.by_id:
            _relist_by_id(scores, batch, seen, ranked, ranked.by_id)
        if len(held_users):
            held = (ranked.held_items, ranked.held_order, ranked.held_starts)
            _place(scores, batch, seen.indptr, seen.indices, user_hashes, item_hashes, *held, ranked.held, places_by_id)
        if negatives is not None:
            _gather(scores, batch, negatives.indptr, negatives.indices, ranked.negative_scores)

    size = max(_MIN_BATCH, SCORES_AT_ONCE // item_count)
    batches = [users[first : first + size] for first in range(0, len(users), size)]
    if threads == 1:
        for batch in batches:
            rank_batch(batch)
    else:
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
            list(pool.map(rank_batch, batches))
    return ranked


def _relist_by_id(
    scores: np.ndarray, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, by_id: Ranked
) -> None:
    """Only the lists with a tie, inside them or at their end, are made again."""
    by_id.lists[users], listed = ranked.lists[users], ranked.scores[users]
    ends_in_a_tie = np.count_nonzero(scores == listed[:, -1:].astype(scores.dtype), axis=1) > 1
    has_tie = ends_in_a_tie | (listed[:, 1:] == listed[:, :-1]).any(axis=1)
    if has_tie.any():
        _select(scores[has_tie], users[has_tie], seen.indptr, seen.indices, *_BY_ID, by_id.lists, by_id.scores)


@njit(cache=True, nogil=True)
def _select(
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
    depth, item_count = lists.shape[1], scores.shape[1]
    best, best_items = np.empty(depth, dtype=scores.dtype), np.empty(depth, dtype=np.int32)
    best_keys = np.zeros(depth, dtype=np.uint64)
    seen_by = np.full(item_count, -1, dtype=np.int32)
    is_seeded = len(item_hashes) > 0
    for row, user in enumerate(users):
        user_hash = user_hashes[user] if is_seeded else np.uint64(0)
        for place in range(indptr[user], indptr[user + 1]):
            seen_by[seen[place]] = row
        best.fill(-np.inf)
        bar, filled = best[0], 0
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
                slot = min(filled, depth - 1)
                while slot > 0 and (best[slot - 1] < value or (best[slot - 1] == value and best_keys[slot - 1] > key)):
                    best[slot], best_keys[slot] = best[slot - 1], best_keys[slot - 1]
                    best_items[slot] = best_items[slot - 1]
                    slot -= 1
                best[slot], best_keys[slot], best_items[slot] = value, key, item
                bar, filled = best[depth - 1], filled + 1
        for slot in range(min(filled, depth)):
            lists[user, slot], list_scores[user, slot] = best_items[slot], best[slot]
    return True


@njit(cache=True, nogil=True, inline="always")
def _count_above(values: np.ndarray, bar: float) -> tuple[int, int]:
    above = level = np.int32(0)
    for place in range(len(values)):
        above = np.int32(above + np.int32(values[place] > bar))
        level = np.int32(level + np.int32(values[place] == bar))
    return int(above), int(level)


@njit(cache=True, nogil=True, inline="always")
def _count_level_ahead(values: np.ndarray, keys: np.ndarray, item: int) -> int:
    """How many items have this one's score and a lower key."""
    value, key, ahead = values[item], keys[item], 0
    for place in range(len(values)):
        ahead += (values[place] == value) & (keys[place] < key)
    return ahead


@njit(cache=True, nogil=True)
def _place(
    scores: np.ndarray,
    users: np.ndarray,
    indptr: np.ndarray,
    seen: np.ndarray,
    user_hashes: np.ndarray,
    item_hashes: np.ndarray,
    items: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    held: np.ndarray,
    places_by_id: np.ndarray,
) -> None:
    """Fill in each held-out row's score, its mean rank among equal scores, and its place in the list."""
    keys, keys_user = np.empty(len(item_hashes), dtype=np.uint64), -1
    for row, user in enumerate(users):
        candidates = scores[row].copy()
        for place in range(indptr[user], indptr[user + 1]):
            candidates[seen[place]] = np.nan  # compares as neither above nor level
        for held_row in order[starts[user] : starts[user + 1]]:
            item = items[held_row]
            value = candidates[item]
            if np.isnan(value):  # a seen item that comes again is no candidate
                continue
            above_before, level_before = _count_above(candidates[:item], value)
            above_after, level_after = _count_above(candidates[item + 1 :], value)
            above = above_before + above_after
            held[0, held_row] = value
            held[1, held_row] = 1 + above + (level_before + level_after) / 2
            if value == -np.inf:
                continue
            level_ahead = level_before
            places_by_id[held_row] = 1 + above + level_before
            if len(keys) and level_before + level_after:
                if keys_user != user:  # only users with a tie pay for their keys
                    user_hash, keys_user = user_hashes[user], user
                    for other in range(len(keys)):
                        keys[other] = scrambled(user_hash + item_hashes[other])
                level_ahead = _count_level_ahead(candidates, keys, item)
            held[2, held_row] = 1 + above + level_ahead


@njit(cache=True, nogil=True)
def _gather(scores: np.ndarray, users: np.ndarray, indptr: np.ndarray, items: np.ndarray, found: np.ndarray) -> None:
    for row, user in enumerate(users):
        for place in range(indptr[user], indptr[user + 1]):
            found[place] = scores[row, items[place]]
