"""Ranking some of a split's items for some of its users, with the results over the split's indices."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bench.fitting.ties import TieOrder
from bench.fitting.topk import rank_items
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.protocols.split import Split


class Scorer(NamedTuple):
    """Who scores what.

    Attributes:
        method: what errors call `score`.
        score: takes a batch of the split's users, and gives a column for each of `items`.
        serves: for each of the split's users, whether they are ranked.
        items: indices of the split, in ascending order of id.
    """

    method: str
    score: Callable[[np.ndarray], Any]
    serves: np.ndarray
    items: np.ndarray


def inverse(indices: np.ndarray, size: int) -> np.ndarray:
    """For each number below `size`, its place in `indices`, or -1."""
    places = np.full(size, -1, dtype=np.int32)
    places[indices] = np.arange(len(indices))
    return places


def _only_columns(pairs: sparse.csr_matrix, items: np.ndarray) -> sparse.csr_matrix:
    """Entries keep their order."""
    if np.array_equal(items, np.arange(pairs.shape[1])):
        return pairs
    columns = inverse(items, pairs.shape[1])[pairs.indices]
    is_kept = columns >= 0
    indptr = np.append(0, np.cumsum(is_kept))[pairs.indptr]
    return sparse.csr_matrix((pairs.data[is_kept], columns[is_kept], indptr), (pairs.shape[0], len(items)))


def _spread(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The values where the mask is true, and NaN elsewhere."""
    spread = np.full(len(mask), np.nan)
    spread[mask] = values
    return spread


def lists_in_batches(
    split: Split, scorer: Scorer, batches: list[np.ndarray], depth: int, threads: int
) -> Iterator[Outputs]:
    """For each batch of users, their lists and nothing else, with a row for each of the batch.

    Only one batch's lists are held at a time. A user whom the scorer does not serve gets none.
    """
    seen = _only_columns(split.seen, scorer.items)
    ties = TieOrder.of(split.test.user_ids, split.test.item_ids[scorer.items], split.tie_seed or 0)
    split_items = np.append(scorer.items, NO_ITEM).astype(np.int32)
    for users in batches:
        ranked = rank_items(
            lambda rows, users=users: scorer.score(users[rows]),  # type: ignore[misc]
            seen[users],
            depth,
            users=np.flatnonzero(scorer.serves[users]),
            threads=threads,
            ties=ties._replace(users=ties.users[users]),
            method=scorer.method,
        )
        yield Outputs(lists=split_items[ranked.lists], list_scores=ranked.scores)


def rank_split(split: Split, scorer: Scorer, depth: int, threads: int, held_out: bool, by_id_too: bool) -> Outputs:
    """Lists of length `depth`.

    Args:
        held_out: add the ranks of the test rows.
        by_id_too: add the order in which ties go by id.
    """
    test, items = split.test, scorer.items
    seen = _only_columns(split.seen, items)
    test_columns = inverse(items, test.shape[1])[test.items]
    is_ranked = scorer.serves[test.users] & (test_columns >= 0)
    ranked = rank_items(
        scorer.score,
        seen,
        depth,
        users=np.flatnonzero(scorer.serves),
        held_out=(test.users[is_ranked], test_columns[is_ranked]) if held_out else None,
        threads=threads,
        negatives=None if split.negatives is None else _only_columns(split.negatives, items),
        ties=None if split.tie_seed is None else TieOrder.of(test.user_ids, test.item_ids[items], split.tie_seed),
        method=scorer.method,
        by_id_too=by_id_too,
    )
    split_items = np.append(items, NO_ITEM).astype(np.int32)  # NO_ITEM is -1, and so maps to itself
    return Outputs(
        lists=split_items[ranked.lists],
        lists_by_id=split_items[ranked.by_id.lists] if ranked.by_id else None,
        list_scores=ranked.scores,
        candidates=np.where(scorer.serves, len(items) - np.diff(seen.indptr), 0),
        negative_scores=ranked.negative_scores,
        held_scores=_spread(ranked.held_scores, is_ranked) if held_out else None,
        held_ranks=_spread(ranked.held_ranks, is_ranked) if held_out else None,
        held_places=_spread(ranked.held_places, is_ranked) if held_out else None,
        held_places_by_id=_spread(ranked.by_id.held_places, is_ranked) if held_out and ranked.by_id else None,
    )
