"""The training part as a model gets it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.data.ids import ascending
from bench.data.interactions import Interactions
from bench.fitting.split_ranking import inverse
from bench.protocols.split import Split


class TrainingRows(NamedTuple):
    """The rows over a model's own indices, and how those relate to the split's.

    Attributes:
        user_rows: for each of the split's users, their index in `train`, or -1.
        split_items: for each item of `train`, its index in the split.
    """

    train: Interactions
    user_rows: np.ndarray
    split_items: np.ndarray


def training_rows(split: Split, with_new_users: bool) -> TrainingRows:
    """First come the users and items with a training row, and then any new ones, each in ascending order of id."""
    train, split_users, split_items = split.one_row_a_pair(split.train).compact()
    user_rows = inverse(split_users, split.train.shape[0])
    if split.is_new_item.any():
        split_items = np.append(split_items, np.flatnonzero(split.is_new_item))
        train = replace(train, item_ids=split.train.item_ids[split_items])
    if with_new_users:
        new_users = train.user_table.frame.index.difference(train.user_ids, sort=False).to_numpy(object)
        train = replace(train, user_ids=np.append(train.user_ids, new_users[ascending(new_users)]))
        user_rows = pd.Index(train.user_ids).get_indexer(split.train.user_ids).astype(np.int32)
    return TrainingRows(train, user_rows, split_items)
