"""The one shape that every source of ratings is read into."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.features.table import FeatureTable
from bench.data.grouping import sort_within_groups
from bench.data.ids import Ids, index_together, used_only
from bench.support.digest import digest

_NO_USERS, _NO_ITEMS = FeatureTable("user"), FeatureTable("item")
_COLUMNS = ("users", "items", "ratings", "timestamps")
_OPTIONAL_COLUMNS = ("positions", "is_relevant", "propensities")


class Compacted(NamedTuple):
    """Interactions over fewer ids, and the index that each of their users and items had before."""

    interactions: "Interactions"
    old_users: np.ndarray
    old_items: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Rows of (user, item, rating, timestamp), with users and items as indices into the id arrays.

    An algorithm's `fit` gets one, and reads `matrix`, `frame`, `sequences`, `user_ids`, `item_ids`, and the
    `_features` and `_vectors` of the users and the items.

    Attributes:
        ratings: all 1 where the data has none.
        timestamps: in seconds, and all 0 where the data has none.
        user_ids, item_ids: text, in ascending order, except that a model gets new ids last. An id needs no row.
        positions: order a user's rows of one time, so that a shuffle of the rows leaves the sequences as they were.
        user_table, item_table: the data set's whole tables of features.
        has_weights: the ratings are the weights of events, so a higher one says that the user did more with the item.
        is_relevant: for each row, whether its event is one that models are judged on. None stands for every row.
        propensities: for each row, the chance that its pair had of being among these rows, if that was given.
    """

    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray
    timestamps: np.ndarray
    user_ids: np.ndarray
    item_ids: np.ndarray
    has_ratings: bool = True
    positions: np.ndarray | None = None
    user_table: FeatureTable = _NO_USERS
    item_table: FeatureTable = _NO_ITEMS
    has_weights: bool = False
    is_relevant: np.ndarray | None = None
    propensities: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name in (*_COLUMNS, "user_ids", "item_ids", "propensities"):
            if (array := getattr(self, name)) is not None:
                array.flags.writeable = False
        for name in _OPTIONAL_COLUMNS:
            column = getattr(self, name)
            if column is not None and len(column) != len(self.users):
                object.__setattr__(self, name, None)  # it was that of the rows that these replace

    @classmethod
    def from_columns(
        cls, users: Ids, items: Ids, ratings: np.ndarray | None, timestamps: np.ndarray | None
    ) -> "Interactions":
        """From a file's columns. `ratings` and `timestamps` are None where it has none."""
        (user_indices,), user_ids = index_together(users)
        (item_indices,), item_ids = index_together(items)
        row_count = len(user_indices)
        return cls(
            user_indices,
            item_indices,
            np.ones(row_count) if ratings is None else ratings,
            np.zeros(row_count) if timestamps is None else timestamps,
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
        """The numbers of user ids and of item ids."""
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
    def user_features(self) -> pd.DataFrame | None:
        """A row for each of `user_ids`, or None if the data has no table of users."""
        return self.user_table.rows_of(self.user_ids)

    @cached_property
    def item_features(self) -> pd.DataFrame | None:
        """A row for each of `item_ids`, or None if the data has no table of items."""
        return self.item_table.rows_of(self.item_ids)

    @cached_property
    def user_vectors(self) -> sparse.csr_matrix:
        """`user_features` as numbers."""
        return self.user_table.required_vectors(self.user_ids)

    @cached_property
    def item_vectors(self) -> sparse.csr_matrix:
        """`item_features` as numbers."""
        return self.item_table.required_vectors(self.item_ids)

    @cached_property
    def user_counts(self) -> np.ndarray:
        """Each user's number of rows."""
        return np.bincount(self.users, minlength=self.shape[0])

    @cached_property
    def item_counts(self) -> np.ndarray:
        """Each item's number of rows."""
        return np.bincount(self.items, minlength=self.shape[1])

    @cached_property
    def item_popularity(self) -> np.ndarray:
        """Each item's number of rows or, in a log of weighted events, the sum of their weights."""
        return np.bincount(self.items, self.ratings if self.has_weights else None, self.shape[1]).astype(np.float64)

    @cached_property
    def digest(self) -> str:
        """Of the content. Stored comparisons record it, so the same rows must keep giving the same one."""
        features = None if self.item_features is None else self.item_features.to_dict("split")
        content: list[Any] = [self.users, self.items, self.ratings, self.timestamps]
        content += [self.user_ids, self.item_ids, self.has_ratings, features]
        if self.positions is not None:
            content.append(self.positions)
        if self.has_weights or self.is_relevant is not None:
            content += [self.has_weights, self.is_relevant]
        return digest(*content)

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

    def repeat_keys(self) -> np.ndarray:
        """One integer per row, which is equal for rows that repeat each other. A purchase does not repeat a view."""
        keys = self.pair_keys()
        return keys if self.is_relevant is None else 2 * keys + self.is_relevant

    def has_repeats(self) -> bool:
        keys = self.repeat_keys()
        keys.sort()
        return bool((keys[1:] == keys[:-1]).any())

    def relevant_rows(self) -> "Interactions":
        """The rows whose event is one that models are judged on."""
        return self if self.is_relevant is None else self.where(self.is_relevant)

    def pair_order(self) -> np.ndarray:
        """The rows by user, then item, and repeats in their own order."""
        keys = self.pair_keys()
        order = np.argsort(keys)  # several times as fast as a stable sort
        has_repeats = not np.diff(keys[order]).all()
        return np.argsort(keys, kind="stable") if has_repeats else order

    def take(self, rows: np.ndarray) -> "Interactions":
        """These rows, in this order, over the same ids."""
        columns = {name: getattr(self, name) for name in (*_COLUMNS, *_OPTIONAL_COLUMNS)}
        return replace(self, **{name: column[rows] for name, column in columns.items() if column is not None})

    def where(self, mask: np.ndarray) -> "Interactions":
        """The rows at which `mask` is true."""
        return self if mask.all() else self.take(np.flatnonzero(mask))

    def over_ids_of(self, other: "Interactions") -> "Interactions":
        """The rows whose user and item are among the ids of `other`, numbered as they are there."""
        users = pd.Index(other.user_ids).get_indexer(self.user_ids).astype(np.int32)[self.users]
        items = pd.Index(other.item_ids).get_indexer(self.item_ids).astype(np.int32)[self.items]
        over_other_ids = replace(self, users=users, items=items, user_ids=other.user_ids, item_ids=other.item_ids)
        return over_other_ids.where((users >= 0) & (items >= 0))

    def followed_by(self, *others: "Interactions | None") -> "Interactions":
        """These rows and then the others', which are over the same ids."""
        parts = [self, *(other for other in others if other)]
        if len(parts) == 1:
            return self
        optional = [name for name in _OPTIONAL_COLUMNS if all(getattr(part, name) is not None for part in parts)]
        joined: dict[str, Any] = dict.fromkeys(_OPTIONAL_COLUMNS)
        for name in (*_COLUMNS, *optional):
            joined[name] = np.concatenate([getattr(part, name) for part in parts])
        return replace(self, **joined)

    def first_of_each_pair(self) -> "Interactions":
        """Without the rows that repeat the user and item of an earlier row."""
        _, rows = np.unique(self.pair_keys(), return_index=True)
        return self if len(rows) == len(self) else self.take(np.sort(rows))

    def compact(self) -> Compacted:
        """A copy over only the users and items that have a row.

        It shares no writable array with this one, so an algorithm cannot alter the caller's data.
        """
        users, old_users = used_only(self.users, self.user_ids)
        items, old_items = used_only(self.items, self.item_ids)
        user_ids, item_ids = self.user_ids[old_users], self.item_ids[old_items]
        compacted = replace(self, users=users, items=items, user_ids=user_ids, item_ids=item_ids)
        return Compacted(compacted, old_users, old_items)


def concatenate(*parts: Interactions) -> Interactions:
    """The rows of all parts, in order, over the union of their ids, and with the first part's tables."""
    users, user_ids = index_together(*(Ids(part.users, part.user_ids) for part in parts))
    items, item_ids = index_together(*(Ids(part.items, part.item_ids) for part in parts))
    relevance = [part.is_relevant for part in parts if part.is_relevant is not None]
    return Interactions(
        np.concatenate(users),
        np.concatenate(items),
        np.concatenate([part.ratings for part in parts]),
        np.concatenate([part.timestamps for part in parts]),
        user_ids,
        item_ids,
        has_ratings=all(part.has_ratings for part in parts),
        user_table=parts[0].user_table,
        item_table=parts[0].item_table,
        has_weights=parts[0].has_weights,
        is_relevant=np.concatenate(relevance) if relevance else None,
    )
