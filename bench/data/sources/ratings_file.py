"""A table of ratings, or of plain interactions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from bench.data.dataset import Dataset
from bench.data.events import EVENT, Weights, check_events, with_events
from bench.data.filters import Duplicates
from bench.data.given.item_lists import one_item_a_row
from bench.data.ids import as_text
from bench.data.interactions import Interactions
from bench.data.outcomes import Outcome, find_outcomes, names_an_outcome, rows_of_yes
from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.data.specs import FileFormat, OptionalSource, source_name
from bench.data.spelling import comparable_label
from bench.data.tabular.columns import ABSENT, ITEM, RATING, TIMESTAMP, USER, Column
from bench.data.tabular.formats import is_text, kind_of
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.errors import InputError, unknown
from bench.support.messages import say
from bench.support.spec import Names, as_list

_ROLES = {"user": USER.needed(), "item": ITEM.needed(), "rating": RATING, "timestamp": TIMESTAMP}


def interactions_of(table: Table) -> Interactions:
    """Of a table with the roles user and item, and perhaps rating and timestamp."""
    return Interactions.from_columns(
        table.ids("user"),
        table.ids("item"),
        table.optional("rating", table.numbers),
        table.optional("timestamp", table.seconds),
    )


def read_known_layout(source: Source, header: tuple[str, ...] | None) -> Interactions:
    """A publisher's file, which has the columns of `header`, or else all four."""
    wanted = {role: column.needed() for role, column in _ROLES.items() if role in (header or _ROLES)}
    return interactions_of(read_table(source, wanted, FileFormat(header=header)))


def _conditions(where: Any) -> Any:
    """COLUMN=VALUE is short for {COLUMN: VALUE}."""
    if isinstance(where, str):
        if "=" not in where:
            raise ValueError("should be COLUMN=VALUE, or {COLUMN:[VALUE,VALUE]}")
        where = dict([where.split("=", 1)])
    if not isinstance(where, dict):
        return where
    return {column: [str(value) for value in as_list(values) or ()] for column, values in where.items()}


def _meets(table: Table, column: str, values: tuple[str, ...]) -> np.ndarray:
    """For each row, whether its cell in `column` is one of `values`."""
    cells = table.labels(f"where {column}", blanks=True)
    labels = as_text(cells.names)
    present = [comparable_label(label) for label in labels]
    for value in values:
        if comparable_label(value) not in present:
            raise unknown(f"value of {column} in dataset.where:", value, labels[:50])
    return np.isin(present, [comparable_label(value) for value in values])[cells.codes]


def _rows_where(table: Table, where: dict[str, tuple[str, ...]]) -> Table:
    masks = [_meets(table, column, values) for column, values in where.items()]
    kept = np.flatnonzero(np.all(masks, axis=0))
    if not len(kept):
        raise InputError(f"dataset.where leaves nothing of {table.origin}.")
    say(f"{table.origin}: dataset.where kept {len(kept):,} of {len(table):,} rows.")
    return table.take(kept)


