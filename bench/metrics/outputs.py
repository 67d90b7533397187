"""What a fit leaves for the metrics."""

from dataclasses import dataclass, replace

import numpy as np

NO_ITEM = -1


@dataclass(frozen=True, eq=False)
class Outputs:
    """What a model, or another tool, said. Users and items are indices of the split.

    `predictions` and the `held_` arrays have a value for each test row, which is NaN if it could not be scored.

    Attributes:
        lists: users x depth, padded with NO_ITEM.
        list_scores: the score of each entry of `lists`.
        predictions: predicted ratings.
        held_scores: the scores by which items are ranked.
        held_ranks: ranks among the user's candidates, from 1. Ties get their mean rank.
        held_places: the same, with ties broken as in the lists.
        candidates: how many candidates each user has.
        negative_scores: a score for each entry of the split's sampled negatives.
        lists_by_id: `lists` with equal scores in the order of ids.
        held_places_by_id: `held_places` likewise.
    """

    lists: np.ndarray | None = None
    list_scores: np.ndarray | None = None
    predictions: np.ndarray | None = None
    held_scores: np.ndarray | None = None
    held_ranks: np.ndarray | None = None
    held_places: np.ndarray | None = None
    candidates: np.ndarray | None = None
    negative_scores: np.ndarray | None = None
    lists_by_id: np.ndarray | None = None
    held_places_by_id: np.ndarray | None = None

    def with_ties_by_id(self) -> "Outputs":
        """The same, with equal scores in the order of ids."""
        if self.lists_by_id is None:
            return self
        return replace(self, lists=self.lists_by_id, held_places=self.held_places_by_id)
