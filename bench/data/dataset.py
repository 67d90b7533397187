"""A data set as a source loads it and a splitter takes it."""

from dataclasses import dataclass, replace

import pandas as pd

from bench.data.features.table import FeatureTable, reindexed
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Interactions, a table of users and a table of items.

    A table holds the ids that were given with features, with or without an interaction. The interactions carry both
    tables, so that every part of a split has them too.
    """

    interactions: Interactions
    provenance: Provenance

    @property
    def users(self) -> FeatureTable:
        return self.interactions.user_table

    @property
    def items(self) -> FeatureTable:
        return self.interactions.item_table

    def with_tables(self, users: FeatureTable, items: FeatureTable) -> "Dataset":
        return replace(self, interactions=replace(self.interactions, user_table=users, item_table=items))

    def with_users(self, frame: pd.DataFrame) -> "Dataset":
        """With the users and features of `frame`, which is indexed by id. Its columns replace those of their name."""
        return self.with_tables(replace(self.users, frame=_joined(self.users.frame, frame)), self.items)

    def with_items(self, frame: pd.DataFrame) -> "Dataset":
        """Like `with_users`. Where `frame` has no title or genres for an item, the earlier ones stay."""
        return self.with_tables(self.users, replace(self.items, frame=_joined(self.items.frame, frame)))


def _joined(earlier: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    if not len(earlier):
        return added
    ids = earlier.index.union(added.index, sort=False)
    earlier, joined = reindexed(earlier, ids), reindexed(added, ids)
    for name in ("title", "genres"):
        if name in earlier and name in joined:
            joined[name] = joined[name].mask(joined[name] == "", earlier[name])
    return joined.join(earlier.drop(columns=joined.columns, errors="ignore"))
