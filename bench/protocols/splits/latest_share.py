"""The latest share of each user's rows. It cuts the validation part of a given split."""

from dataclasses import replace

import numpy as np

from bench.data.interactions import Interactions
from bench.data.streams import row_hashes
from bench.protocols.splits.by_time import InSequence
from bench.protocols.splits.splitter import Cut, tails
from bench.support.spec import Share


class LatestShare(InSequence):
    test_share: Share

    def cut(self, data: Interactions) -> Cut:
        if data.has_timestamps and is_sorted_by_item(data):  # among equal times, the highest ids would come last
            data = replace(data, positions=row_hashes(data, self.seed))
        order, starts = data.sequence_order()
        return tails(order, starts, self.test_share)


def is_sorted_by_item(data: Interactions) -> bool:
    """Whether the file lists each user's items by rising id, or each user's by falling id."""
    data = data.compact().interactions  # an id in another part could make numbers sort as text
    in_file_order, _ = replace(data, timestamps=np.zeros(len(data))).sequence_order()
    is_same_user = np.diff(data.users[in_file_order]) == 0
    steps = np.diff(data.items[in_file_order])[is_same_user]
    return bool((steps >= 0).all() or (steps <= 0).all())
