"""A yes-or-no column, such as `clicked`, says which rows are interactions. A row of no is not one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.tabular.columns import TIMESTAMP, normalized_heading
from bench.data.tabular.numbers import BLANKS, BOOLEANS
from bench.data.tabular.table import Table
from bench.support.errors import InputError, excerpt, unknown
from bench.support.messages import say

_OUTCOME_NAME = re.compile(
    "(is|has|was|did|user)?"
    "(labels?|target|y|ytrue|truth|groundtruth|outcome|response|feedback|reward|positive|rel|relevant|relevance"
    "|click(s|ed)?|purchase[sd]?|buy|bought|ordered|conver(t|ted|sion)|liked?|watch(ed)?|viewed|play(s|ed)?|playcount"
    "|listened|interact(ed|ion)|engaged|accepted|booked|installed|recommended)"
    "(flag|label|count)?"
)
_COUNT_NAME = re.compile("(click|purchase|play)(s|count)?")
_GRADE_NAMES = ("label", "relevance", "rel", "relevant")
_ROW_NUMBER = re.compile(r"(unnamed\d+|index|level0|indexlevel0|id|row|rank|position)?")
_PARTICIPLES = ("liked", "click", "clicked", "relevant", "purchased", "watched")
_YES_WORDS = ("positive", "pos", "like", *_PARTICIPLES)
_NEGATED = tuple(negation + word for negation in ("no", "not", "non", "un") for word in _PARTICIPLES)
_NO_WORDS = ("negative", "neg", "dislike", "disliked", "irrelevant", *_NEGATED)
_WORDS = BOOLEANS | dict.fromkeys(_YES_WORDS, True) | dict.fromkeys(_NO_WORDS, False)
_MOST_SPELLINGS = 20


class Outcome(NamedTuple):
    """A column's name, and its value in each row. A value above 0 is a yes."""

    heading: str
    values: np.ndarray


def names_an_outcome(heading: str) -> bool:
    """Whether a heading is like `clicked`, `is_purchase` or `label`."""
    return _OUTCOME_NAME.fullmatch(normalized_heading(heading)) is not None


def _value(spelling: str) -> float | None:
    """1 for a yes, 0 for a no, a number as it is, NaN for a blank, and None for other text."""
    if spelling.lower() in BLANKS:
        return np.nan
    if normalized_heading(spelling) in _WORDS:
        return float(_WORDS[normalized_heading(spelling)])
    with suppress(ValueError):
        return float(spelling.replace(",", "."))
    return None


def _levels(table: Table, role: str) -> set[float | None]:
    """The column's distinct values, without blanks. None stands for other text, and for many values."""
    column = table.columns[role]
    with suppress(pa.ArrowException):
        for rows in (column[:1_000], column):  # the first rows rule most columns out
            spellings = pc.unique(rows)
            if len(spellings) > _MOST_SPELLINGS:
                return {None}
        values = [_value(str(spelling).strip()) for spelling in spellings.to_pylist()]
        return {value for value in values if value is None or not np.isnan(value)}
    return {None}


def _is_yes_or_no(levels: set[float | None]) -> bool:
    return levels in ({0, 1}, {-1, 1})


def _read(table: Table, role: str) -> Outcome:
    if table.holds_text(role):
        labels = table.labels(role)
        values = np.array([_value(str(name)) for name in labels.names], dtype=np.float64)[labels.codes]
        remedy = f"Correct it, or give {table.prefix}outcome=none if the column is no outcome"
        table.refuse(role, np.isnan(values), f"is neither a yes nor a no. {remedy}")
        return Outcome(table.headings[role], values)
    return Outcome(table.headings[role], table.numbers(role))


def _outcomes_by_name(table: Table) -> Iterator[Outcome]:
    """The columns whose name and values both say that they are an outcome."""
    if "relevance" in table:
        yield _read(table, "relevance")
    if "rating" in table:
        heading = normalized_heading(table.headings["rating"])
        if _COUNT_NAME.fullmatch(heading) or (names_an_outcome(heading) and _levels(table, "rating") <= {0, 1}):
            yield _read(table, "rating")
    named = table.by_heading([name for name in table.unused if names_an_outcome(name)])
    for name in named.columns:
        if _holds_outcomes(named, name, has_ratings="rating" in table):
            yield _read(named, name)


