"""Lists that do not come as one row for each item: one row for each user, and ranx's nested JSON."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.specs import FileFormat
from bench.data.tabular.columns import Column, MissingColumn
from bench.data.tabular.formats import in_memory, kind_of, whole_json
from bench.data.tabular.pandas_json import is_nested, saved_by_pandas
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.errors import InputError, excerpt
from bench.messages import say

_WHOLE_LIST = Column(
    ("items", "item_ids", "recommendations", "recommended", "recs", "predictions", "prediction", "labels", "products")
)


_LISTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")


def from_nested(source: Source, wanted: Mapping[str, Column], format: FileFormat, value: str) -> Source:
    """{user: {item: value}} or {user: [items]} becomes a table, as does pandas' JSON. Others are left as they are."""
    whole = whole_json(source, format.encoding) if isinstance(source, str) and kind_of(source) == ".json" else None
    if not is_nested(whole):
        return source
    if (table := saved_by_pandas(source, whole, wanted["user"])) is not None:
        return in_memory(table, source)
    if all(isinstance(own, dict) for own in whole.values()):
        rows = [(user, *entry) for user, own in whole.items() for entry in own.items()]
    elif value == "prediction":
        raise InputError(f"{source} holds lists, and predictions need a value for each item.")
    else:
        rows = [
            (user, str(item), 1 if value == "relevance" else len(own) - place)
            for user, own in whole.items()
            for place, item in enumerate(own)
        ]
    frame = pd.DataFrame(rows, columns=["user", "item", value])
    frame.attrs["origin"] = source
    return frame


def _is_list(column: pa.ChunkedArray) -> bool:
    return any(test(column.type) for test in (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list))


def _split(text: str) -> list[str]:
    """From "3 5 8", or from a list, tuple or array as pandas writes it."""
    if text[:1] + text[-1:] not in ("[]", "()"):
        return text.replace(",", " ").split()
    return ["".join(parts) for parts in _LISTED.findall(text[1:-1])]


def _unfolded(table: Table, role: str) -> Table:
    lists = table.columns[role].combine_chunks()
    if not _is_list(table.columns[role]):
        lists = pa.array(map(_split, table.text(role).to_pylist()), pa.large_list(pa.string()))
    rows, items = pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists)
    if not len(rows):
        raise InputError(f"{table.origin}: every list in {excerpt(table.headings[role])} is empty.")
    table.refuse("user", pd.Series(table.ids("user").codes).duplicated().to_numpy(), "has a second list. Keep one")
    users = replace(table, columns={"user": table.columns["user"]}).take(rows)
    return users.with_column("item", items).with_column("rank", np.arange(len(rows)))


def read_lists(source: Source, wanted: Mapping[str, Column], format: FileFormat, row_order: bool) -> Table:
    """A table with a row for each listed item."""
    source = from_nested(source, wanted, format, "score")
    try:
        role, table = "item", read_table(source, wanted, format)
    except MissingColumn as missing:
        try:
            role, table = (
                "list",
                read_table(
                    source, {"user": wanted["user"], "list": _WHOLE_LIST.needed(), "rank": wanted["rank"]}, format
                ),
            )
        except MissingColumn:
            raise missing from None
        if "rank" in table and table.headings["list"].lower().startswith("prediction"):
            raise
        if "rank" in table:
            return table.with_column("item", table.columns["list"])
        if table.headings["list"].lower().startswith("prediction") and len(table.ids("user").names) < len(table):
            raise  # they are scores, and the items' column has a name that we do not know
    if role == "item" and not _is_list(table.columns[role]):
        is_ordered = row_order or "rank" in table or "score" in table
        if (
            is_ordered
            or len(table.ids("user").names) < len(table)
            or not pc.any(pc.match_substring(table.text(role), " ")).as_py()
        ):
            return table.with_column("rank", np.arange(len(table))) if row_order else table
    say(f"{table.origin}: {excerpt(table.headings[role])} is read as each user's whole list, best first.")
    return _unfolded(table, role)
