"""Propensities: the chance that a pair of user and item had of being in a log at all."""

from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from bench.data.ids import Ids, as_text
from bench.data.interactions import Interactions
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, USER, Column
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.errors import InputError

PROPENSITY = Column(("propensity", "propensities", "propensity_score"), ("pscore", "action_prob"), required=True)
# Exposure is taken to grow with the root of an item's count, and the rest of that count to be relevance.
_POWER_OF_POPULARITY = 0.5


def checked_propensities(table: Table) -> np.ndarray:
    """The column of that role. A value outside (0, 1] is an error that names its line."""
    values = table.numbers("propensity")
    table.refuse("propensity", (values <= 0) | (values > 1), "is no propensity, which lies above 0 and is at most 1")
    return values


@dataclass(frozen=True, eq=False)
class PropensityTable:
    """A propensity for each item or, with `users`, for each pair. `name` is what messages call it."""

    name: str
    items: Ids
    users: Ids | None
    values: np.ndarray

    def _keys(self, users: np.ndarray | None, items: np.ndarray) -> np.ndarray:
        return items if users is None else users.astype(np.int64) * len(self.items.names) + items

    @property
    def keys(self) -> pd.Index:
        """One for each row, which is equal for rows of one item or pair."""
        return pd.Index(self._keys(None if self.users is None else self.users.codes, self.items.codes))

    def of(self, rows: Interactions) -> np.ndarray:
        """One for each row. A row without one is an error."""
        items = pd.Index(as_text(self.items.names)).get_indexer(rows.item_ids)[rows.items]
        users, is_unknown = None, items < 0
        if self.users is not None:
            users = pd.Index(as_text(self.users.names)).get_indexer(rows.user_ids)[rows.users]
            is_unknown |= users < 0
        places = self.keys.get_indexer(self._keys(users, items))
        lacking = np.flatnonzero(is_unknown | (places < 0))
        if len(lacking):
            user, item = rows.user_ids[rows.users[lacking[0]]], rows.item_ids[rows.items[lacking[0]]]
            raise InputError(
                f"{self.name} has no propensity for {len(lacking):,} rows, such as that of user {user!r} and item "
                f"{item!r}. Every row of the data needs one."
            )
        return self.values[places]


def read_propensities(
    source: Source, format: FileFormat, data: Interactions, user: str | None, item: str | None
) -> PropensityTable:
    """A user's file. `user` and `item` are the headings that the data has for those columns, if it names any."""
    wanted = {"user": USER.also(user), "item": ITEM.also(item).needed(), "propensity": PROPENSITY}
    table = read_table(source, wanted, format)
    users = table.ids("user") if "user" in table else None
    for side, known in (("user", data.user_ids), ("item", data.item_ids)):
        if side in table:
            check_spelling(side, {table.origin: table.ids(side).names, "the data": known}, format.ids, "ids")
    propensities = PropensityTable(PurePath(table.origin).name, table.ids("item"), users, checked_propensities(table))
    first_values = pd.Series(propensities.values).groupby(propensities.keys.to_numpy()).transform("first").to_numpy()
    of_what = "item" if users is None else "user and item"
    table.refuse("propensity", propensities.values != first_values, f"differs from an earlier one of its {of_what}")
    is_first = ~propensities.keys.duplicated()
    return PropensityTable(
        propensities.name,
        propensities.items._replace(codes=propensities.items.codes[is_first]),
        None if users is None else users._replace(codes=users.codes[is_first]),
        propensities.values[is_first],
    )


def estimated_from_popularity(rows: Interactions, train: Interactions, part_size: int) -> np.ndarray:
    """For each of `rows`, from its item's training rows. An item without one counts as if it had one.

    They are scaled so that the inverse propensities of the training rows add up to its users times its items.
    `rows` are some or all of a part that has `part_size` rows.
    """
    exposure = np.maximum(train.item_counts, 1) ** _POWER_OF_POPULARITY
    pairs = np.count_nonzero(train.user_counts) * np.count_nonzero(train.item_counts)
    scale = (train.item_counts / exposure).sum() / pairs
    return np.asarray((scale * part_size / len(train) * exposure[rows.items]).clip(max=1))
