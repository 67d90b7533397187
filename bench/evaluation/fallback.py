"""Lists for the tested users whom a model cannot serve. They are the same for every model, and no part of its fit."""

from dataclasses import replace
from typing import Any

import numpy as np

from bench.fitting.split_ranking import Scorer, rank_split
from bench.metrics.evidence import present
from bench.metrics.outputs import NO_ITEM, Outputs
from bench.protocols.split import Split


def unserved_users(outputs: Outputs, split: Split, lists_only: bool, warm_only: bool) -> np.ndarray:
    """For each user, whether they get the fallback's list."""
    if split.fallback == "none" or outputs.candidates is None:
        return np.zeros(split.test.shape[0], dtype=bool)
    is_unserved, is_cold = (split.test.user_counts > 0) & (outputs.candidates == 0), split.served_row_counts == 0
    if lists_only:  # a file that lacks a user whom it could have served is at fault
        is_unserved &= is_cold
    return is_unserved & ~is_cold if warm_only else is_unserved


def fallback_scorer(split: Split, users: np.ndarray) -> Scorer:
    """The fallback, for the users of this mask."""
    items = np.flatnonzero(split.common_candidates)
    scores = np.zeros(len(items))  # equal scores go by each user's seeded order, which is all that `random` needs
    if split.fallback == "popularity":
        scores = split.one_row_a_pair(split.train).item_popularity[items]
    return Scorer("score", lambda batch: scores, users, items)


def _fallback_outputs(split: Split, users: np.ndarray, depth: int) -> Outputs:
    scorer, is_popularity = fallback_scorer(split, users), split.fallback == "popularity"
    outputs = rank_split(split, scorer, depth, 1, held_out=True, by_id_too=split.ties_by_id and is_popularity)
    return outputs.with_ties_by_id()


def _widened(rows: np.ndarray | None, width: int, padding: float) -> np.ndarray:
    return np.pad(present(rows), ((0, 0), (0, width - present(rows).shape[1])), constant_values=padding)


def with_fallback(outputs: Outputs, split: Split, users: np.ndarray) -> Outputs:
    """The outputs, whose ties are already settled, with the fallback's for the users of this mask."""
    if not users.any():
        return outputs
    depth = present(outputs.lists).shape[1]
    fallback = _fallback_outputs(split, users, depth)
    changes: dict[str, Any] = {
        "lists": np.where(users[:, None], _widened(fallback.lists, depth, NO_ITEM), present(outputs.lists)),
        "list_scores": np.where(
            users[:, None], _widened(fallback.list_scores, depth, np.nan), present(outputs.list_scores)
        ),
    }
    masks = {"candidates": users} | dict.fromkeys(("held_scores", "held_ranks", "held_places"), users[split.test.users])
    if split.negatives is not None:
        masks["negative_scores"] = np.repeat(users, np.diff(split.negatives.indptr))
    for name, mask in masks.items():
        if getattr(outputs, name) is not None:
            changes[name] = np.where(mask, getattr(fallback, name), getattr(outputs, name))
    return replace(outputs, **changes)
