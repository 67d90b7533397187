"""What a fit leaves for the metrics."""

from dataclasses import dataclass

import numpy as np

NO_ITEM = -1


@dataclass(frozen=True, eq=False)
class Outputs:
    """What a model, or another tool, said. Users and items are indices of the split.

    `lists` is users x depth, padded with NO_ITEM. The `held_` arrays and `predictions` follow the
    test rows, with NaN where the user or item could not be scored. `held_ranks` gives ties their mean
    rank among the user's `candidates`, and `held_places` breaks them as the lists do. `negative_scores`
    follow the entries of the split's sampled negatives.
    """

    lists: np.ndarray | None = None
    list_scores: np.ndarray | None = None
    predictions: np.ndarray | None = None
    held_scores: np.ndarray | None = None
    held_ranks: np.ndarray | None = None
    held_places: np.ndarray | None = None
    candidates: np.ndarray | None = None
    negative_scores: np.ndarray | None = None
