"""A fit's outputs among sampled candidates, from the scores that it stored."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bench.data.grouping import group_rows, places_in_groups
from bench.fitting.ties import TieOrder
from bench.metrics.evidence import present
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.protocols.split import Split


def among_candidates(outputs: Outputs, split: Split) -> Outputs:
    """As among all items, one that the model cannot score is no candidate."""
    test, negatives = split.test, present(split.negatives)
    users = np.concatenate([test.users, np.repeat(np.arange(test.shape[0]), np.diff(negatives.indptr))])
    items = np.concatenate([test.items, negatives.indices])
    scores = np.concatenate([present(outputs.held_scores), present(outputs.negative_scores)])
    seed = None if split.ties_by_id else split.tie_seed
    ties = items if seed is None else TieOrder.of(test.user_ids, test.item_ids, seed).keys(users, items)
    order = np.lexsort((ties, -scores, users))
    order = order[~np.isnan(scores[order])]
    starts = group_rows(users[order], test.shape[0])[1]
    slots, is_listed = places_in_groups(starts), scores[order] > -np.inf
    lists = np.full((test.shape[0], max(1, np.diff(starts).max())), NO_ITEM, dtype=np.int32)
    list_scores, listed = np.full(lists.shape, np.nan), order[is_listed]
    lists[users[listed], slots[is_listed]], list_scores[users[listed], slots[is_listed]] = items[listed], scores[listed]
    ranks, places = np.full((2, len(scores)), np.nan)
    ranks[order], places[listed] = pd.Series(-scores[order]).groupby(users[order]).rank(), slots[is_listed] + 1
    held = {"held_ranks": ranks[: len(test)], "held_places": places[: len(test)]}
    return replace(outputs, lists=lists, list_scores=list_scores, candidates=np.diff(starts), **held)
