"""The arrays that ranking fills in."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bench.data.grouping import group_rows
from bench.metrics.outputs import NO_ITEM


class HeldOutRows(NamedTuple):
    """The item of each held-out row. User u's rows are `order[starts[u]:starts[u + 1]]`."""

    items: np.ndarray
    order: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, users: np.ndarray, items: np.ndarray, user_count: int) -> "HeldOutRows":
        order, starts = group_rows(users, user_count)
        return cls(items, order, starts)


@dataclass(frozen=True)
class Ranked:
    """Lists and ranks, filled in a batch of users at a time. What is not filled in stays NO_ITEM or NaN.

    Attributes:
        lists: each user's best items, users x depth.
        scores: the scores of those items.
        held_scores: the score of each held-out row.
        held_ranks: its mean rank among the candidates of equal score, from 1.
        held_places: its place in the user's whole list, once ties are broken, from 1.
        negative_scores: the score of each sampled candidate.
        by_id: the same with equal scores in the order of ids. It differs only in `lists` and `held_places`.
    """

    lists: np.ndarray
    scores: np.ndarray
    held_out: HeldOutRows
    held_scores: np.ndarray
    held_ranks: np.ndarray
    held_places: np.ndarray
    negative_scores: np.ndarray | None = None
    by_id: "Ranked | None" = None

    @classmethod
    def blank(cls, shape: tuple[int, int], held_out: HeldOutRows, negatives: int | None, by_id_too: bool) -> "Ranked":
        """For lists of this shape, and this many sampled candidates."""
        rows = len(held_out.items)
        ranked = cls(
            lists=np.full(shape, NO_ITEM, dtype=np.int32),
            scores=np.full(shape, np.nan),
            held_out=held_out,
            held_scores=np.full(rows, np.nan),
            held_ranks=np.full(rows, np.nan),
            held_places=np.full(rows, np.nan),
            negative_scores=None if negatives is None else np.full(negatives, np.nan),
        )
        if by_id_too:
            return replace(ranked, by_id=cls.blank(shape, held_out, None, by_id_too=False))
        return ranked