def _holds_outcomes(table: Table, name: str, has_ratings: bool) -> bool:
    """Whether a column with an outcome's name is one. A `label` may also be a record's, and `plays` an item's."""
    levels = _levels(table, name)
    if not levels or table.is_nested(name):
        return False
    answers = levels - {None}
    if answers and (answers <= {0, 1} or answers <= {-1, 1}) and (answers != {1} or None not in levels):
        return True  # any other value among them is an error when it is read
    if table.holds_text(name):
        return normalized_heading(name) in _GRADE_NAMES and len(pc.unique(table.text(name))) == 2
    return not has_ratings and (
        normalized_heading(name) in _GRADE_NAMES or _COUNT_NAME.fullmatch(normalized_heading(name)) is not None
    )


def _describes_ids(table: Table, values: np.ndarray) -> bool:
    """Whether the values belong to the users or to the items, as a sex does, and not to their pairs."""
    for role in ("user", "item"):
        ids = table.ids(role)
        if len(table) >= 3 * len(ids.names) and pd.Series(values).groupby(ids.codes).nunique().max() == 1:
            return True
    return False


def _refuse_unknown_outcomes(table: Table) -> None:
    """Where nothing else says how a user took an item, any yes-or-no column might."""
    names = [
        name
        for name in table.unused
        if not (TIMESTAMP.places([name]) or _ROW_NUMBER.fullmatch(normalized_heading(name)))
    ]
    others = table.by_heading(names)
    for name in names:
        if _is_yes_or_no(_levels(others, name)) and not _describes_ids(table, others.labels(name, blanks=True).codes):
            raise InputError(
                f"{table.origin}: {excerpt(name)} holds yes or no. If a no means that the user did not take the item, "
                f"add {table.prefix}outcome={name}. If every row is an interaction, add {table.prefix}outcome=none."
            )


def _guessed_outcome(table: Table, rating_is_outcome: bool, named_rating: str | None) -> Outcome | None:
    outcomes = list(_outcomes_by_name(table))
    if rating_is_outcome and "rating" in table:
        outcomes.append(_read(table, "rating"))
    if not outcomes:
        if "rating" not in table:
            _refuse_unknown_outcomes(table)
        return None
    named_by_user = [outcome for outcome in outcomes if outcome.heading == named_rating]
    chosen, *rivals = named_by_user or outcomes
    for rival in rivals:
        if not np.array_equal(rival.values > 0, chosen.values > 0):
            raise InputError(
                f"{table.origin}: {excerpt(chosen.heading)} and {excerpt(rival.heading)} could each say which rows "
                f"are interactions. Name one with {table.prefix}outcome=COLUMN, or keep every row with "
                f"{table.prefix}outcome=none."
            )
    return chosen


def find_outcomes(tables: Sequence[Table], named: str | None, named_rating: str | None) -> list[Outcome | None]:
    """Each table's outcome, if it has one. The tables are parts of one data set, so their ratings share a scale.

    `named` and `named_rating` are the user's settings `outcome` and `rating`.
    """
    if named is None:
        scale = {level for table in tables if "rating" in table for level in _levels(table, "rating")}
        return [_guessed_outcome(table, _is_yes_or_no(scale), named_rating) for table in tables]
    if named.lower() == "none":
        return [None] * len(tables)
    outcomes: list[Outcome | None] = []
    for table in tables:
        headings = [name for name in table.header if normalized_heading(name) == normalized_heading(named)]
        outcomes.append(_read(table.by_heading(headings[:1]), headings[0]) if headings else None)
    if not any(outcomes):
        raise unknown(f"column in {tables[0].prefix}outcome:", named, tables[0].header)
    return outcomes


def count_noes(table: Table, outcome: Outcome, fate: str) -> int:
    """Count the rows of no, and say their `fate`, such as "are left out". It is an error if there is no yes."""
    noes = int((outcome.values <= 0).sum())
    heading = excerpt(outcome.heading)
    overruling = f"{table.prefix}outcome=none takes every row as an interaction."
    if noes == len(table):
        raise InputError(f"{table.origin}: every row has a no in {heading}. {overruling}")
    if noes:
        say(f"{table.origin}: {noes:,} of {len(table):,} rows have a no in {heading}, and {fate}. {overruling}")
    return noes


def rows_of_yes(table: Table, outcome: Outcome | None) -> Table:
    """The table without its rows of no."""
    if outcome is None or not count_noes(table, outcome, "are left out"):
        return table
    return table.take(np.flatnonzero(outcome.values > 0))
