"""The one shape that every source of ratings is read into."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.grouping import sort_within_groups
from bench.data.ids import Ids, index_together, used_only
from bench.support.digest import digest


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Rows of (user, item, rating, timestamp), with users and items as indices into the id arrays.

    An algorithm's `fit` gets one, and reads `matrix`, `frame`, `sequences`, `user_ids`, `item_ids` and
    `item_features`. Without ratings every rating is 1, and without timestamps every timestamp is 0.
    `positions` order a user's rows of one time, so that a shuffle of the rows leaves the sequences as they were.
    """

    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray
    timestamps: np.ndarray
    user_ids: np.ndarray
    item_ids: np.ndarray
    has_ratings: bool = True
    item_features: pd.DataFrame | None = None
    positions: np.ndarray | None = None

    def __post_init__(self) -> None:
        for array in (self.users, self.items, self.ratings, self.timestamps, self.user_ids, self.item_ids):
            array.flags.writeable = False
        if self.positions is not None and len(self.positions) != len(self.users):
            object.__setattr__(self, "positions", None)  # they were those of the rows that these replace

    @classmethod
    def from_columns(
        cls, users: Ids, items: Ids, ratings: np.ndarray | None, timestamps: np.ndarray | None
    ) -> "Interactions":
        (user_indices,), user_ids = index_together(users)
        (item_indices,), item_ids = index_together(items)
        rows = len(user_indices)
        return cls(
            user_indices,
            item_indices,
            np.ones(rows) if ratings is None else ratings,
            np.zeros(rows) if timestamps is None else timestamps,
            user_ids,
            item_ids,
            has_ratings=ratings is not None,
        )

    def __len__(self) -> int:
        return len(self.users)

    def __repr__(self) -> str:
        return f"Interactions({len(self):,} rows, {self.shape[0]:,} users x {self.shape[1]:,} items)"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.user_ids), len(self.item_ids)

    @property
    def has_timestamps(self) -> bool:
        return len(self) > 0 and bool(self.timestamps.min() < self.timestamps.max())

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"user": self.users, "item": self.items, "rating": self.ratings, "timestamp": self.timestamps}
        )

    @cached_property
    def matrix(self) -> sparse.csr_matrix:
        """Ratings, users x items. A rating of 0 is a stored entry, and those of a repeated pair add up."""
        return sparse.csr_matrix((self.ratings, (self.users, self.items)), shape=self.shape)

    @cached_property
    def sequences(self) -> list[np.ndarray]:
        """Each user's items, oldest first."""
        order, starts = self.sequence_order()
        return np.split(self.items[order].astype(np.int64), starts[1:-1])

    @cached_property
    def user_counts(self) -> np.ndarray:
        return np.bincount(self.users, minlength=self.shape[0])

    @cached_property
    def item_counts(self) -> np.ndarray:
        return np.bincount(self.items, minlength=self.shape[1])

    @cached_property
    def digest(self) -> str:
        features = None if self.item_features is None else self.item_features.to_dict("split")
        columns = (self.users, self.items, self.ratings, self.timestamps)
        positions = () if self.positions is None else (self.positions,)
        return digest(*columns, self.user_ids, self.item_ids, self.has_ratings, features, *positions)

    def sequence_order(self) -> tuple[np.ndarray, np.ndarray]:
        """`order` and `starts` such that user u's rows, oldest first, are `order[starts[u]:starts[u + 1]]`.

        Rows of one time go by their positions, or without those by their own order.
        """
        if self.positions is None:
            return sort_within_groups(self.users, self.shape[0], self.timestamps)
        by_position = sort_within_groups(self.users, self.shape[0], self.positions)[0]
        order, starts = sort_within_groups(self.users[by_position], self.shape[0], self.timestamps[by_position])
        return by_position[order], starts

    def pair_keys(self) -> np.ndarray:
        """One integer per row that sorts by user, then item."""
        return self.users.astype(np.int64) * self.shape[1] + self.items

    def pair_order(self) -> np.ndarray:
        """The rows by user, then item, and repeats in their own order."""
        keys = self.pair_keys()
        order = np.argsort(keys)  # several times as fast as a stable sort
        return order if np.diff(keys[order]).all() else np.argsort(keys, kind="stable")

    def take(self, rows: np.ndarray) -> "Interactions":
        """These rows, in this order, over the same ids."""
        return replace(
            self,
            users=self.users[rows],
            items=self.items[rows],
            ratings=self.ratings[rows],
            timestamps=self.timestamps[rows],
            positions=None if self.positions is None else self.positions[rows],
        )

    def where(self, mask: np.ndarray) -> "Interactions":
        """The rows at which `mask` is true."""
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def over_ids_of(self, other: "Interactions") -> "Interactions":
        """The rows whose user and item are among the ids of `other`, numbered as they are there."""
        users = pd.Index(other.user_ids).get_indexer(self.user_ids).astype(np.int32)[self.users]
        items = pd.Index(other.item_ids).get_indexer(self.item_ids).astype(np.int32)[self.items]
        renumbered = replace(
            self,
            users=users,
            items=items,
            user_ids=other.user_ids,
            item_ids=other.item_ids,
            item_features=other.item_features,
        )
        return renumbered.where((users >= 0) & (items >= 0))

    def followed_by(self, *others: "Interactions | None") -> "Interactions":
        """These rows and then the others', which are over the same ids."""
        parts = [self, *filter(None, others)]
        if len(parts) == 1:
            return self
        columns = ["users", "items", "ratings", "timestamps"]
        if all(part.positions is not None for part in parts):
            columns.append("positions")
        joined: Any = {name: np.concatenate([getattr(part, name) for part in parts]) for name in columns}
        return replace(self, **{"positions": None} | joined)

    def first_of_each_pair(self) -> "Interactions":
        rows = np.unique(self.pair_keys(), return_index=True)[1]
        return self if len(rows) == len(self) else self.take(np.sort(rows))

    def compact(self) -> tuple["Interactions", np.ndarray, np.ndarray]:
        """A copy over only the users and items that have a row, and their old indices.

        It shares nothing writable with this one, so an algorithm cannot alter the caller's data.
        """
        users, old_users = used_only(self.users, self.user_ids)
        items, old_items = used_only(self.items, self.item_ids)
        features = self.item_features
        compacted = replace(
            self,
            users=users,
            items=items,
            user_ids=self.user_ids[old_users],
            item_ids=self.item_ids[old_items],
            item_features=None if features is None else features.take(old_items).reset_index(drop=True),
        )
        return compacted, old_users, old_items

    def with_features(self, catalog: pd.DataFrame | None) -> "Interactions":
        """Attach the rows of `catalog`, which is indexed by item id, in the order of `item_ids`."""
        if catalog is None:
            return self
        blanks = {name: "" for name, column in catalog.items() if pd.api.types.is_string_dtype(column)}
        return replace(self, item_features=catalog.reindex(self.item_ids).fillna(blanks).reset_index(drop=True))


def concatenate(*parts: Interactions) -> Interactions:
    """The rows of all parts, in order, over the union of their ids."""
    users, user_ids = index_together(*(Ids(part.users, part.user_ids) for part in parts))
    items, item_ids = index_together(*(Ids(part.items, part.item_ids) for part in parts))
    return Interactions(
        np.concatenate(users),
        np.concatenate(items),
        np.concatenate([part.ratings for part in parts]),
        np.concatenate([part.timestamps for part in parts]),
        user_ids,
        item_ids,
        has_ratings=all(part.has_ratings for part in parts),
    )
