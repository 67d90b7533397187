"""A user's table, from a file or a DataFrame, with typed access to its columns."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.ids import Ids
from bench.data.specs import FileFormat
from bench.data.tabular.columns import Column, match_columns
from bench.data.tabular.delimited import Delimited
from bench.data.tabular.numbers import BadValue, parse_numbers
from bench.data.tabular.text import File, existing_file
from bench.data.tabular.times import parse_times, seconds_from_numbers, seconds_of
from bench.errors import InputError, excerpt
from bench.messages import say

Source: TypeAlias = str | File | pd.DataFrame
MAX_ROWS = 2**31 - 1


@dataclass(frozen=True)
class Table:
    """Columns by role. Every method either reads all rows or names the first one that it cannot."""

    origin: str
    columns: dict[str, pa.ChunkedArray]
    headings: dict[str, str]
    header: list[str]
    format: FileFormat
    prefix: str
    text_file: Delimited | None = None

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def fault(self, role: str, row: int, problem: str) -> InputError:
        place = f"line {self.text_file.line_of(row)}" if self.text_file else f"row {row + 1}"
        value = self.columns[role][row].as_py()
        subject = "the value" if value in (None, "") else excerpt(value)
        return InputError(f"{self.origin}, {place}: {subject} in {excerpt(self.headings[role])} {problem}.")

    def refuse(self, role: str, bad: np.ndarray, problem: str) -> None:
        if bad.any():
            raise self.fault(role, int(np.argmax(bad)), problem)

    @contextmanager
    def _naming_the_row(self, role: str) -> Iterator[None]:
        try:
            yield
        except BadValue as bad:
            raise self.fault(role, bad.row, bad.problem.replace("{prefix}", self.prefix)) from None

    def text(self, role: str) -> pa.ChunkedArray:
        try:
            return pc.utf8_trim_whitespace(pc.cast(self.columns[role], pa.large_string())).fill_null("")
        except pa.ArrowException as error:
            raise InputError(f"{self.origin}: {excerpt(self.headings[role])} holds no plain values.") from error

    def ids(self, role: str, blanks: bool = False) -> Ids:
        column = self.columns[role]
        if pa.types.is_floating(column.type):
            with suppress(pa.ArrowInvalid):  # whole numbers that pandas turned into floats
                column = pc.cast(column, pa.int64())
        if pa.types.is_integer(column.type) and not column.null_count:
            return _integer_ids(column.to_numpy())
        text = pc.cast(column, pa.string()).fill_null("") if pa.types.is_integer(column.type) else None
        encoded = pc.dictionary_encode(self.text(role) if text is None else text).combine_chunks()
        ids = Ids(encoded.indices.to_numpy(), encoded.dictionary.to_numpy(zero_copy_only=False))
        if not pc.all(pc.string_is_ascii(encoded.dictionary)).as_py():  # macOS and Windows store accents differently
            codes, names = pd.factorize(np.array([normalize("NFC", name) for name in ids.names], dtype=object))
            ids = Ids(codes[ids.codes], names)
        if not blanks and (ids.names == "").any():
            self.refuse(role, (ids.names == "")[ids.codes], "is missing. Fill it in or remove the row")
        return ids

    def numbers(self, role: str, blanks: bool = False, infinite: bool = False) -> np.ndarray:
        """Floats. With `blanks`, an empty cell is NaN; otherwise it is an error."""
        column = self.columns[role]
        if _is_numeric(column):
            values = np.asarray(pc.cast(column, pa.float64(), safe=False).to_numpy())
        else:
            decimal = {None: None, "point": ".", "comma": ","}[self.format.decimal]
            semicolons = self.text_file is not None and self.text_file.separator == ";"
            with self._naming_the_row(role):
                values = parse_numbers(self.text(role), decimal, semicolons)
        if not blanks:
            self.refuse(role, np.isnan(values), "is missing. Fill it in or remove the row")
        if not infinite:
            self.refuse(role, np.isinf(values), "is infinite. Correct it")
        return values

    def seconds(self, role: str, calendar: bool = False) -> np.ndarray:
        column, date_format = self.columns[role], self.format.date_format
        if pa.types.is_temporal(column.type):
            self.refuse(role, column.is_null().to_numpy(), "is missing. Fill it in or remove the row")
            return seconds_of(column)
        with self._naming_the_row(role):
            has_pattern = "%" in (date_format or "")
            if not has_pattern and (_is_numeric(column) or _looks_numeric(str(column[0]))):
                return seconds_from_numbers(self.numbers(role), date_format, calendar)
            return parse_times(self.text(role), date_format if has_pattern else None)

    def optional(self, role: str, read: Callable[[str], np.ndarray]) -> np.ndarray | None:
        return read(role) if role in self else None


def _is_numeric(column: pa.ChunkedArray) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds)


def _looks_numeric(text: str) -> bool:
    try:
        parse_numbers(pa.chunked_array([[text.strip()]]), None, False)
    except BadValue as bad:
        return "decimal" in bad.problem
    return True


def _integer_ids(values: np.ndarray) -> Ids:
    low, high = int(values.min()), int(values.max())
    if low < 0 or high > 4 * len(values):
        return Ids(*pd.factorize(values))
    present = np.zeros(high + 1, dtype=bool)  # dense ids need no hashing
    present[values] = True
    return Ids((np.cumsum(present, dtype=np.int32) - 1).take(values), np.flatnonzero(present))


def _arrow(series: pd.Series) -> pa.ChunkedArray:
    try:
        array = pa.array(series)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        array = pa.array(series.astype("string"))
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _read_parquet(path: Path, wanted: Mapping[str, Column]) -> tuple[list[str], dict[str, int], Any]:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            if file.metadata.num_rows > MAX_ROWS:
                raise InputError(f"{path} has more than {MAX_ROWS:,} rows, the limit.")
            header = file.schema_arrow.names
            places = match_columns(str(path), header, wanted)
            table = file.read(list({header[place] for place in places.values()}))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from error
    return header, places, {place: table[header[place]] for place in places.values()}


def read_table(
    source: Source, wanted: Mapping[str, Column], format: FileFormat | None = None, prefix: str = ""
) -> Table:
    """Read the wanted columns. `prefix` is what messages put before the names of the format's settings."""
    format = format or FileFormat()
    source = existing_file(source) if isinstance(source, str) else source
    text_file = None
    if isinstance(source, pd.DataFrame):
        origin, header = "The DataFrame", [str(name) for name in source.columns]
        places = match_columns(origin, header, wanted)
        columns = {place: _arrow(source.iloc[:, place]) for place in places.values()}
    elif isinstance(source, Path) and source.suffix.lower() in (".parquet", ".pq"):
        origin = str(source)
        header, places, columns = _read_parquet(source, wanted)
    else:
        text_file = Delimited.find(source, format.encoding, wanted, format.header)
        origin, header = str(source), text_file.header
        places = _match_text_columns(text_file, wanted, prefix)
        columns = text_file.read(list(places.values()))
    if not places:
        raise InputError(f"{origin} has none of the columns {', '.join(wanted)}.")
    table = Table(
        origin,
        {role: columns[place] for role, place in places.items()},
        {role: header[place] for role, place in places.items()},
        header,
        format,
        prefix,
        text_file,
    )
    if not len(table):
        raise InputError(f"{origin} has no rows.")
    if text_file and text_file.lines_above:
        _check_header(table, text_file)
    return table


def _match_text_columns(file: Delimited, wanted: Mapping[str, Column], prefix: str) -> dict[str, int]:
    try:
        return match_columns(str(file.file), file.header, wanted)
    except InputError as error:
        if any(column.places(file.header) for column in wanted.values()):
            raise
        example = ",".join([*wanted, *["other"] * 12][: min(len(file.header), 12)])
        raise InputError(f"{error} If the file has no header, give one: '{prefix}header=[{example}]'.") from None


def _check_header(table: Table, file: Delimited) -> None:
    if file.lines_above > 1:
        say(f"{table.origin}: the header is on line {file.lines_above}; the lines above it are not read.")
    roles = list(table.columns)[:2]
    repeats = [pc.equal(table.columns[role], table.headings[role]).to_numpy() for role in roles]
    table.refuse(roles[0], np.logical_and.reduce(repeats), "repeats the header. Remove the row")
