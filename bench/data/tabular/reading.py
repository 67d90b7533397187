"""From any source to a `Table` of the columns that a job wants."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc

from bench.data.specs import FileFormat, is_in_memory
from bench.data.tabular import binary, formats
from bench.data.tabular.columns import Column, MissingColumn, match_columns
from bench.data.tabular.delimited import Delimited
from bench.data.tabular.frames import ColumnSource, in_memory
from bench.data.tabular.headers import find_header
from bench.data.tabular.json_tables import open_json
from bench.data.tabular.sequences import (
    could_be_sequences,
    first_lines,
    must_be_sequences,
    read_sequences,
    refuse_lookalikes,
)
from bench.data.tabular.table import Table
from bench.data.tabular.text import File, existing_file
from bench.data.tabular.workbooks import sheet_as_csv
from bench.support.errors import InputError, excerpt
from bench.support.messages import say

Source: TypeAlias = Any  # a file, its name, or a table in memory


def read_table(
    source: Source, wanted: Mapping[str, Column], format: FileFormat | None = None, prefix: str = ""
) -> Table:
    """Read the columns that play the wanted roles.

    Args:
        wanted: How to recognise each role's column. The result has its columns under the same keys.
        prefix: What messages put before the names of the format's settings, such as `dataset.`.
    """
    format = format or FileFormat()
    wanted = {role: column for role, column in wanted.items() if column.names}
    opened = _open(source, wanted, format, prefix)
    if format.header and not (isinstance(opened, Delimited) and opened.lines_above == 0):
        say(f"{opened.origin} names its own columns, so {prefix}header does not apply to it.")
    places = match_columns(opened.origin, opened.header, wanted)
    if not places:
        raise InputError(f"{opened.origin} has none of the columns {', '.join(wanted)}.")
    columns = dict(zip(places, opened.read(list(places.values())), strict=True))
    table = Table(opened, columns, {role: opened.header[place] for role, place in places.items()}, format, prefix)
    if not len(table):
        raise InputError(f"{opened.origin} has no rows.")
    if table.text_file and table.text_file.lines_above:
        _check_header(table, table.text_file)
    return _with_guesses_told(table, wanted)


def _open(source: Source, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> ColumnSource | Delimited:
    if isinstance(source, ColumnSource):
        return source
    if is_in_memory(source):
        return in_memory(source)
    if not isinstance(source, str):
        return _open_text(source, wanted, format, prefix)
    if formats.is_text(source):
        return _open_text(existing_file(source), wanted, format, prefix)
    kind = formats.kind_of(source)
    if formats.is_parts(source) or kind in formats.PARQUET:
        return binary.open_parquet(source)
    if kind in formats.ARROW:
        return binary.open_arrow(source)
    if kind in formats.MATRIX:
        return binary.open_matrix(source)
    if kind in formats.JSON:
        return open_json(source, next(iter(wanted.values())), format.encoding)
    sheet = sheet_as_csv(source, wanted, format.sheet)
    return find_header(sheet, wanted, format.but(encoding="utf-8", quotes=True, separator=","), prefix)


def _open_text(file: File, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> ColumnSource | Delimited:
    """A table with a header, a table under the header that was given, or lines of a user and then their items."""
    is_declared = format.layout == "sequences"
    if format.header and not is_declared:
        return find_header(file, wanted, format, prefix)
    text = find_header(file, wanted, format.but(header=None), prefix)
    # In lines of ids, an item may well be spelled like a heading, so only the first role counts there.
    telling_columns = list(wanted.values())[:1] if is_declared else wanted.values()
    if any(column.places(text.header) for column in telling_columns):
        if is_declared:
            say(f"{file} has a header, so it is read as a table whatever {prefix}layout says.")
        return text
    lines = first_lines(file, format.encoding)
    refuse_lookalikes(file, lines, is_declared)
    may_guess = format.layout is None and "user" in wanted
    if may_guess and must_be_sequences(lines):
        say(f"{file}: each line is read as a user and then their items. {prefix}layout=table overrules that.")
    elif not is_declared:
        _require_columns(text, wanted, suggest_sequences=may_guess and could_be_sequences(lines))
        return text
    return in_memory(read_sequences(file, format.encoding), str(file))


def _require_columns(text: Delimited, wanted: Mapping[str, Column], suggest_sequences: bool) -> None:
    """For text in which no header was found. Values do not tell a column's role, so the user is asked."""
    try:
        match_columns(text.origin, text.header, wanted)
    except MissingColumn as error:
        advice = (
            f"If the file has no header, name its columns in their order with {text.prefix}header, "
            f"choosing from [{','.join(wanted)}]. Any other name skips a column."
        )
        if suggest_sequences:
            advice += f" If each line is a user and then only their items, add {text.prefix}layout=sequences."
        raise MissingColumn(f"{error} {advice}") from None


def _with_guesses_told(table: Table, wanted: Mapping[str, Column]) -> Table:
    """Say which columns a synonym brought in. Such a guess never takes text for numbers."""
    guessed = [role for role, heading in table.headings.items() if wanted[role].is_guess(heading)]
    wrongly_guessed = [role for role in guessed if wanted[role].numeric and table.holds_text(role)]
    for role in wrongly_guessed:
        naming = f" {wanted[role].setting}=COLUMN takes a column." if wanted[role].setting else ""
        say(f"{table.origin}: {excerpt(table.headings[role])} holds text, so it is not taken as the {role}.{naming}")
        del table.columns[role], table.headings[role]
        guessed.remove(role)
    settings = [wanted[role].overruling for role in guessed if wanted[role].setting]
    if settings:
        taken = ", ".join(f"{excerpt(heading)} as the {role}" for role, heading in table.headings.items())
        say(f"{table.origin}: took {taken}. To overrule that, give {', '.join(settings)}.")
    return table


def _check_header(table: Table, file: Delimited) -> None:
    if file.lines_above > 1:
        say(f"{table.origin}: the header is on line {file.lines_above}; the lines above it are not read.")
    roles = list(table.columns)[:2]
    repeats = [pc.equal(table.columns[role], table.headings[role]).to_numpy() for role in roles]
    table.refuse(roles[0], np.logical_and.reduce(repeats), "repeats the header. Remove the row")
