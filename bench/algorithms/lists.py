"""Another tool's lists as a row in a comparison."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bench.data.interactions import Interactions
from bench.data.lists import as_lists, on_common_ids, read_part
from bench.data.specs import FileFormat
from bench.data.spelling import as_number, check_spelling
from bench.errors import RunError


@dataclass
class Lists:
    """Like any model's, its lists lose the items that the user has seen, and those without a training row."""

    path: str
    row_order: bool = False
    ids: Literal["numbers", "text"] | None = None

    deterministic = lists_only = True

    def fit(self, train: Interactions) -> None:
        table = read_part("recommendations", self.path, FileFormat(ids=self.ids), {}, self.row_order)
        (rows,) = on_common_ids([table])
        for kind, own, known in (("user", rows.user_ids, train.user_ids), ("item", rows.item_ids, train.item_ids)):
            check_spelling(kind, {self.path: own, "the data": known}, self.ids, "its ids")
        ordered = as_lists(rows, "rank_then_id", len(rows.item_ids))
        listed = np.flatnonzero(~np.isnan(ordered.places))
        scores = -table.numbers("rank") if "rank" in table else table.numbers("score", infinite=True)
        self.rows = pd.DataFrame(
            {"user": rows.user_ids[rows.users], "item": rows.item_ids[rows.items], "score": scores}
        ).iloc[listed]
        self.rows = self.rows.merge(
            pd.DataFrame({"item": self._spelled(train.item_ids), "column": range(train.shape[1])})
        )
        if self.rows.empty:
            raise RunError(f"No item of {self.path}, such as {rows.item_ids[0]!r}, has a training row.")
        self.by_user, self.train, self.is_met = self.rows.groupby("user").indices, train, False

    def _spelled(self, ids: np.ndarray) -> list[str]:
        return [as_number(own) if self.ids == "numbers" else own for own in ids]

    def _score_ids(self, user_ids: np.ndarray) -> np.ndarray:
        scores, columns, values = (
            np.full((len(user_ids), self.train.shape[1]), -np.inf),
            self.rows["column"].to_numpy(),
            self.rows["score"].to_numpy(),
        )
        found = [self.by_user.get(user, []) for user in self._spelled(user_ids)]
        self.is_met = (
            self.is_met
            or any(map(len, found))
            or not self.by_user.keys().isdisjoint(self._spelled(self.train.user_ids))
        )
        if not self.is_met:
            raise RunError(f"No user of {self.path}, such as {next(iter(self.by_user))!r}, is among those of the data.")
        for row, own in enumerate(found):
            scores[row, columns[own]] = values[own]
        return scores

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._score_ids(self.train.user_ids[users])
