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


class Targets(NamedTuple):
    """The arrays of a `Ranked`, as one argument for compiled code. Those by id are empty if they are not wanted."""

    lists: np.ndarray
    scores: np.ndarray
    lists_by_id: np.ndarray
    held_scores: np.ndarray
    held_ranks: np.ndarray
    held_places: np.ndarray
    held_places_by_id: np.ndarray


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
        by_id: the same with equal scores in the order of ids. It shares all arrays but `lists` and `held_places`.
    """

    lists: np.ndarray
    scores: np.ndarray
    held_out: HeldOutRows
    held_scores: np.ndarray
    held_ranks: np.ndarray
    held_places: np.ndarray
    negative_scores: np.ndarray | None = None
    by_id: "Ranked | None" = None

    @property
    def targets(self) -> Targets:
        lists_by_id = self.by_id.lists if self.by_id else self.lists[:0]
        places_by_id = self.by_id.held_places if self.by_id else self.held_places[:0]
        return Targets(
            self.lists, self.scores, lists_by_id, self.held_scores, self.held_ranks, self.held_places, places_by_id
        )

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
        if not by_id_too:
            return ranked
        return replace(ranked, by_id=replace(ranked, lists=ranked.lists.copy(), held_places=ranked.held_places.copy()))
