"""A user's rows at their latest time are the test, so that an order is never cut in two."""

import numpy as np

from bench.data.interactions import Interactions
from bench.protocols.split import Split
from bench.protocols.splits.at_moments import AtMoments, Sides
from bench.support.errors import InputError


class NextBasket(AtMoments):
    """A user with nothing before their last basket is not tested, and keeps their rows for training."""

    def sides(self, rows: Interactions, held_part: str) -> Sides:
        self.require_timestamps(rows)
        relevant = rows.relevant_rows()
        first, last = np.full(rows.shape[0], np.inf), np.full(rows.shape[0], -np.inf)
        np.minimum.at(first, rows.users, rows.timestamps)
        np.maximum.at(last, relevant.users, relevant.timestamps)
        cut = np.where(first < last, last, np.inf)[rows.users]
        return Sides(rows.timestamps < cut, rows.timestamps == cut)

    def repeated(self, count: int) -> list["NextBasket"]:
        if count > 1:
            raise InputError(f"split={self.name} is one split, so it cannot give splits={count}.")
        return [self]

    def scores_from_validation(self, split: Split) -> bool:
        return split.validation is not None