class RatingsFile(RatingsSource, FileFormat):
    """A user's file, or a table in memory.

    Attributes:
        path: None under split=files, which names a file for each part.
        user, item, rating, timestamp: the columns' headings, where they are not the usual ones.
        outcome: the column that says whether a row is an interaction at all, such as a click.
        where: for each of some columns, the values whose rows are kept.
        event: the heading of the column of events, if it is not a usual one.
        weights: the rating that a row gets for each event.
        relevant_events: the events that models are judged on. The protocol sets it, through `judged_on`.
    """

    name: str = "file"
    reader: str = "ratings_file"
    path: OptionalSource = None
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    timestamp: str | None = None
    outcome: str | None = None
    where: Annotated[dict[str, Names] | None, BeforeValidator(_conditions)] = None
    event: str | None = None
    weights: Weights | None = None
    relevant_events: Names | None = None

    @property
    def reads_events(self) -> bool:
        return self.weights is not None or self.relevant_events is not None

    @property
    def usual_duplicates(self) -> Duplicates:
        return "latest" if self.weights is None else "sum"

    def judged_on(self, events: tuple[str, ...]) -> "RatingsFile":
        return self.but(relevant_events=events)

    def read(self) -> Dataset:
        if self.path is None:
            raise InputError("Give the file to read: dataset.path=FILE.")
        return Dataset(self.read_file(self.path), Provenance(source_name(self.path), of_events=self.reads_events))

    def items_file(self) -> Source | None:
        """Without `dataset.items`, RecBole's NAME.item serves if it lies beside NAME.inter."""
        if self.items is not None or not source_name(self.path).endswith(".inter"):
            return self.items
        beside = Path(self.path).expanduser().with_suffix(".item")
        if not beside.is_file():
            return None
        say(f"The items' features are read from {beside}. dataset.items=FILE overrules that.")
        return str(beside)

    def read_file(self, source: Source) -> Interactions:
        return self.read_files([source])[0]

    def read_files(self, sources: Sequence[Source]) -> list[Interactions]:
        """The interactions of each file. They are read together, since one part's few ratings may hide the scale."""
        tables = one_item_a_row([self._table(source) for source in sources])
        if self.reads_events:
            check_events(tables, self.weights, self.relevant_events)
        is_chosen_already = self.outcome is None and any(map(names_an_outcome, self.where or ()))
        outcomes = find_outcomes(tables, "none" if is_chosen_already else self.outcome, self.rating)
        return [self._interactions(table, outcome) for table, outcome in zip(tables, outcomes, strict=True)]

    def _table(self, source: Source) -> Table:
        wanted = {role: column.named(getattr(self, role), f"dataset.{role}") for role, column in _ROLES.items()}
        wanted |= self._columns_for_events()
        conditions = {f"where {name}": Column((name,), required=True) for name in self.where or ()}
        table = read_table(source, wanted | conditions, self, "dataset.")
        if self.path is not None:
            self._refuse_keys_of_other_formats(source)
        return _rows_where(table, self.where) if self.where else table

    def _columns_for_events(self) -> dict[str, Column]:
        if not self.reads_events:
            if self.event is not None:
                raise InputError("dataset.event needs dataset.weights or relevant_events, as in relevant_events=[buy].")
            return {}
        columns = {"event": EVENT.named(self.event, "dataset.event")}
        if self.weights is None:
            return columns
        if (self.rating or "none").lower() != "none":
            raise InputError("Give dataset.weights or dataset.rating, not both: a row's weight is its rating.")
        return columns | {"rating": ABSENT}

    def _refuse_keys_of_other_formats(self, source: Source) -> None:
        name = source_name(source)
        is_text_file = isinstance(source, str) and is_text(source)
        applies = {"sheet": kind_of(name) in (".xlsx", ".xlsm"), "layout": is_text_file, "separator": is_text_file}
        for key, does_apply in applies.items():
            if getattr(self, key) and not does_apply:
                raise InputError(f"dataset.{key} does not apply to {name}.")

    def _interactions(self, table: Table, outcome: Outcome | None) -> Interactions:
        unused = [name for name in table.unused if outcome is None or name != outcome.heading]
        absent = [role for role in _ROLES if role not in table and getattr(self, role) is None]
        if self.weights is not None and "rating" in absent:
            absent.remove("rating")
        if unused and absent:
            keys = " or ".join(f"dataset.{role}=COLUMN" for role in absent)
            say(
                f"{table.origin}: no {' or '.join(absent)} column was recognised among {', '.join(unused[:8])}. "
                f"If there is one, name it with {keys}."
            )
        if outcome and outcome.heading == table.headings.get("rating"):
            table = table.with_column("rating", outcome.values)
            if self.min_rating is None and outcome.values.min() <= 0 and outcome.values.max() == 1:
                table = table.without("rating")  # only ones are left, which any model would predict without error
        table = rows_of_yes(table, outcome)
        rows = interactions_of(table)
        return with_events(rows, table, self.weights, self.relevant_events) if self.reads_events else rows
