"""A user's table, from a file or a DataFrame, with typed access to its columns."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.ids import Ids
from bench.data.specs import FileFormat
from bench.data.spelling import as_numbers, renamed_ids
from bench.data.tabular.delimited import Delimited
from bench.data.tabular.frames import ColumnSource
from bench.data.tabular.numbers import BLANKS, BOOLEANS, BadValue, is_number, parse_numbers
from bench.data.tabular.times import parse_times, seconds_from_numbers, seconds_from_typed
from bench.support.errors import InputError, excerpt
from bench.support.messages import say

# What R, pandas, databases, spreadsheets and JavaScript write where there is no value.
NO_VALUE = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "None"}
NO_VALUE |= {"NULL", "null", "Null", "(null)", "\\N", "undefined", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?"}
# How Python prints a value of NumPy or torch, or bytes: np.int64(12), tensor(12), np.str_('A'), b'A'.
PYTHON_WRAPPER = r"""(?:(?:np|numpy)\.\w+|tensor)\(b?['"]?([^'",()\[]*)['"]?(?:, \w+=[^()]*)?\)|b'([^'\\]*)'"""
_IS_MISSING = "is missing. Fill it in or remove the row"


@dataclass(frozen=True)
class Table:
    """Columns by role. Every method either reads all rows or names the first one that it cannot.

    Attributes:
        headings: The name that each role's column has in the source.
        prefix: What messages put before the names of the format's settings.
        rows: Each row's number in the source, if some were left out or repeated.
    """

    source: ColumnSource | Delimited
    columns: dict[str, pa.ChunkedArray]
    headings: dict[str, str]
    format: FileFormat
    prefix: str
    rows: np.ndarray | None = None
    _ids: dict[tuple[str, bool], Ids] = field(default_factory=dict, init=False)

    @property
    def origin(self) -> str:
        return self.source.origin

    @property
    def header(self) -> list[str]:
        return self.source.header

    @property
    def text_file(self) -> Delimited | None:
        return self.source if isinstance(self.source, Delimited) else None

    @property
    def unused(self) -> list[str]:
        """The names of the source's columns that play no role."""
        return [name for name in dict.fromkeys(self.header) if name and name not in self.headings.values()]

    def by_heading(self, names: Sequence[str]) -> "Table":
        """These columns of the source, for the same rows. Each one's role is its name."""
        columns = self.source.read([self.header.index(name) for name in names]) if names else []
        if self.rows is not None:
            columns = [column.take(self.rows) for column in columns]
        return replace(self, columns=dict(zip(names, columns, strict=True)), headings={name: name for name in names})

    def without(self, role: str) -> "Table":
        """The table in which no column plays this role."""
        return replace(self, columns={name: column for name, column in self.columns.items() if name != role})

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, rows: np.ndarray) -> "Table":
        columns = {role: column.take(rows) for role, column in self.columns.items()}
        return replace(self, columns=columns, rows=rows if self.rows is None else self.rows[rows])

    def with_column(self, role: str, values: Any) -> "Table":
        column = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        return replace(self, columns=self.columns | {role: column}, headings={role: role} | self.headings)

    def locations(self) -> list[str]:
        """Where each row lies in the source. Slow, so it is for small tables."""
        if self.text_file:
            return [f"line {line}" for line in self.text_file.lines()]
        return [f"row {row + 1}" for row in range(len(self))]

    def fault(self, role: str, row: int, problem: str) -> InputError:
        """The error for one value, with its line. `problem` goes on from the value, as in "is missing"."""
        number = row if self.rows is None else int(self.rows[row])
        place = f"line {self.text_file.line_of(number)}" if self.text_file else f"row {number + 1}"
        value = self.columns[role][row].as_py()
        subject = "the value" if value in (None, "") else excerpt(value)
        return InputError(f"{self.origin}, {place}: {subject} in {excerpt(self.headings[role])} {problem}.")

    def refuse(self, role: str, bad: np.ndarray, problem: str) -> None:
        """Raise the fault of the first row that the mask `bad` marks, if there is one."""
        if bad.any():
            raise self.fault(role, int(np.argmax(bad)), problem)

    @contextmanager
    def _naming_the_row(self, role: str) -> Iterator[None]:
        try:
            yield
        except BadValue as bad:
            raise self.fault(role, bad.row, bad.problem.replace("{prefix}", self.prefix)) from None

    def is_nested(self, role: str) -> bool:
        return bool(pa.types.is_nested(self.columns[role].type))

    def text(self, role: str) -> pa.ChunkedArray:
        """Each value without the spaces around it. A missing one is the empty text."""
        try:
            return pc.utf8_trim_whitespace(pc.cast(self.columns[role], pa.large_string())).fill_null("")
        except pa.ArrowException as error:
            raise InputError(f"{self.origin}: {excerpt(self.headings[role])} holds no plain values.") from error

    def ids(self, role: str, blanks: bool = False) -> Ids:
        """Ids of users, items or nodes. With `blanks`, a missing one is the empty text; otherwise it is an error."""
        if (role, blanks) not in self._ids:
            ids = self.labels(role, blanks)
            if self.format.ids != "text" and ids.names.dtype == object:
                ids = self.without_missing(role, self._unwrapped(role, ids), NO_VALUE, blanks)
            self._ids[role, blanks] = as_numbers(ids) if self.format.ids == "numbers" else ids
        return self._ids[role, blanks]

    def _unwrapped(self, role: str, ids: Ids) -> Ids:
        names = pa.array(ids.names, pa.large_string())
        inner = pc.replace_substring_regex(names, f"^(?:{PYTHON_WRAPPER})$", r"\1\2")
        if inner.equals(names):
            return ids
        say(
            f"{self.origin}: ids in {excerpt(self.headings[role])} like np.int64(12) or b'A' are read as 12 or A. "
            f"{self.prefix}ids=text overrules that."
        )
        return renamed_ids(ids, inner.to_numpy(zero_copy_only=False))

    def without_missing(self, role: str, ids: Ids, no_value: Collection[str], blanks: bool = False) -> Ids:
        """`ids`, in which the words of `no_value` are treated as blanks."""
        is_missing = pd.Index(ids.names).isin(no_value)
        if not is_missing.any():
            return ids
        if not blanks:
            remedy = f"Fill it in or remove the row. If it is a true name, add {self.prefix}ids=text"
            self.refuse(role, is_missing[ids.codes], f"stands for a missing value. {remedy}")
        return renamed_ids(ids, np.where(is_missing, "", ids.names))

    def labels(self, role: str, blanks: bool = False) -> Ids:
        """Values as they are spelled."""
        column = self.columns[role]
        if pa.types.is_floating(column.type):
            with suppress(pa.ArrowInvalid):  # whole numbers that pandas turned into floats
                column = pc.cast(column, pa.int64())
        if pa.types.is_integer(column.type) and not column.null_count:
            return _integer_ids(column.to_numpy())
        text = pc.cast(column, pa.string()).fill_null("") if pa.types.is_integer(column.type) else self.text(role)
        encoded = pc.dictionary_encode(text).combine_chunks()
        ids = Ids(encoded.indices.to_numpy(), encoded.dictionary.to_numpy(zero_copy_only=False))
        if not pc.all(pc.string_is_ascii(encoded.dictionary)).as_py():  # macOS and Windows store accents differently
            ids = renamed_ids(ids, [normalize("NFC", name) for name in ids.names])
        if not blanks and (ids.names == "").any():
            self.refuse(role, (ids.names == "")[ids.codes], _IS_MISSING)
        return ids

    def numbers(self, role: str, blanks: bool = False, infinite: bool = False) -> np.ndarray:
        """Floats. With `blanks`, an empty cell is NaN; otherwise it is an error."""
        column = self.columns[role]
        if _is_numeric(column):
            values = np.asarray(pc.cast(column, pa.float64(), safe=False).to_numpy())
        else:
            semicolons = self.text_file is not None and self.text_file.separator == ";"
            with self._naming_the_row(role):
                values = parse_numbers(self.text(role), self._decimal, commas_likely=semicolons)
        if not blanks:
            self.refuse(role, np.isnan(values), _IS_MISSING)
        if not infinite:
            self.refuse(role, np.isinf(values), "is infinite. Correct it")
        return values

    def seconds(self, role: str, calendar: bool = False) -> np.ndarray:
        """Seconds since 1970. `calendar` asks for true dates, where otherwise any numbers may give an order."""
        column = self.columns[role]
        date_format = self.format.date_format
        with self._naming_the_row(role):
            has_pattern = "%" in (date_format or "")
            if pa.types.is_temporal(column.type):
                self.refuse(role, column.is_null().to_numpy(), _IS_MISSING)
                times = seconds_from_typed(column, date_format)
            elif not has_pattern and (_is_numeric(column) or is_number(str(column[0]))):
                times = seconds_from_numbers(self.numbers(role), date_format, calendar)
            else:
                times = parse_times(self.text(role), date_format if has_pattern else None)
        if times.guessed_format:
            heading = excerpt(self.headings[role])
            say(
                f"{self.origin}: {heading} is read as {times.guessed_format}. "
                f"{self.prefix}date_format=FORMAT overrules that."
            )
        return times.seconds

    def holds_text(self, role: str) -> bool:
        """Whether most of the column's first values have no number in them."""
        if _is_numeric(self.columns[role]) or not len(self):
            return False
        values = [str(value).strip() for value in self.columns[role][:1_000].to_pylist() if value not in (None, "")]
        return 2 * sum(map(is_number, values)) <= len(values)

    def features(self, role: str) -> Any:
        """Lists, booleans or numbers where the column holds them, and otherwise text."""
        if self.is_nested(role):
            return self.columns[role].to_pylist()
        words = pc.utf8_lower(self.text(role))
        distinct = set(pc.unique(words).to_pylist()) - set(BLANKS)
        is_one_letter = len("".join(distinct)) < 2  # such as F, which may be a sex
        if distinct <= BOOLEANS.keys() and not is_one_letter:
            return pd.array([BOOLEANS.get(word) for word in words.to_pylist()], dtype="boolean")
        # Digits that are stored as categories are codes, and so are those with a leading zero, like a zip code.
        is_categorical = pa.types.is_dictionary(self.columns[role].type)
        are_codes = is_categorical or pc.any(pc.match_substring_regex(words, r"^0[0-9]")).as_py()
        with suppress(BadValue):
            if not (self.holds_text(role) or are_codes):
                return parse_numbers(self.text(role), self._decimal, commas_likely=False)
        return self.text(role).to_pylist()

    @property
    def _decimal(self) -> str | None:
        return {None: None, "point": ".", "comma": ","}[self.format.decimal]

    def optional(self, role: str, read: Callable[[str], np.ndarray]) -> np.ndarray | None:
        """`read(role)`, or None if no column plays that role."""
        return read(role) if role in self else None


def _is_numeric(column: pa.ChunkedArray) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    return any(is_kind(column.type) for is_kind in kinds)


def _integer_ids(values: np.ndarray) -> Ids:
    high = int(values.max())
    if values.min() < 0 or high > 4 * len(values):
        return Ids(*pd.factorize(values))
    present = np.zeros(high + 1, dtype=bool)  # dense ids need no hashing, which takes four times as long
    present[values] = True
    return Ids((np.cumsum(present, dtype=np.int32) - 1).take(values), np.flatnonzero(present))
