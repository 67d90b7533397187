"""A data set as a source loads it and a splitter takes it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bench.data.interactions import Interactions, reindexed
from bench.data.provenance import Provenance


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Interactions, a table of users and a table of items.

    Each table is indexed by id and has a column for each feature. It holds every id of the interactions, and may hold
    others, such as an item that nobody rated or that a filter removed.

    Attributes:
        interactions: their `item_features` are the rows of `items` for their own item ids.
        users: ids alone, as no source has features of users.
        items: features get here through `with_items` alone.
    """

    interactions: Interactions
    users: pd.DataFrame
    items: pd.DataFrame
    provenance: Provenance

    @classmethod
    def of(cls, interactions: Interactions, provenance: Provenance) -> "Dataset":
        """The data set whose tables hold the ids of these interactions, and no features."""
        return cls(interactions, _table_of(interactions.user_ids), _table_of(interactions.item_ids), provenance)

    def with_items(self, table: pd.DataFrame) -> "Dataset":
        """With the items and features of `table`, which is indexed by item id.

        Its columns replace those of the same name, but where it has no title or genres for an item, the earlier stay.
        """
        ids = self.items.index.union(table.index, sort=False)
        earlier, items = reindexed(self.items, ids), reindexed(table, ids)
        for name in ("title", "genres"):
            if name in earlier and name in items:
                items[name] = items[name].mask(items[name] == "", earlier[name])
        items = items.join(earlier.drop(columns=items.columns, errors="ignore"))
        return replace(self, items=items, interactions=self.interactions.with_features(items))


def _table_of(ids: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index(ids, dtype=object))
