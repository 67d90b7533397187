"""Tables in memory, as Arrow columns."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from scipy import sparse


class ColumnSource(NamedTuple):
    """A table that needs no parsing. `origin` names it in messages, and `read` gives the columns at some places."""

    origin: str
    header: list[str]
    read: Callable[[list[int]], list[pa.ChunkedArray]]


def in_memory(table: Any, origin: str = "The DataFrame") -> ColumnSource:
    """A pandas or Polars frame, an Arrow table or a sparse matrix. Only the columns that are read get converted."""
    if sparse.issparse(table):
        entries = table.tocoo()
        table = pa.table({"user": entries.row, "item": entries.col, "rating": entries.data})
    if isinstance(table, pd.DataFrame):
        return _source(origin, list(map(str, table.columns)), lambda place: from_pandas(table.iloc[:, place]))
    if hasattr(table, "to_series"):
        return _source(origin, table.columns, lambda place: _from_polars(table.to_series(place)))
    arrow = table.to_arrow() if hasattr(table, "to_arrow") else pa.table(table)
    return _source(origin, arrow.column_names, arrow.column)


def _source(origin: str, header: list[str], column_at: Callable[[int], pa.ChunkedArray]) -> ColumnSource:
    return ColumnSource(origin, header, lambda places: [in_usual_type(column_at(place)) for place in places])


def from_pandas(series: pd.Series) -> pa.ChunkedArray:
    try:
        array = pa.array(series)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        array = pa.array(series.astype("string"))
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _from_polars(series: Any) -> pa.ChunkedArray:
    if "Int128" in str(series.dtype) or str(series.dtype) == "Object":  # Arrow has no such types
        return from_pandas(pd.Series(series.to_list(), dtype=object))
    return pa.chunked_array([series.to_arrow()])


def in_usual_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in a type that Arrow's functions take. UUIDs become their usual text."""
    if _holds_uuids(column):
        with suppress(pa.ArrowInvalid):  # values of other lengths
            encoded = column.cast(pa.binary(16)).combine_chunks().dictionary_encode()
            texts = pa.array([str(uuid.UUID(bytes=value)) for value in encoded.dictionary.to_pylist()], pa.string())
            return pa.chunked_array([texts.take(encoded.indices)])
    return column.cast(_without_views(column.type))


def _without_views(datatype: pa.DataType) -> pa.DataType:
    """Polars writes text as views, which most of Arrow's functions do not take."""
    if pa.types.is_large_list(datatype):
        return pa.large_list(_without_views(datatype.value_type))
    if pa.types.is_fixed_size_list(datatype):
        return pa.list_(_without_views(datatype.value_type), datatype.list_size)
    if pa.types.is_dictionary(datatype):
        return pa.dictionary(datatype.index_type, _without_views(datatype.value_type))
    return pa.large_string() if pa.types.is_string_view(datatype) else datatype


def _holds_uuids(column: pa.ChunkedArray) -> bool:
    """By their type, or as values of 16 bytes that are no text."""
    if column.type in (pa.binary(16), pa.binary(), pa.large_binary(), pa.binary_view()):
        values = list(filter(None, column[:100].to_pylist()))
        return set(map(len, values)) == {16} and not b"".join(values).isascii()
    return bool(column.type == pa.uuid())
