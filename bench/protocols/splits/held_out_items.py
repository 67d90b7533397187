"""A share of the items never trains. Their rows are the test, and only they are candidates."""

import numpy as np

from bench.data.interactions import Interactions
from bench.protocols.split import Split
from bench.protocols.splits.splitter import Splitter
from bench.support.spec import Share


class HeldOutItems(Splitter):
    items: Share

    def divide(self, data: Interactions) -> Split:
        present = np.flatnonzero(data.item_counts)
        chosen = np.random.RandomState(self.seed).permutation(present)[: round(self.items * len(present))]
        by_pair = data.take(data.pair_order())
        is_new_item = np.isin(by_pair.items, chosen)
        return Split(by_pair.where(~is_new_item), by_pair.where(is_new_item), available=data.item_ids[np.sort(chosen)])

    def for_validation(self) -> Splitter:
        return self.but(items=self.validation_share or self.items)
