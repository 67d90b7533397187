"""Another tool's output and its truth, from tables or TREC files, brought onto one set of ids."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numba import njit

from bench.data.grouping import group_rows, places_in_groups, sort_within_groups
from bench.data.ids import index_together
from bench.data.interactions import Interactions
from bench.data.list_layouts import from_nested, read_lists
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, RATING, USER, Column
from bench.data.tabular.formats import is_text
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.data.tabular.text import existing_file, read_lines
from bench.errors import InputError
from bench.messages import warn

Ordering = Literal["rank_then_id", "score_then_row", "score_then_text_descending"]

_SCORE = Column(("score", "prediction"), ("predicted", "predicted_rating", "pred", "est", "estimate", "rating"))
_ROLES = {
    "truth": {
        "rating": RATING,
        "relevance": Column(("relevance",), ("rel", "grade", "label", "relevant"), setting="rating"),
    },
    "train": {},
    "recommendations": {"rank": Column(("rank",), ("position", "pos")), "score": _SCORE},
    "predictions": {"score": _SCORE.needed()},
}
_TREC = {
    "truth": (re.compile(r"[^\s,;]+\s+(0|Q0)\s+\S+\s+-?\d+"), ("user", "iteration", "item", "relevance")),
    "recommendations": (
        re.compile(r"[^\s,;]+\s+(0|Q0)\s+\S+\s+\d+\s+\S+\s+\S+"),
        ("user", "iteration", "item", "rank", "score", "tag"),
    ),
}


@dataclass(frozen=True, eq=False)
class FileRows:
    """The rows of one file, with users and items as indices."""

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


def read_part(
    kind: str, source: Source, format: FileFormat, names: Mapping[str, str | None], row_order: bool = False
) -> Table:
    """`names` adds a spelling for user and item, since the files of one call may name their columns differently."""
    if isinstance(source, str) and kind in _TREC and is_text(source):
        pattern, header = _TREC[kind]
        head = [line.strip() for _, line in islice(read_lines(existing_file(source), format.encoding), 5)]
        if format.header is None and head and all(map(pattern.fullmatch, head)):
            format = format.but(header=header, layout="table")
    wanted = {
        role: replace(column.also(names.get(role)), required=True, setting=role)
        for role, column in (("user", USER), ("item", ITEM))
    } | _ROLES[kind]
    if kind == "train" and "train_rating" in names:  # only a metric of the user's own reads them
        wanted["rating"] = RATING
    if kind == "truth":
        wanted["rating"] = RATING.named(names.get("rating"), "rating")
        wanted["relevance"] = Column(()) if names.get("rating") else wanted["relevance"]
    for role in wanted.keys() & {"rank", "score"}:
        wanted[role] = wanted[role].named(names.get(f"{role}_column"), f"{role}_column")
    if kind == "recommendations":
        return read_lists(source, wanted, format, row_order)
    value = "prediction" if kind == "predictions" else "relevance"
    return read_table(from_nested(source, wanted, format, value), wanted, format)


def on_common_ids(tables: list[Table]) -> list[FileRows]:
    indexed = []
    for kind in ("user", "item"):
        columns = [table.ids(kind) for table in tables]
        origins = [table.origin for table in tables]
        origins = [f"{own} no. {number}" if origins.count(own) > 1 else own for number, own in enumerate(origins, 1)]
        check_spelling(
            kind, dict(zip(origins, (own.names for own in columns), strict=True)), tables[0].format.ids, "ids"
        )
        indexed.append(index_together(*columns))
    (users, user_ids), (items, item_ids) = indexed
    return [FileRows(*parts, user_ids, item_ids) for parts in zip(tables, users, items, strict=True)]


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


def check_overlap(given: FileRows, truth: FileRows) -> None:
    """Ids of different kinds would otherwise score a quiet 0."""
    for kind, own, other, ids in (
        ("user", given.users, truth.users, given.user_ids),
        ("item", given.items, truth.items, given.item_ids),
    ):
        if np.isin(own[:1_000], other[:1_000]).any() or np.isin(own, other).any():  # the first rows mostly settle it
            continue
        theirs, ours = (", ".join(map(repr, ids[np.unique(indices)[:3]])) for indices in (own, other))
        problem = (
            f"No {kind} of {given.table.origin} (such as {theirs}) occurs in {truth.table.origin} "
            f"(such as {ours}). Are these a model's inner indices?"
        )
        if kind == "user":
            raise InputError(problem)
        warn(problem)  # lists that miss everything are possible


def _in_list_order(
    given: FileRows, ordering: Ordering, tie_breaks: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows in order, where each user's start, and the keys that ordered them."""
    table, users, user_count = given.table, given.users, len(given.user_ids)
    if "rank" not in table and "score" not in table:
        raise InputError(
            f"{table.origin} needs a 'rank' or a 'score' column, to order each list. "
            "If its rows are in order, add row_order=true."
        )
    by_rank = "rank" in table and (ordering == "rank_then_id" or "score" not in table)
    keys = table.numbers("rank") if by_rank else -table.numbers("score", infinite=True)
    order, starts = sort_within_groups(users, user_count, keys)
    ordered_keys = keys[order]
    tied = (ordered_keys[1:] == ordered_keys[:-1]) & (np.diff(users[order]) == 0)
    if (ordering != "score_then_row" or tie_breaks is not None) and tied.any():
        if tie_breaks is None:
            by_text = ordering == "score_then_text_descending"
            tie_breaks = -np.argsort(np.argsort(given.item_ids))[given.items] if by_text else given.items
        order = np.lexsort((tie_breaks, keys, users))
    never = keys[order] == np.inf
    if never.any():
        order, starts = order[~never], group_rows(users[order[~never]], user_count)[1]
    return order, starts, keys


