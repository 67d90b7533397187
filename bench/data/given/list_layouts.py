"""Lists that do not come as one row for each item: one row for each user, and ranx's nested JSON."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from bench.data.given.item_lists import is_list_column, unfolded
from bench.data.specs import FileFormat
from bench.data.tabular.columns import Column, MissingColumn
from bench.data.tabular.formats import in_memory, kind_of, whole_json
from bench.data.tabular.pandas_json import is_nested, saved_by_pandas
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.errors import InputError, excerpt
from bench.support.messages import say

_WHOLE_LIST = Column(
    ("items", "item_ids", "recommendations", "recommended", "recs", "predictions", "prediction", "labels", "products")
)


def from_nested(source: Source, wanted: Mapping[str, Column], format: FileFormat, value: str) -> Source:
    """{user: {item: value}} or {user: [items]} becomes a table, as does pandas' JSON. Others are left as they are."""
    whole = whole_json(source, format.encoding) if isinstance(source, str) and kind_of(source) == ".json" else None
    if not is_nested(whole):
        return source
    if (table := saved_by_pandas(source, whole, wanted["user"])) is not None:
        return in_memory(table, source)
    if all(isinstance(items, dict) for items in whole.values()):
        rows = [(user, *entry) for user, items in whole.items() for entry in items.items()]
    elif value == "prediction":
        raise InputError(f"{source} holds lists, and predictions need a value for each item.")
    elif any(isinstance(item, list | dict) for items in whole.values() for item in items):
        raise InputError(f"{source} holds lists of pairs or records. Save {{user: [ids]}} or {{user: {{id: score}}}}.")
    else:
        rows = [
            (user, item if item is None else str(item), 1 if value == "relevance" else len(items) - place)
            for user, items in whole.items()
            for place, item in enumerate(items)
        ]
    frame = pd.DataFrame(rows, columns=["user", "item", value])
    frame.attrs["origin"] = source
    return frame


def _in_order_of_cells(table: Table, role: str) -> Table:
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
    return table.with_column("item", table.columns["list"]) if "rank" in table else _in_order_of_cells(table, "list")


def read_lists(source: Source, wanted: Mapping[str, Column], format: FileFormat, row_order: bool) -> Table:
    """A table with a row for each listed item."""
    source = from_nested(source, wanted, format, "score")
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
