"""A log's column of events: `dataset.weights` makes ratings of it, and `relevant_events` says which rows count."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from bench.data.ids import as_text
from bench.data.interactions import Interactions
from bench.data.spelling import comparable_label
from bench.data.tabular.columns import Column
from bench.data.tabular.table import Table
from bench.support.errors import InputError, unknown
from bench.support.messages import say
from bench.support.spec import NonNegative

EVENT = Column(
    ("event", "event_type"),
    ("event_name", "action", "action_type", "behavior", "behavior_type", "behaviour", "interaction_type"),
    required=True,
)
_MOST_NAMED = 50


def _keys_as_text(weights: Any) -> Any:
    return {str(event): weight for event, weight in weights.items()} if isinstance(weights, dict) else weights


Weights = Annotated[dict[str, NonNegative], BeforeValidator(_keys_as_text), Field(min_length=1)]


def _events_of(table: Table) -> list[str]:
    """The distinct events, in the order of the column's codes."""
    return [comparable_label(name) for name in as_text(table.labels("event").names)]


def _weight_by_event(weights: Mapping[str, float]) -> dict[str, float]:
    by_event: dict[str, float] = {}
    for event, weight in weights.items():
        if by_event.setdefault(comparable_label(event), weight) != weight:
            raise InputError(f"dataset.weights gives {event} two weights. Letter case does not tell events apart.")
    return by_event


def check_events(tables: Sequence[Table], weights: Mapping[str, float] | None, relevant: Sequence[str] | None) -> None:
    """Refuse a relevant event that none of a data set's files has, or whose rows its weight would remove."""
    present = sorted({event for table in tables for event in _events_of(table)})
    for event in relevant or ():
        if comparable_label(event) not in present:
            raise unknown("event in relevant_events:", event, present[:_MOST_NAMED])
        if _weight_by_event(weights or {}).get(comparable_label(event)) == 0:
            raise InputError(f"{event} is among relevant_events, so it needs a weight above 0 in dataset.weights.")


def _weighted(rows: Interactions, table: Table, weights: Mapping[str, float]) -> Interactions:
    by_event = _weight_by_event(weights)
    ratings = np.array([by_event.get(event, np.nan) for event in _events_of(table)])[table.labels("event").codes]
    table.refuse("event", np.isnan(ratings), "has no weight. Add it to dataset.weights, where 0 leaves its rows out")
    rows = replace(rows, ratings=ratings, has_ratings=True, has_weights=True)
    left_out = int((ratings == 0).sum())
    if left_out == len(rows):
        raise InputError(f"{table.origin}: dataset.weights gives every row the weight 0.")
    if not left_out:
        return rows
    say(f"{table.origin}: {left_out:,} of {len(rows):,} rows have the weight 0, and are left out.")
    return rows.where(ratings > 0).compact().interactions


def with_events(
    rows: Interactions, table: Table, weights: Mapping[str, float] | None, relevant: Sequence[str] | None
) -> Interactions:
    """The table's rows, each with the weight of its event as its rating, and with a mark if that event is relevant."""
    if relevant is not None:
        is_relevant = np.isin(_events_of(table), [comparable_label(event) for event in relevant])
        rows = replace(rows, is_relevant=is_relevant[table.labels("event").codes])
    return rows if weights is None else _weighted(rows, table, weights)
