"""A random share of all rows."""

import numpy as np

from bench.data.interactions import Interactions
from bench.protocols.splits.splitter import Cut, Shuffling, tails
from bench.support.spec import Share


class RandomRows(Shuffling):
    name: str = "random"
    test_share: Share = 0.25

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        return tails(np.arange(len(shuffled)), np.array([0, len(shuffled)]), self.test_share)
