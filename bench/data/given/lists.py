"""Another tool's output and its truth, from tables or TREC files, brought onto one set of ids."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numba import njit

from bench.data.given.list_layouts import from_nested, read_lists
from bench.data.grouping import group_rows, places_in_groups, sort_within_groups
from bench.data.ids import all_integers, index_together
from bench.data.interactions import Interactions
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, RATING, TIMESTAMP, USER, Column, plain
from bench.data.tabular.formats import is_text
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.data.tabular.text import existing_file, read_lines
from bench.support.errors import InputError, excerpt
from bench.support.messages import warn

Ordering = Literal["rank_then_id", "score_then_row", "score_then_text_descending"]

# From the users and items of some rows, a key for each. Among equal scores, the lower key comes first.
TieKeys = Callable[[np.ndarray, np.ndarray], np.ndarray]

_PREDICTED = ("pred", "preds", "predict", "predicted", "prediction", "est", "estimate", "estimated", "hat")
_PREDICTION = Column(
    tuple(
        name
        for word in _PREDICTED
        for what in ("", "rating", "score", "value", "y", "r")
        for name in (f"{word}_{what}", f"{what}_{word}")
    )
)
_SCORE = Column(("score", "prediction"), _PREDICTION.names, last_resorts=("rating",))
_NO_PREDICTION = re.compile(r"true|truth|actual|label|^rui$|^(unnamed\d+|index|id|rank|position)$")
_MANY_ITEMS = 100
_ROLES = {
    "truth": {
        "rating": RATING,
        "relevance": Column(("relevance",), ("rel", "grade", "label", "relevant"), setting="outcome"),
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
    rating = names.get("rating")
    if kind == "train" and str(rating).lower() != "none":
        wanted["rating"] = replace(RATING, names=(rating, *RATING.names)) if rating else RATING
    if kind == "truth":
        wanted["rating"] = RATING.named(rating, "rating")
        if rating or names.get("outcome"):
            wanted["relevance"] = Column(())
    for role in wanted.keys() & {"rank", "score"}:
        wanted[role] = wanted[role].named(names.get(f"{role}_column"), f"{role}_column")
    if kind == "recommendations":
        table = read_lists(source, wanted, format, row_order)
    else:
        value = "prediction" if kind == "predictions" else "relevance"
        table = read_table(from_nested(source, wanted, format, value), wanted, format)
    if "score" in table and "rank" not in table and not names.get("score_column"):
        _refuse_rival_scores(table)
    return table


def _rival_scores(table: Table) -> list[str]:
    """The other columns of numbers, any of which could hold the model's output."""
    names = [name for name in table.unused if not (_NO_PREDICTION.search(plain(name)) or TIMESTAMP.places([name]))]
    others = table.by_heading(names)
    return [name for name in names if not others.holds_text(name)]


def _which_score(table: Table, rival: str) -> InputError:
    return InputError(
        f"{table.origin}: {excerpt(table.headings['score'])} could be the true rating, and {excerpt(rival)} the "
        "model's score. Name the model's with score_column=COLUMN."
    )


def _refuse_rival_scores(table: Table) -> None:
    """`rating` and `score` are also names of the truth, which many files carry along."""
    heading = plain(table.headings["score"])
    if heading == "rating" and (rivals := _rival_scores(table)):
        raise _which_score(table, rivals[0])
    if heading == "score" and (places := _PREDICTION.places(table.unused)):
        raise _which_score(table, table.unused[places[0]])


def refuse_copied_truth(given: FileRows, test: Interactions) -> None:
    """Scores that equal every true rating are no prediction, if the file has another column that could be."""
    table = given.table
    if "score" not in table or "rank" in table or not test.has_ratings or not (rivals := _rival_scores(table)):
        return
    scores = at_rows_of(test, given, table.numbers("score", infinite=True))
    is_scored = ~np.isnan(scores)
    if is_scored.any() and np.array_equal(scores[is_scored], test.ratings[is_scored]):
        raise _which_score(table, rivals[0])


def on_common_ids(tables: list[Table]) -> list[FileRows]:
    indexed = []
    for kind in ("user", "item"):
        columns = [table.ids(kind) for table in tables]
        origins = [table.origin for table in tables]
        origins = [
            f"{name} no. {number}" if origins.count(name) > 1 else name for number, name in enumerate(origins, 1)
        ]
        check_spelling(
            kind, dict(zip(origins, (ids.names for ids in columns), strict=True)), tables[0].format.ids, "ids"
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


def check_overlap(given: FileRows, truth: FileRows, train: Interactions) -> None:
    """Ids of different kinds would otherwise score a quiet 0."""
    for kind, listed, true, ids in (
        ("user", given.users, truth.users, given.user_ids),
        ("item", given.items, truth.items, given.item_ids),
    ):
        if (
            np.isin(listed[:1_000], true[:1_000]).any() or np.isin(listed, true).any()
        ):  # the first rows mostly settle it
            continue
        theirs, ours = ids[np.unique(listed)], ids[np.unique(true)]
        problem = (
            f"No {kind} of {given.table.origin} (such as {', '.join(map(repr, theirs[:3]))}) occurs in "
            f"{truth.table.origin} (such as {', '.join(map(repr, ours[:3]))}). Are these a model's inner indices?"
        )
        if kind == "user":
            raise InputError(problem)
        if train.item_counts[listed].any() or given.table.format.ids == "text":
            continue  # known items, which all miss
        if all_integers(theirs) != all_integers(ours) or min(len(theirs), len(ours)) >= _MANY_ITEMS:
            raise InputError(f"{problem} If the ids are right, add ids=text.")
        warn(problem)  # a few short lists may well miss everything


def _ranks(given: FileRows) -> np.ndarray:
    """Whole numbers, or the mean places that pandas gives to ties. Other fractions are scores, best last."""
    ranks = given.table.numbers("rank")
    is_fraction = ranks != np.rint(ranks)
    if is_fraction.any() and not np.array_equal(ranks, pd.Series(ranks).groupby(given.users).rank()):
        remedy = "If the column holds scores, call it score, or give rank_column=none score_column=COLUMN"
        given.table.refuse("rank", is_fraction, f"is a fraction, and so no rank. {remedy}")
    return ranks


def _in_list_order(
    given: FileRows, ordering: Ordering, tie_keys: TieKeys | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows in order, where each user's start, and the keys that ordered them."""
    table, users, user_count = given.table, given.users, len(given.user_ids)
    if "rank" not in table and "score" not in table:
        raise InputError(
            f"{table.origin} needs a 'rank' or a 'score' column, to order each list. "
            "If its rows are in order, add row_order=true."
        )
    by_rank = "rank" in table and (ordering == "rank_then_id" or "score" not in table)
    keys = _ranks(given) if by_rank else -table.numbers("score", infinite=True)
    order, starts = sort_within_groups(users, user_count, keys)
    ordered_keys = keys[order]
    tied = (ordered_keys[1:] == ordered_keys[:-1]) & (np.diff(users[order]) == 0)
    if (ordering != "score_then_row" or tie_keys) and tied.any():
        if tie_keys:
            tie_breaks = tie_keys(users, given.items)
        elif ordering == "score_then_text_descending":
            tie_breaks = -np.argsort(np.argsort(given.item_ids))[given.items]
        else:
            tie_breaks = given.items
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


def as_lists(given: FileRows, ordering: Ordering, depth: int, tie_keys: TieKeys | None = None) -> OrderedLists:
    """A repeated item keeps its first place, and the items after it move up."""
    order, starts, keys = _in_list_order(given, ordering, tie_keys)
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
