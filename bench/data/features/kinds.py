"""The kinds of feature, and telling which one a column holds."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Literal

import pandas as pd
from pandas.api import types

from bench.data.features.texts import LIST_SEPARATOR, is_sequence, spelled_list

Kind = Literal["number", "boolean", "category", "list", "text", "vector", "counts"]
_DAYS = (
    r"\d{4}[./-]\d\d?[./-]\d\d?",
    r"\d\d?[./-]\d\d?[./-]\d{4}",
    r"\d\d?\.?[ -](?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]\d{4}",
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?,? \d{4}",
)
_DATE = rf"(?:{'|'.join(_DAYS)})(?:[T ]\d\d?:\d\d.*)?"


def _kind_of_sequences(cells: pd.Series) -> Kind:
    """Whole numbers in lists of several lengths are labels, such as the ids of tags."""
    values = [value for cell in cells for value in cell]
    if not values or not all(isinstance(value, Real) for value in values):
        return "list"
    has_one_length = len({len(cell) for cell in cells if len(cell)}) == 1
    return "list" if all(isinstance(value, Integral) for value in values) and not has_one_length else "vector"


def _kind_of_strings(cells: pd.Series) -> Kind:
    """Titles and descriptions have several words and seldom repeat. Brands and countries repeat."""
    distinct = cells.drop_duplicates()
    is_prose = distinct.str.contains(r"\S\s+\S").mean() > 0.5 and len(distinct) > len(cells) / 2
    has_separator = cells.str.contains(LIST_SEPARATOR, regex=False)
    if has_separator.any() and (not is_prose or has_separator.mean() > 0.5):
        return "list"
    return "text" if is_prose else "category"


def are_dates(cells: pd.Series) -> bool:
    """Whether these cells, none of them missing, are dates with a whole year, and perhaps with times."""
    return len(cells) > 0 and bool(cells.astype(str).str.fullmatch(_DATE, case=False).all())


def kind_of(column: pd.Series) -> Kind:
    """The kind that a column's type and values suggest."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    cells = column.dropna()
    if types.infer_dtype(cells) == "boolean":
        return "boolean"
    if types.is_numeric_dtype(cells.infer_objects()) or types.is_datetime64_any_dtype(cells):
        return "number"
    if len(cells) and all(isinstance(cell, Mapping) for cell in cells):
        return "counts"
    cells = cells[[not (isinstance(cell, str) and cell == "") for cell in cells]]
    if len(cells) and all(is_sequence(spelled_list(cell)) for cell in cells):
        return _kind_of_sequences(cells.astype(object).map(spelled_list))
    return "number" if are_dates(cells) else _kind_of_strings(cells.astype(str))
