"""The stock SAR of the recommenders library."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from recommenders.models.sar import SAR

from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.data.interactions import Interactions
from bench.support.spec import Positive


@dataclass
class RecommendersSAR:
    """A cross-check for `sar`, whose setting it shares."""

    half_life_days: Positive | None

    deterministic = True
    uses_weights = True

    def fit(self, train: Interactions) -> None:
        require_memory("sar_recommenders", train.shape, 40 * train.shape[1] ** 2, NO_SQUARE_MATRIX)
        vars(np).setdefault("NaN", np.nan)  # the library still uses this name, which NumPy 2 removed
        self.model = SAR(
            col_user="user",
            col_item="item",
            col_rating="rating",
            col_timestamp="timestamp",
            similarity_type="jaccard",
            timedecay_formula=self.half_life_days is not None,
            time_decay_coefficient=self.half_life_days or 1,
        )
        self.model.fit(train.frame)
        self.columns = [self.model.item2index[item] for item in range(train.shape[1])]

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = self.model.score(pd.DataFrame({"user": users}))
        return np.asarray(scores)[:, self.columns]
