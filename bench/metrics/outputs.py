"""What a fit leaves for the metrics."""

from dataclasses import dataclass, replace

import numpy as np

NO_ITEM = -1


@dataclass(frozen=True, eq=False)
class Outputs:
    """What a model, or another tool, said. Users and items are indices of the split.

    `lists` is users x depth, padded with NO_ITEM. The `held_` arrays and `predictions` follow the
    test rows, with NaN where the user or item could not be scored. `held_ranks` gives ties their mean
    rank among the user's `candidates`, and `held_places` breaks them as the lists do. `negative_scores`
    follow the entries of the split's sampled negatives. The arrays `_by_id` have equal scores in the order of ids.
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
        if self.lists_by_id is None:
            return self
        return replace(self, lists=self.lists_by_id, held_places=self.held_places_by_id)
