"""The rows of several files on one set of ids, so that lists and predictions can meet their truth."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from bench.data.grouping import group_rows, sort_within_groups
from bench.data.ids import all_integers, index_together
from bench.data.interactions import Interactions
from bench.data.spelling import check_spelling
from bench.data.tabular.table import Table
from bench.support.errors import InputError
from bench.support.messages import warn

_MANY_ITEMS = 100  # two sets of this size that share no item are of different kinds


@dataclass(frozen=True, eq=False)
class FileRows:
    """The rows of one file, whose `users` and `items` are indices into the ids that all files share."""

    table: Table
    users: np.ndarray
    items: np.ndarray
    user_ids: np.ndarray
    item_ids: np.ndarray

    def first_rows(self, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """A mask over `order`, which groups the rows by user, of each pair's first row."""
        return _first_of_each(self.items, order, starts, len(self.item_ids))


@njit(cache=True, nogil=True)
def _first_of_each(items: np.ndarray, order: np.ndarray, starts: np.ndarray, item_count: int) -> np.ndarray:
    first = np.empty(len(order), dtype=np.bool_)
    last_user = np.full(item_count, -1, dtype=np.int32)
    for user in range(len(starts) - 1):
        for place in range(starts[user], starts[user + 1]):
            first[place] = last_user[items[order[place]]] != user
            last_user[items[order[place]]] = user
    return first


def on_common_ids(tables: list[Table]) -> list[FileRows]:
    """Each table's rows, with users and items numbered alike in all of them."""
    users, user_ids = _index_role(tables, "user")
    items, item_ids = _index_role(tables, "item")
    return [
        FileRows(table, table_users, table_items, user_ids, item_ids)
        for table, table_users, table_items in zip(tables, users, items, strict=True)
    ]


def _index_role(tables: list[Table], role: str) -> tuple[list[np.ndarray], np.ndarray]:
    columns = [table.ids(role) for table in tables]
    origins = [table.origin for table in tables]
    names_by_origin = {}
    for number, (origin, ids) in enumerate(zip(origins, columns, strict=True), 1):
        unique_origin = f"{origin} no. {number}" if origins.count(origin) > 1 else origin
        names_by_origin[unique_origin] = ids.names
    check_spelling(role, names_by_origin, tables[0].format.ids, "ids")
    return index_together(*columns)


def as_interactions(given: FileRows) -> Interactions:
    """Truth or training rows. A pair that is repeated keeps its highest rating, whatever the row order."""
    table = given.table
    role = next((role for role in ("relevance", "rating") if role in table), None)
    ratings = table.numbers(role) if role else np.ones(len(table))
    data = Interactions(
        given.users,
        given.items,
        ratings,
        np.zeros(len(table)),
        given.user_ids,
        given.item_ids,
        role is not None,
    )
    if given.first_rows(*group_rows(given.users, len(given.user_ids))).all():
        return data
    order, starts = sort_within_groups(given.users, len(given.user_ids), -ratings)
    kept = np.sort(order[given.first_rows(order, starts)])
    warn(f"{table.origin}: {len(table) - len(kept):,} rows repeat a pair of user and item. Each pair counts once.")
    return data.take(kept)


def check_overlap(given: FileRows, truth: FileRows, train: Interactions) -> None:
    """Refuse a file that shares no ids with the truth. Ids of different kinds would otherwise score a quiet 0."""
    if not _overlap(given.users, truth.users):
        raise InputError(_no_overlap("user", given, truth))
    if _overlap(given.items, truth.items):
        return
    if train.item_counts[given.items].any() or given.table.format.ids == "text":
        return  # known items, which all miss
    problem = _no_overlap("item", given, truth)
    listed_ids = given.item_ids[np.unique(given.items)]
    true_ids = given.item_ids[np.unique(truth.items)]
    if all_integers(listed_ids) != all_integers(true_ids) or min(len(listed_ids), len(true_ids)) >= _MANY_ITEMS:
        raise InputError(f"{problem} If the ids are right, add ids=text.")
    warn(problem)  # a few short lists may well miss everything


def _overlap(listed: np.ndarray, true: np.ndarray) -> bool:
    # The first rows mostly settle it.
    return bool(np.isin(listed[:1_000], true[:1_000]).any() or np.isin(listed, true).any())


def _no_overlap(role: str, given: FileRows, truth: FileRows) -> str:
    def examples(rows: FileRows) -> str:
        ids = rows.user_ids[np.unique(rows.users)] if role == "user" else rows.item_ids[np.unique(rows.items)]
        return ", ".join(map(repr, ids[:3]))

    return (
        f"No {role} of {given.table.origin} (such as {examples(given)}) occurs in "
        f"{truth.table.origin} (such as {examples(truth)}). Are these a model's inner indices?"
    )


def at_rows_of(test: Interactions, given: FileRows, values: np.ndarray) -> np.ndarray:
    """`values`, one for each row of `given`, moved to the test rows with the same pair. Others get NaN."""
    rows = np.flatnonzero(~np.isnan(values))
    keys = given.users[rows].astype(np.int64) * len(given.item_ids) + given.items[rows]
    order = np.argsort(keys, kind="stable")
    rows = rows[order]
    keys = keys[order]
    conflicts = (keys[1:] == keys[:-1]) & (values[rows[1:]] != values[rows[:-1]])
    if conflicts.any():
        raise given.table.fault("item", rows[1:][conflicts][0], "has two different predictions. Keep one")
    # A pair beyond the last key lands on the appended entry, which matches none.
    places = np.searchsorted(keys, test.pair_keys())
    is_given = np.append(keys, -1)[places] == test.pair_keys()
    return np.where(is_given, np.append(values[rows], np.nan)[places], np.nan)
