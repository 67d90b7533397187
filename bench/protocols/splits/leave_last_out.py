"""Each user's latest rows, leaving at least one."""

import numpy as np

from bench.data.grouping import places_in_groups, sort_within_groups
from bench.data.interactions import Interactions
from bench.protocols.splits.by_time import ByTime
from bench.protocols.splits.splitter import Cut, Shuffling
from bench.support.spec import Count


class LeaveLastOut(Shuffling, ByTime):
    last: Count

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        self.require_timestamps(shuffled)
        order, starts = sort_within_groups(shuffled.users, shuffled.shape[0], shuffled.timestamps)
        lengths = np.diff(starts)
        kept = np.maximum(lengths - self.last, 1)
        return Cut(order, places_in_groups(starts) >= np.repeat(kept, lengths))
