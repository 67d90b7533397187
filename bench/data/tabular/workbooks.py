"""One sheet of an Excel workbook, as CSV, so that titles, empty rows and line numbers are handled as in any text."""

import csv
import io
import zipfile
from collections.abc import Mapping
from itertools import islice
from typing import Any

from bench.data.tabular.columns import ITEM, USER, Column
from bench.data.tabular.headers import MAX_TITLE_LINES
from bench.data.tabular.text import TextInMemory, check_archive, check_expansion, existing_file, naming_damage
from bench.support.errors import InputError, excerpt, unknown
from bench.support.messages import say


def sheet_as_csv(name: str, wanted: Mapping[str, Column], title: str | None) -> TextInMemory:
    """The sheet with this title, or else the only one that has the wanted columns."""
    from openpyxl import load_workbook

    path = existing_file(name)
    with naming_damage(name, "Excel"), path.open("rb") as file:
        check_archive(name, zipfile.ZipFile(file))
        sheets = {sheet.title: sheet for sheet in load_workbook(file, read_only=True, data_only=True).worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # a stated size may be wrong, and would cut rows off
        if title is not None and title not in sheets:
            raise unknown(f"sheet of {name}:", title, sheets)
        rows = list(sheets[title or _only_fitting_sheet(name, sheets, wanted)].values)
    width = max(map(len, rows), default=0)
    check_expansion(name, path.stat().st_size, width * len(rows))
    text = io.StringIO()
    csv.writer(text).writerows([*row, *[None] * (width - len(row))] for row in rows)
    return TextInMemory(name, text.getvalue().encode())


def _only_fitting_sheet(name: str, sheets: Mapping[str, Any], wanted: Mapping[str, Column]) -> str:
    if len(sheets) == 1:
        return next(iter(sheets))
    headers = {title: _possible_headers(sheet, wanted) for title, sheet in sheets.items()}
    fitting = [title for title in sheets if headers[title]]
    remedy = "Name one with sheet=NAME (dataset.sheet for a data set)."
    is_catalog = "user" not in wanted and ITEM.needed() in wanted.values()
    if is_catalog:
        remedy = "To take another, save it as a file of its own."
        if len(fitting) > 1:  # a sheet of ratings has an item column too
            fitting = [title for title in fitting if not all(map(USER.places, headers[title]))]
    if len(fitting) != 1:
        raise InputError(f"{name} has the sheets {', '.join(sheets)}. {remedy}")
    say(f"{name}: took the sheet {excerpt(fitting[0])}. {remedy}")
    return fitting[0]


def _possible_headers(sheet: Any, wanted: Mapping[str, Column]) -> list[list[str]]:
    required = [column for column in wanted.values() if column.required]
    rows = [list(map(str, row)) for row in islice(sheet.values, MAX_TITLE_LINES)]
    return [row for row in rows if all(column.places(row) for column in required)]
