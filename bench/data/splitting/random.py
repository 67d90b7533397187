"""A random share of all rows."""

import numpy as np

from bench.data.interactions import Interactions
from bench.data.splitting.rule import Cut, Shuffling, tails
from bench.spec import Share


class RandomRows(Shuffling):
    name: str = "random"
    test_share: Share = 0.25

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        return tails(np.arange(len(shuffled)), np.array([0, len(shuffled)]), self.test_share)
