"""Lists that do not come as one row for each item: one row for each user, and ranx's nested JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bench.data.given.item_lists import is_list_column, unfolded
from bench.data.specs import FileFormat
from bench.data.tabular.columns import Column, MissingColumn
from bench.data.tabular.formats import kind_of
from bench.data.tabular.frames import in_memory
from bench.data.tabular.json_tables import is_nested, read_document, saved_by_pandas
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.errors import InputError, excerpt
from bench.support.messages import say

_WHOLE_LIST = Column(
    ("items", "item_ids", "recommendations", "recommended", "recs", "predictions", "prediction", "labels", "products")
)


def from_nested_json(source: Source, wanted: Mapping[str, Column], format: FileFormat, value_heading: str) -> Source:
    """{user: {item: value}} or {user: [items]} becomes a table, as does pandas' JSON. Others are left as they are.

    `value_heading` says what the values are: `score`, `prediction` or `relevance`.
    """
    if not (isinstance(source, str) and kind_of(source) == ".json"):
        return source
    document = read_document(source, format.encoding)
    if not is_nested(document):
        return source
    frame = saved_by_pandas(source, document, wanted["user"])
    if frame is None:
        frame = pd.DataFrame(_nested_rows(source, document, value_heading), columns=["user", "item", value_heading])
    return in_memory(frame, source)


def _nested_rows(name: str, items_by_user: dict[str, Any], value_heading: str) -> list[tuple[str, Any, Any]]:
    if all(isinstance(items, dict) for items in items_by_user.values()):
        return [(user, item, value) for user, values in items_by_user.items() for item, value in values.items()]
    if value_heading == "prediction":
        raise InputError(f"{name} holds lists, and predictions need a value for each item.")
    if any(isinstance(item, list | dict) for items in items_by_user.values() for item in items):
        raise InputError(f"{name} holds lists of pairs or records. Save {{user: [ids]}} or {{user: {{id: score}}}}.")
    rows = []
    for user, items in items_by_user.items():
        for place, item in enumerate(items):
            value = 1 if value_heading == "relevance" else len(items) - place
            rows.append((user, None if item is None else str(item), value))
    return rows


def _in_order_of_cells(table: Table, role: str) -> Table:
    """From a row for each user, whose cell in `role` is their list, to a ranked row for each item."""
    say(f"{table.origin}: {excerpt(table.headings[role])} is read as each user's whole list, best first.")
    table.refuse("user", pd.Series(table.ids("user").codes).duplicated().to_numpy(), "has a second list. Keep one")
    if not table.is_nested(role):
        is_set = pc.match_substring_regex(table.text(role), r"^\{.*,").to_numpy()
        table.refuse(role, is_set, "is a set or a mapping, which has no order. Save a list of the ids")
    if "score" in table and table.holds_text("score"):
        raise table.fault("score", 0, "may order the list. If the list is best first, add score_column=none")
    rows = unfolded(table.without("score").without("rank"), role)
    return rows.with_column("rank", np.arange(len(rows)))


def _one_row_each(table: Table) -> bool:
    return len(table.ids("user").names) == len(table)


def _any_item_matches(table: Table, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(table.text("item"), pattern)).as_py())


def _from_list_column(source: Source, wanted: Mapping[str, Column], format: FileFormat) -> Table:
    """From a table without an item column, which may have one like `recommendations`."""
    columns = {"user": wanted["user"], "list": _WHOLE_LIST.needed(), "rank": wanted["rank"]}
    table = read_table(source, columns, format)
    if table.headings["list"].lower().startswith("prediction") and ("rank" in table or not _one_row_each(table)):
        raise MissingColumn("These are scores, and the items' column has an unknown name.")
    if "rank" in table:
        return table.with_column("item", table.columns["list"])
    return _in_order_of_cells(table, "list")


def read_lists(source: Source, wanted: Mapping[str, Column], format: FileFormat, row_order: bool) -> Table:
    """A table with a row for each listed item."""
    source = from_nested_json(source, wanted, format, "score")
    try:
        table = read_table(source, wanted, format)
    except MissingColumn as missing_item:
        try:
            return _from_list_column(source, wanted, format)
        except MissingColumn:
            raise missing_item from None
    is_ordered = "rank" in table or "score" in table
    # One setting serves all files, so item_lists=true may be meant for the truth alone.
    if is_list_column(table) and (table.is_nested("item") or _any_item_matches(table, r"[\s,;|\[({]")):
        if is_ordered and not _one_row_each(table):
            raise table.fault("item", 0, "is a pair or a list. Save the id alone, or add item_lists=false if it is one")
        return _in_order_of_cells(table, "item")
    if row_order:
        return table.with_column("rank", np.arange(len(table)))
    if not is_ordered and format.item_lists is None and _one_row_each(table) and _any_item_matches(table, " "):
        return _in_order_of_cells(table, "item")
    return table