class OrderedLists(NamedTuple):
    """The lists, padded with -1; each row's place in its list; the count of repeats; whose lists ties decided."""

    lists: np.ndarray
    places: np.ndarray
    repeats: int
    tied: np.ndarray


def as_lists(given: FileRows, ordering: Ordering, depth: int, tie_breaks: np.ndarray | None = None) -> OrderedLists:
    """A repeated item keeps its first place, and the items after it move up."""
    order, starts, keys = _in_list_order(given, ordering, tie_breaks)
    first = given.first_rows(order, starts)
    repeats = int((~first).sum())
    if repeats:
        warn(f"{given.table.origin}: {repeats:,} rows repeat an item within a list. Each is credited once.")
        order = order[first]
        starts = group_rows(given.users[order], len(given.user_ids))[1]
    slots = places_in_groups(starts)
    lists = np.full((len(given.user_ids), min(depth, int(slots.max(initial=0)) + 1)), -1, dtype=np.int32)
    shown = order[is_shown := slots < depth]
    lists[given.users[shown], slots[is_shown]] = given.items[shown]
    places = np.full(len(given.users), np.nan)
    places[order] = slots + 1
    ordered_keys, tied = keys[order], np.zeros(len(lists), dtype=bool)
    level = np.flatnonzero(ordered_keys[1:] == ordered_keys[:-1]) + 1
    tied[given.users[order[level[(slots[level] > 0) & (slots[level] <= depth)]]]] = True
    return OrderedLists(lists, places, repeats, tied)


def at_rows_of(test: Interactions, given: FileRows, values: np.ndarray) -> np.ndarray:
    """`values`, one for each row of `given`, moved to the test rows with the same pair. Others get NaN."""
    rows = np.flatnonzero(~np.isnan(values))
    keys = given.users[rows].astype(np.int64) * len(given.item_ids) + given.items[rows]
    order = np.argsort(keys, kind="stable")
    rows, keys = rows[order], keys[order]
    conflicts = (keys[1:] == keys[:-1]) & (values[rows[1:]] != values[rows[:-1]])
    if conflicts.any():
        raise given.table.fault("item", rows[1:][conflicts][0], "has two different predictions. Keep one")
    places = np.searchsorted(keys, test.pair_keys())
    found = np.append(keys, -1)[places] == test.pair_keys()
    return np.where(found, np.append(values[rows], np.nan)[places], np.nan)
