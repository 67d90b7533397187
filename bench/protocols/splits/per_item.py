"""A random share of each item's rows. It depends on the order of the file, and keeps an order of its own."""

import numpy as np

from bench.data.grouping import sort_within_groups
from bench.data.interactions import Interactions
from bench.protocols.splits.splitter import Cut, Splitter, tails
from bench.support.spec import Share


class PerItem(Splitter):
    name: str = "per_item"
    test_share: Share = 0.25
    shuffle_train: bool = False

    def cut(self, data: Interactions) -> Cut:
        draws = np.random.RandomState(self.seed).random_sample(len(data))
        order, starts = sort_within_groups(data.items, data.shape[1], draws)
        return tails(order, starts, self.test_share)
