"""From any source to a `Table` of the columns that a job wants."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc

from bench.data.specs import FileFormat, is_in_memory
from bench.data.tabular.columns import Column, match_columns
from bench.data.tabular.delimited import Delimited
from bench.data.tabular.formats import Columns, in_memory, open_file
from bench.data.tabular.sequences import looks_like_sequences, read_sequences
from bench.data.tabular.table import Table
from bench.data.tabular.text import InMemory
from bench.errors import InputError, excerpt
from bench.messages import say

Source: TypeAlias = Any  # a file, its name, or a table in memory


def _opened(source: Source, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> Columns | Delimited:
    opened = (
        in_memory(source)
        if is_in_memory(source)
        else open_file(source, wanted, format)
        if isinstance(source, str)
        else source
    )
    if isinstance(opened, Columns):
        return opened
    if isinstance(opened, InMemory):
        return Delimited.find(opened, wanted, format.but(encoding="utf-8", quotes=True), prefix)
    if format.layout == "sequences":
        text = Delimited.find(opened, wanted, format.but(header=None), prefix)
        if next(iter(wanted.values())).places(text.header):
            say(f"{opened} has a header, so it is read as a table whatever {prefix}layout says.")
            return text
    else:
        text = Delimited.find(opened, wanted, format, prefix)
        is_open = (
            format.layout is None and "user" in wanted and not any(own.places(text.header) for own in wanted.values())
        )
        if not (is_open and looks_like_sequences(opened, format.encoding)):
            return text
        say(f"{opened}: each line is read as a user and then their items. {prefix}layout=table overrules that.")
    return in_memory(read_sequences(opened, format.encoding), str(opened))


def read_table(
    source: Source, wanted: Mapping[str, Column], format: FileFormat | None = None, prefix: str = ""
) -> Table:
    """Read the wanted columns. `prefix` is what messages put before the names of the format's settings."""
    format, wanted = format or FileFormat(), {role: column for role, column in wanted.items() if column.names}
    opened = _opened(source, wanted, format, prefix)
    if isinstance(opened, Delimited):
        origin, text_file, places = str(opened.file), opened, _match_text_columns(opened, wanted, prefix)
    else:
        origin, text_file, places = opened.origin, None, match_columns(opened.origin, opened.header, wanted)
    if not places:
        raise InputError(f"{origin} has none of the columns {', '.join(wanted)}.")
    columns = dict(zip(places, opened.read(list(places.values())), strict=True))
    headings = {role: opened.header[place] for role, place in places.items()}
    table = Table(origin, columns, headings, opened.header, format, prefix, text_file)
    if not len(table):
        raise InputError(f"{origin} has no rows.")
    if text_file and text_file.lines_above:
        _check_header(table, text_file)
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


def _match_text_columns(file: Delimited, wanted: Mapping[str, Column], prefix: str) -> dict[str, int]:
    try:
        return match_columns(str(file.file), file.header, wanted)
    except InputError as error:
        if any(column.places(file.header) for column in wanted.values()):
            raise
        example = ",".join([*wanted, *["other"] * 12][: min(len(file.header), 12)])
        raise InputError(
            f"{error} If the file has no header, give one: '{prefix}header=[{example}]'."
            + f" For lines of a user and then their items, add {prefix}layout=sequences." * ("user" in wanted)
        ) from None


def _check_header(table: Table, file: Delimited) -> None:
    if file.lines_above > 1:
        say(f"{table.origin}: the header is on line {file.lines_above}; the lines above it are not read.")
    roles = list(table.columns)[:2]
    repeats = [pc.equal(table.columns[role], table.headings[role]).to_numpy() for role in roles]
    table.refuse(roles[0], np.logical_and.reduce(repeats), "repeats the header. Remove the row")
