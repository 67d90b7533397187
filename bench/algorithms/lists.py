"""Another tool's lists as a row in a comparison."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from bench.data.given.files import read_given_file
from bench.data.given.lists import as_lists
from bench.data.given.rows import on_common_ids
from bench.data.interactions import Interactions
from bench.data.specs import FileFormat
from bench.data.spelling import as_number, check_spelling
from bench.support.errors import InputError


@dataclass
class Lists:
    """Like any model's, its lists lose the items that the user has seen, and those that are no candidates."""

    path: str
    row_order: bool = False
    ids: Literal["numbers", "text"] | None = None
    rank_column: str | None = None
    score_column: str | None = None

    deterministic = True
    lists_only = True
    scores_any_item = True

    def fit(self, train: Interactions) -> None:
        names = {"rank_column": self.rank_column, "score_column": self.score_column}
        table = read_given_file("recommendations", self.path, FileFormat(ids=self.ids), names, self.row_order)
        (rows,) = on_common_ids([table])
        self._check_spelling("item", rows.item_ids, train.item_ids)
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
            raise InputError(f"No item of {self.path}, such as {rows.item_ids[0]!r}, has a training row.")
        self.listed_users, self.train = rows.user_ids, train

    def _check_spelling(self, kind: str, listed: np.ndarray, known: np.ndarray) -> None:
        check_spelling(kind, {self.path: listed, "the data": known}, self.ids, "its ids")

    def _spelled(self, ids: np.ndarray) -> list[str]:
        return [as_number(name) for name in ids] if self.ids == "numbers" else list(ids)

    def scorer_over(self, user_ids: np.ndarray) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
        """A function that scores indices into `user_ids`, and which of those users have a list."""
        self._check_spelling("user", self.listed_users, user_ids)
        by_user = self.rows.groupby("user").indices
        found = [by_user.get(user, []) for user in self._spelled(user_ids)]
        if not any(map(len, found)):
            raise InputError(f"No user of {self.path}, such as {next(iter(by_user))!r}, is among those of the data.")
        columns, values = self.rows["column"].to_numpy(), self.rows["score"].to_numpy()

        def score(users: np.ndarray) -> np.ndarray:
            scores = np.full((len(users), self.train.shape[1]), -np.inf)
            for row, user in enumerate(users):
                scores[row, columns[found[user]]] = values[found[user]]
            return scores

        return score, np.array([len(rows) > 0 for rows in found])

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.scorer_over(self.train.user_ids)[0](users)
