"""Each user's last row is the test. Models are scored from the rows before it."""

from typing import Literal

import numpy as np
import pandas as pd

from bench.data.grouping import places_in_groups, sort_within_groups
from bench.data.ids import id_hashes
from bench.data.interactions import Interactions
from bench.data.split import Split
from bench.data.splitting.rule import Rule


class NextItem(Rule):
    """The parts keep their rows in this order, which is how sequences learn of it."""

    ties: Literal["seed", "file"] = "seed"

    def divide(self, data: Interactions) -> Split:
        if self.ties == "seed" and data.has_timestamps:
            # From the ids, so that no row's place depends on which other rows there are.
            users, items = (id_hashes(ids, self.seed) for ids in (data.user_ids, data.item_ids))
            data = data.take(np.argsort(pd.util.hash_array(3 * users[data.users] + items[data.items]), kind="stable"))
        order, starts = sort_within_groups(data.users, data.shape[0], data.timestamps)
        held = places_in_groups(starts) >= np.repeat(np.maximum(np.diff(starts) - 1, 1), np.diff(starts))
        return Split(data.take(order[~held]), data.take(order[held]), by_history=True)

    @property
    def keeps_order(self) -> bool:
        return True

    def for_validation(self) -> Rule:
        return super().for_validation().but(ties="file")
