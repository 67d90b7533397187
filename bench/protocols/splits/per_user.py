"""A random share of each user's rows."""

from bench.data.grouping import group_rows
from bench.data.interactions import Interactions
from bench.protocols.splits.splitter import Cut, Shuffling, tails
from bench.support.spec import Share


class PerUser(Shuffling):
    name: str = "per_user"
    test_share: Share = 0.25

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        order, starts = group_rows(shuffled.users, shuffled.shape[0])
        return tails(order, starts, self.test_share)
