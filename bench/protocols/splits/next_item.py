"""Each user's last row is the test. Models are scored from the rows before it."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from bench.data.grouping import places_in_groups
from bench.data.ids import id_hashes
from bench.data.interactions import Interactions
from bench.protocols.splits.by_time import InSequence
from bench.protocols.splits.splitter import Cut, Splitter


class NextItem(InSequence):
    ties: Literal["seed", "file"] = "seed"
    by_history: ClassVar[bool] = True

    def with_positions(self, data: Interactions) -> Interactions:
        if data.positions is not None:
            return data
        if self.ties == "seed" and data.has_timestamps:
            # From the ids, so that no row's place depends on which other rows there are.
            users, items = (id_hashes(ids, self.seed) for ids in (data.user_ids, data.item_ids))
            data = data.take(np.argsort(pd.util.hash_array(3 * users[data.users] + items[data.items]), kind="stable"))
        return replace(data.take(data.sequence_order()[0]), positions=np.arange(len(data)))

    def cut(self, data: Interactions) -> Cut:
        order, starts = data.sequence_order()
        lengths = np.diff(starts)
        return order, places_in_groups(starts) >= np.repeat(np.maximum(lengths - 1, 1), lengths)

    def for_validation(self) -> Splitter:
        return super().for_validation().but(ties="file")
