"""Another tool's lists as a row in a comparison."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bench.data.interactions import Interactions
from bench.data.lists import as_lists, on_common_ids, read_part
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.errors import RunError


@dataclass
class Lists:
    """Like any model's, its lists lose the items that the user has seen, and those without a training row."""

    path: str
    row_order: bool = False
    ids: Literal["numbers", "text"] | None = None

    deterministic = thread_independent = lists_only = True

    def fit(self, train: Interactions) -> None:
        table = read_part("recommendations", self.path, FileFormat(ids=self.ids), {}, self.row_order)
        (rows,) = on_common_ids([table])
        for kind, own, known in (("user", rows.user_ids, train.user_ids), ("item", rows.item_ids, train.item_ids)):
            check_spelling(kind, {self.path: own, "the data": known}, self.ids, "its ids")
        lists = as_lists(rows, "rank_then_id", len(rows.item_ids))[0]
        items = np.append(pd.Index(train.item_ids).get_indexer(rows.item_ids), -1)
        if (items < 0).all():
            raise RunError(f"No item of {self.path}, such as {rows.item_ids[0]!r}, has a training row.")
        self.lists = np.vstack([items[lists], np.full(lists.shape[1], -1)])
        self.users, self.train = pd.Index(rows.user_ids), train

    def _score_ids(self, user_ids: np.ndarray) -> np.ndarray:
        lists = self.lists[self.users.get_indexer(user_ids)]
        scores, (rows, slots) = np.full((len(lists), self.train.shape[1]), -np.inf), np.nonzero(lists >= 0)
        scores[rows, lists[rows, slots]] = -1 - slots
        return scores

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._score_ids(self.train.user_ids[users])
