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
    """Its lists have a row for only the users of this mask, since a row for everyone would take much memory."""
    scorer, is_popularity = fallback_scorer(split, users), split.fallback == "popularity"
    outputs = rank_split(split, scorer, depth, 1, held_out=True, by_id_too=split.ties_by_id and is_popularity)
    outputs = outputs.with_ties_by_id()
    return replace(outputs, lists=present(outputs.lists)[users], list_scores=present(outputs.list_scores)[users])


def _with_rows(table: np.ndarray | None, users: np.ndarray, rows: np.ndarray | None, padding: float) -> np.ndarray:
    """A copy of the table in which these users have these rows, which may be narrower."""
    changed, narrow = present(table).copy(), present(rows)
    changed[users] = np.pad(narrow, ((0, 0), (0, changed.shape[1] - narrow.shape[1])), constant_values=padding)
    return changed


def with_fallback(outputs: Outputs, split: Split, users: np.ndarray) -> Outputs:
    """The outputs, whose ties are already settled, with the fallback's for the users of this mask."""
    if not users.any():
        return outputs
    depth = present(outputs.lists).shape[1]
    fallback = _fallback_outputs(split, users, depth)
    changes: dict[str, Any] = {
        "lists": _with_rows(outputs.lists, users, fallback.lists, NO_ITEM),
        "list_scores": _with_rows(outputs.list_scores, users, fallback.list_scores, np.nan),
    }
    masks = {"candidates": users} | dict.fromkeys(("held_scores", "held_ranks", "held_places"), users[split.test.users])
    if split.negatives is not None:
        masks["negative_scores"] = np.repeat(users, np.diff(split.negatives.indptr))
    for name, mask in masks.items():
        if getattr(outputs, name) is not None:
            changes[name] = np.where(mask, getattr(fallback, name), getattr(outputs, name))
    return replace(outputs, **changes)
