"""From scores to lists, alike for every algorithm: seen items are skipped, and ties go by one rule."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from bench.fitting.ranked import HeldOutRows, Ranked
from bench.fitting.scores import as_array, is_tensor, nan_error
from bench.fitting.ties import TieOrder
from bench.fitting.topk_kernels import fill_held_out, fill_lists, gather_scores

SCORES_AT_ONCE = 1 << 20
_MIN_BATCH = 64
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
    """Score `users` in batches, and list the best `depth` items of each.

    Args:
        score: gives a batch of users' scores for all items. Several threads call it at once.
        seen: users x items, the pairs that are never recommended.
        held_out: the users and the items of the rows whose ranks are wanted.
        negatives: users x items, the sampled candidates whose scores are wanted.
        ties: orders equal scores. Without it they go by ascending id.
        method: what errors call `score`.
        by_id_too: give the order by ascending id as well.
    """
    user_count, item_count = seen.shape
    held_users, held_items = held_out or (np.empty(0, np.int32), np.empty(0, np.int32))
    ranked = Ranked.blank(
        (user_count, min(depth, item_count)),
        HeldOutRows.of(held_users, held_items, user_count),
        None if negatives is None else negatives.nnz,
        by_id_too,
    )

    def rank_batch(batch: np.ndarray) -> None:
        scores = score(batch.copy())
        if is_tensor(scores) and scores.device.type != "cpu" and negatives is None:
            from bench.fitting.topk_torch import rank_on_device

            rank_on_device(scores, batch, seen, ranked, ties)
            if ranked.by_id:
                rank_on_device(scores, batch, seen, ranked.by_id, None)
            return
        scores = as_array(scores, method, (len(batch), item_count))
        _rank_on_cpu(scores, batch, seen, ranked, ties or _BY_ID)
        if negatives is not None:
            gather_scores(scores, batch, negatives.indptr, negatives.indices, ranked.negative_scores)

    size = max(_MIN_BATCH, SCORES_AT_ONCE // item_count)
    batches = [users[first : first + size] for first in range(0, len(users), size)]
    if threads == 1:
        for batch in batches:
            rank_batch(batch)
    else:
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
            list(pool.map(rank_batch, batches))  # reading the results raises a batch's error
    return ranked


def _rank_on_cpu(
    scores: np.ndarray, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, ties: TieOrder
) -> None:
    if not fill_lists(scores, users, seen.indptr, seen.indices, ties.users, ties.items, ranked.lists, ranked.scores):
        raise nan_error()
    if ranked.by_id:
        _relist_by_id(scores, users, seen, ranked, ranked.by_id)
    held_out = ranked.held_out
    if len(held_out.items):
        fill_held_out(
            scores,
            users,
            seen.indptr,
            seen.indices,
            ties.users,
            ties.items,
            held_out.items,
            held_out.order,
            held_out.starts,
            ranked.held_scores,
            ranked.held_ranks,
            ranked.held_places,
            ranked.by_id.held_places if ranked.by_id else np.empty(0),
        )


def _relist_by_id(
    scores: np.ndarray, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, by_id: Ranked
) -> None:
    """Only the lists with a tie, inside them or at their end, are made again."""
    by_id.lists[users] = ranked.lists[users]
    listed = ranked.scores[users]
    ends_in_a_tie = np.count_nonzero(scores == listed[:, -1:].astype(scores.dtype), axis=1) > 1
    has_tie = ends_in_a_tie | (listed[:, 1:] == listed[:, :-1]).any(axis=1)
    if has_tie.any():
        fill_lists(scores[has_tie], users[has_tie], seen.indptr, seen.indices, *_BY_ID, by_id.lists, by_id.scores)
