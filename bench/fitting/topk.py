"""From scores to lists, alike for every algorithm: seen items are skipped, and ties go by one rule."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from bench.fitting.ranked import HeldOutRows, Ranked
from bench.fitting.scores import as_array, as_sparse, is_one_row, is_tensor, nan_error
from bench.fitting.ties import TieOrder
from bench.fitting.topk_kernels import fill_held_out, fill_lists, gather_scores
from bench.fitting.topk_shared import SortedRow, rank_shared
from bench.fitting.topk_sparse import rank_sparse
from bench.support.errors import RunError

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
        score: gives a batch of users' scores for all items: dense, sparse, or one row for all. Several threads call it
            at once.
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

    ties = ties or _BY_ID

    def rank_batch(batch: np.ndarray, scores: Any) -> None:
        shape = len(batch), item_count
        if is_tensor(scores) and scores.device.type != "cpu" and negatives is None:
            _rank_on_gpu(scores, batch, seen, ranked, ties)
        elif sparse.issparse(scores) and scores.ndim == 2:
            _rank_sparse(as_sparse(scores, method, shape), batch, seen, negatives, ranked, ties)
        else:
            scores = as_array(scores, method, shape)
            _rank_on_cpu(scores, batch, seen, ranked, ties)
            if negatives is not None:
                gather_scores(scores, batch, negatives.indptr, negatives.indices, ranked.negative_scores)

    if not len(users):
        return ranked
    size = max(_MIN_BATCH, SCORES_AT_ONCE // item_count)
    with threadpool_limits(1, "blas") if threads > 1 else nullcontext():
        first_scores = score(users[:size].copy())
        if len(users) > 1 and is_one_row(first_scores, item_count):
            row = _shared_row(first_scores, score(users[-1:].copy()), method, item_count)
            _on_threads(
                lambda batch: rank_shared(row, batch, seen, ranked, ties), np.array_split(users, threads), threads
            )
            if negatives is not None and ranked.negative_scores is not None:
                is_ranked = np.repeat(np.isin(np.arange(user_count), users), np.diff(negatives.indptr))
                ranked.negative_scores[is_ranked] = row.scores[negatives.indices[is_ranked]]
        else:
            rank_batch(users[:size], first_scores)
            batches = [users[first : first + size] for first in range(size, len(users), size)]
            _on_threads(lambda batch: rank_batch(batch, score(batch.copy())), batches, threads)
    return ranked


def _on_threads(work: Callable[[np.ndarray], None], batches: list[np.ndarray], threads: int) -> None:
    if threads == 1:
        for batch in batches:
            work(batch)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, batches))  # reading the results raises a batch's error


def _shared_row(of_first_users: Any, of_last_user: Any, method: str, item_count: int) -> SortedRow:
    """A model that scores only one user of its batch by mistake also returns one row, so two are compared."""
    first, last = (as_array(scores, method, (1, item_count))[0] for scores in (of_first_users, of_last_user))
    row = SortedRow.of(first)
    if not np.array_equal(first, last):
        raise RunError(
            f"{method} returned one row for several users, but another for other users. Return one for each."
        )
    return row


def _rank_on_gpu(scores: Any, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, ties: TieOrder) -> None:
    from bench.fitting.topk_torch import rank_on_device

    rank_on_device(scores, users, seen, ranked, None if ties is _BY_ID else ties)
    if ranked.by_id:
        rank_on_device(scores, users, seen, ranked.by_id, None)


def _rank_sparse(
    scores: sparse.csr_matrix,
    users: np.ndarray,
    seen: sparse.csr_matrix,
    negatives: sparse.csr_matrix | None,
    ranked: Ranked,
    ties: TieOrder,
) -> None:
    is_left = rank_sparse(scores, users, seen, ranked, ties)
    if is_left.any():
        _rank_on_cpu(scores[is_left].toarray(), users[is_left], seen, ranked, ties)
    if negatives is not None:
        gather_scores(scores.toarray(), users, negatives.indptr, negatives.indices, ranked.negative_scores)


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
