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
    """`ties` says whether a user's rows of one time go by a seeded order or by the file's."""

    ties: Literal["seed", "file"] = "seed"
    by_history: ClassVar[bool] = True

    def with_positions(self, data: Interactions) -> Interactions:
        if data.positions is not None:
            return data
        if self.ties == "seed" and data.has_timestamps:
            # From the ids, so that no row's place depends on which other rows there are.
            user_hashes, item_hashes = id_hashes(data.user_ids, self.seed), id_hashes(data.item_ids, self.seed)
            pair_hashes = pd.util.hash_array(3 * user_hashes[data.users] + item_hashes[data.items])
            data = data.take(np.argsort(pair_hashes, kind="stable"))
        order, _ = data.sequence_order()
        return replace(data.take(order), positions=np.arange(len(data)))

    def cut(self, data: Interactions) -> Cut:
        order, starts = data.sequence_order()
        lengths = np.diff(starts)
        kept = np.maximum(lengths - 1, 1)
        return Cut(order, places_in_groups(starts) >= np.repeat(kept, lengths))

    def for_validation(self) -> Splitter:
        return super().for_validation().but(ties="file")
