"""A fit's outputs among sampled candidates, from the scores that it stored."""

from dataclasses import replace

import numpy as np

from bench.data.grouping import group_rows, places_in_groups
from bench.fitting.ties import TieOrder
from bench.metrics.classification import ranks_within
from bench.metrics.evidence import present
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.protocols.split import Split


def _tie_keys(split: Split, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    if split.ties_by_id or split.tie_seed is None:
        return items
    return TieOrder.of(split.test.user_ids, split.test.item_ids, split.tie_seed).keys(users, items)


def among_candidates(outputs: Outputs, split: Split) -> Outputs:
    """The outputs where each user's candidates are their held-out items and their sampled negatives.

    As among all items, one that the model cannot score is no candidate. Neither is a new item where the negatives are
    known ones, since being new would then give it away as held out.
    """
    test = split.test
    user_count = test.shape[0]
    negatives = present(split.negatives)
    # The candidates: first the test rows, and then the negatives.
    users = np.concatenate([test.users, np.repeat(np.arange(user_count), np.diff(negatives.indptr))])
    items = np.concatenate([test.items, negatives.indices])
    scores = np.concatenate([present(outputs.held_scores), present(outputs.negative_scores)])
    scores[~split.common_candidates[items]] = np.nan

    ranked = np.lexsort((_tie_keys(split, users, items), -scores, users))
    ranked = ranked[~np.isnan(scores[ranked])]
    _, starts = group_rows(users[ranked], user_count)
    candidate_counts = np.diff(starts)

    is_listed = scores[ranked] > -np.inf
    listed = ranked[is_listed]
    slots = places_in_groups(starts)[is_listed]
    lists = np.full((user_count, max(1, candidate_counts.max())), NO_ITEM, dtype=np.int32)
    lists[users[listed], slots] = items[listed]
    list_scores = np.full(lists.shape, np.nan)
    list_scores[users[listed], slots] = scores[listed]

    ranks = np.full(len(scores), np.nan)
    ranks[ranked] = ranks_within(users[ranked], -scores[ranked])
    places = np.full(len(scores), np.nan)
    places[listed] = slots + 1
    return replace(
        outputs,
        lists=lists,
        list_scores=list_scores,
        candidates=candidate_counts,
        held_ranks=ranks[: len(test)],
        held_places=places[: len(test)],
    )
