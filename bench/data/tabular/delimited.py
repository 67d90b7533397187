"""Parsing delimited text whose header and separator are known. Arrow reads it, and the csv module finds a fault."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from bench.data.tabular.text import MAX_LINE, File, read_blocks
from bench.support.errors import InputError

_EMPTY_ROW = re.compile(rb'\n[,;|\t "]*(?=\n)')
_SPACES = re.compile(rb"[ \t]+")


def _with_tabs(text: bytes, separator: str) -> bytes:
    """CSV parsers take one character as the separator, so longer ones are turned into tabs."""
    if separator == " ":
        tabbed = _SPACES.sub(b"\t", text).removeprefix(b"\t")
        return tabbed.replace(b"\n\t", b"\n").replace(b"\t\n", b"\n")
    return text.replace(b"::", b"\t") if separator == "::" else text


def _delimiter(separator: str) -> str:
    return "\t" if separator in ("::", " ") else separator


@contextmanager
def _long_fields() -> Iterator[None]:
    """The csv module's limit is one for the whole process, so the caller gets theirs back."""
    callers_limit = csv.field_size_limit(MAX_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(callers_limit)


@_long_fields()
def split_line(line: bytes, separator: str) -> list[str]:
    """The fields at the start of one line, without the spaces around them."""
    text = _with_tabs(line[:100_000] + b"\n", separator).decode(errors="ignore")
    fields = next(csv.reader([text], delimiter=_delimiter(separator), skipinitialspace=True), [])
    return [field.strip() for field in fields]


def is_empty_row(line: bytes) -> bool:
    return not line.strip(b',;|\t "\n')


class _Stream(io.RawIOBase):
    """Blocks of bytes as a file object. A fault ends it and is kept, since raising in Arrow's threads can abort."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks = blocks
        self.rest = memoryview(b"")
        self.error: InputError | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.rest:
            try:
                self.rest = memoryview(next(filter(None, self.blocks), b""))
            except InputError as error:
                self.error = error
        size = min(len(buffer), len(self.rest))
        buffer[:size] = self.rest[:size]
        self.rest = self.rest[size:]
        return size


@dataclass(frozen=True)
class Delimited:
    """A text table whose layout is known. Its rows follow the first `lines_above` lines."""

    file: File
    encoding: str
    separator: str
    header: list[str]
    lines_above: int
    quotes: bool | None = None
    prefix: str = ""

    @property
    def origin(self) -> str:
        return str(self.file)

    def _body(self) -> Iterator[bytes]:
        for number, block in enumerate(read_blocks(self.file, self.encoding)):
            rows = block.split(b"\n", self.lines_above)[-1] if number == 0 else block
            yield _with_tabs(rows, self.separator)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number. Slow, so it serves only to explain a fault."""
        lines = (line.decode() for block in self._body() for line in block.splitlines(keepends=True))
        quoting: Any = csv.QUOTE_NONE if self.quotes is False else csv.QUOTE_MINIMAL
        reader = csv.reader(lines, delimiter=_delimiter(self.separator), quoting=quoting, strict=True)
        line = self.lines_above + 1
        try:
            for fields in reader:
                if not is_empty_row("".join(fields).encode()):
                    yield line, fields
                line = self.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.file}, line {line}: a quote is left open or misplaced ({error}). Mend the row. "
                f"If quotes are plain signs in this file, add {self.prefix}quotes=false."
            ) from error

    @_long_fields()
    def lines(self) -> list[int]:
        """The number of the line on which each row starts."""
        return [line for line, _ in self._rows()]

    @_long_fields()
    def line_of(self, row: int) -> int:
        return next(islice(self._rows(), row, None))[0]

    @_long_fields()
    def _refuse_torn_rows(self) -> None:
        delimiter = _delimiter(self.separator)
        for line, fields in self._rows():
            lines = [text for text in delimiter.join(fields).split("\n") if not is_empty_row(text.encode())]
            each_is_a_row = len(lines) > 1 and all(text.count(delimiter) + 1 >= len(self.header) for text in lines)
            if each_is_a_row and self.quotes is None:
                raise InputError(
                    f"{self.file}, line {line}: a quote joins {len(lines)} lines that each look like a row. If quotes "
                    f"are plain signs in this file, add {self.prefix}quotes=false; if not, {self.prefix}quotes=true."
                )
            if len(fields) != len(self.header):
                raise InputError(
                    f"{self.file}, line {line}: {len(fields)} fields where {len(self.header)} are expected. "
                    "Mend or remove the row; a value that holds the separator needs quotes."
                )

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        """The columns at these places, as text."""
        line_count = 0

        def filled_lines() -> Iterator[bytes]:
            nonlocal line_count
            for block in self._body():
                filled = _EMPTY_ROW.sub(b"", b"\n" + block)[1:]
                line_count += filled.count(b"\n")
                yield filled

        names = [str(place) for place in dict.fromkeys(places)]
        stream = _Stream(filled_lines())
        try:
            table = arrow_csv.read_csv(
                io.BufferedReader(stream),
                arrow_csv.ReadOptions(
                    column_names=[str(place) for place in range(len(self.header))], block_size=MAX_LINE
                ),
                arrow_csv.ParseOptions(
                    delimiter=_delimiter(self.separator),
                    quote_char=False if self.quotes is False else '"',
                    newlines_in_values=True,
                ),
                arrow_csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid as error:
            if stream.error:
                raise stream.error from None
            self._refuse_torn_rows()
            raise InputError(f"{self.file}: {error}" if line_count else f"{self.file} has no rows.") from error
        if stream.error:
            raise stream.error
        if len(table) != line_count:  # a quoted line break, or a stray quote that swallowed rows
            self._refuse_torn_rows()
        return [table[str(place)] for place in places]
