"""From any source to a `Table` of the columns that a job wants."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc

from bench.data.specs import FileFormat, is_in_memory
from bench.data.tabular.columns import Column, MissingColumn, match_columns
from bench.data.tabular.delimited import Delimited
from bench.data.tabular.formats import Columns, in_memory, open_file
from bench.data.tabular.sequences import (
    could_be_sequences,
    first_lines,
    must_be_sequences,
    read_sequences,
    refuse_lookalikes,
)
from bench.data.tabular.table import Table
from bench.data.tabular.text import File, InMemory
from bench.support.errors import InputError, excerpt
from bench.support.messages import say

Source: TypeAlias = Any  # a file, its name, or a table in memory


def _opened(source: Source, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> Columns | Delimited:
    if is_in_memory(source):
        return in_memory(source)
    opened = open_file(source, wanted, format) if isinstance(source, str) else source
    if isinstance(opened, Columns):
        return opened
    if isinstance(opened, InMemory):
        return Delimited.find(opened, wanted, format.but(encoding="utf-8", quotes=True, separator=","), prefix)
    return _opened_text(opened, wanted, format, prefix)


def _opened_text(file: File, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> Columns | Delimited:
    """A table with a header, a table under the header that was given, or lines of a user and then their items."""
    text = Delimited.find(file, wanted, format.but(header=None), prefix)
    is_declared = format.layout == "sequences"
    if format.header and not is_declared:
        return Delimited.find(file, wanted, format, prefix)
    tell_a_header = list(wanted.values())[:1] if is_declared else wanted.values()
    if any(column.places(text.header) for column in tell_a_header):
        if is_declared:
            say(f"{file} has a header, so it is read as a table whatever {prefix}layout says.")
        return text
    lines, may_guess = first_lines(file, format.encoding), format.layout is None and "user" in wanted
    refuse_lookalikes(file, lines, is_declared)
    if may_guess and must_be_sequences(lines):
        say(f"{file}: each line is read as a user and then their items. {prefix}layout=table overrules that.")
    elif not is_declared:
        # What a column holds cannot be told from its values, so no header is proposed.
        advice = (
            f" If the file has no header, name its columns in their order with {prefix}header, "
            f"choosing from [{','.join(wanted)}]. Any other name skips a column."
        )
        if may_guess and could_be_sequences(lines):
            advice += f" If each line is a user and then only their items, add {prefix}layout=sequences."
        try:
            match_columns(str(file), text.header, wanted)
        except MissingColumn as error:
            raise MissingColumn(f"{error}{advice}") from None
        return text
    return in_memory(read_sequences(file, format.encoding), str(file))


def read_table(
    source: Source, wanted: Mapping[str, Column], format: FileFormat | None = None, prefix: str = ""
) -> Table:
    """Read the wanted columns. `prefix` is what messages put before the names of the format's settings."""
    format, wanted = format or FileFormat(), {role: column for role, column in wanted.items() if column.names}
    opened = _opened(source, wanted, format, prefix)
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


def _with_guesses_told(table: Table, wanted: Mapping[str, Column]) -> Table:
    """Say which columns a synonym brought in. Such a guess never takes text for numbers."""
    guessed = [role for role, heading in table.headings.items() if wanted[role].is_guess(heading)]
    for role in [role for role in guessed if wanted[role].numeric and table.holds_text(role)]:
        naming = f" {wanted[role].setting}=COLUMN takes a column." if wanted[role].setting else ""
        say(f"{table.origin}: {excerpt(table.headings[role])} holds text, so it is not taken as the {role}.{naming}")
        del table.columns[role], table.headings[role]
        guessed.remove(role)
    if settings := [wanted[role].overruling for role in guessed if wanted[role].setting]:
        taken = ", ".join(f"{excerpt(heading)} as the {role}" for role, heading in table.headings.items())
        say(f"{table.origin}: took {taken}. To overrule that, give {', '.join(settings)}.")
    return table


def _check_header(table: Table, file: Delimited) -> None:
    if file.lines_above > 1:
        say(f"{table.origin}: the header is on line {file.lines_above}; the lines above it are not read.")
    roles = list(table.columns)[:2]
    repeats = [pc.equal(table.columns[role], table.headings[role]).to_numpy() for role in roles]
    table.refuse(roles[0], np.logical_and.reduce(repeats), "repeats the header. Remove the row")
