"""Delimited text as people save it: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from bench.data.specs import SEPARATOR_NAMES, FileFormat
from bench.data.tabular.columns import Column
from bench.data.tabular.numbers import BOOLEANS, is_number
from bench.data.tabular.sequences import first_lines, refuse_lookalikes
from bench.data.tabular.text import MAX_LINE, File, read_blocks
from bench.support.errors import InputError

SEPARATORS = (",", ";", "\t", "|", "::", " ")
MAX_TITLE_LINES = 30
_EMPTY_ROW = re.compile(rb'\n[,;|\t "]*(?=\n)')
_BLANKS = re.compile(rb"[ \t]+")


def _with_tabs(text: bytes, separator: str) -> bytes:
    """CSV parsers take one character as the separator, so longer ones are turned into tabs."""
    if separator == " ":
        return _BLANKS.sub(b"\t", b"\n" + text).replace(b"\n\t", b"\n").replace(b"\t\n", b"\n")[1:]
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
def _fields(line: bytes, separator: str) -> list[str]:
    text = _with_tabs(line[:100_000] + b"\n", separator).decode(errors="ignore")
    fields = next(csv.reader([text], delimiter=_delimiter(separator), skipinitialspace=True), [])
    return [field.strip() for field in fields]


def _is_empty(line: bytes) -> bool:
    return not line.strip(b',;|\t "\n')


def _only_separator(file: File, lines: list[tuple[int, bytes]], format: FileFormat, prefix: str) -> str:
    """The separator that gives a file without a header the columns of `format.header`."""
    header = format.header or ()
    texts = [line.replace(b'"', b"") if format.quotes is False else line for _, line in lines]
    separators: Sequence[str] = SEPARATORS
    if format.separator:
        separators = [format.separator]
    elif all(re.search(rb"[^,;|:\s] *\t", re.sub(rb'"[^"]*"', b"x", text)) for text in texts):
        separators = ["\t", " "]  # values hold commas, but no tab on every line
    widths = {separator: [len(_fields(text, separator)) for text in texts] for separator in separators}
    fitting = {name: counts.count(len(header)) for name, counts in widths.items() if counts[0] == len(header)}
    if not fitting:
        refuse_lookalikes(file, first_lines(file, format.encoding), is_declared=False)
        found = max(counts[0] for counts in widths.values())
        raise InputError(
            f"{file}, line {lines[0][0]}: {found} fields where {len(header)} are expected ({', '.join(header)})."
        )
    if len(fitting) > 1:
        fitting.pop(" ", None)  # spaces also stand within values and around other separators
    if len(fitting) > 1 and b"::" not in texts[0]:
        fitting.pop("::", None)  # it fits only because it is read as a tab
    if len(fitting) > 1 and re.search(rb"[,;|]\t", texts[0]):
        fitting.pop("\t", None)
    best = [separator for separator, rows in fitting.items() if rows == max(fitting.values())]
    if len({tuple(_fields(texts[0], separator)) for separator in best}) > 1:
        names = [name for name, separator in SEPARATOR_NAMES.items() if separator in best]
        raise InputError(
            f"{file}: {' and '.join(map(repr, best))} each give {len(header)} columns. "
            f"Name the separator: {' or '.join(f'{prefix}separator={name}' for name in names)}."
        )
    return best[0]


def _is_words_above_numbers(rows: list[list[str]]) -> bool:
    first, *others = rows
    if len(others) < 2 or any(map(str.isdigit, "".join(first))):
        return False
    columns = zip(first, *others, strict=False)
    return any(name.lower() not in BOOLEANS and all(map(is_number, values)) for name, *values in columns)


class _Stream(io.RawIOBase):
    """Blocks of bytes as a file object. A fault ends it and is kept, since raising in Arrow's threads can abort."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks, self.rest = blocks, memoryview(b"")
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
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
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

    @classmethod
    def find(cls, file: File, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> "Delimited":
        """Take for the header the line, and the separator, that show most of the wanted columns.

        `format.header` serves only a file that has no header of its own.
        """
        encoding = format.encoding
        head = next(read_blocks(file, encoding), b"").split(b"\n", MAX_TITLE_LINES + 1)[:-1]
        lines = [(number, line) for number, line in enumerate(head, 1) if not _is_empty(line)]
        if not lines:
            raise InputError(f"{file} is empty.")
        if b"\0" in lines[0][1]:
            raise InputError(f"{file} is not {encoding} text. Save it as CSV in UTF-8, or name its encoding.")

        def likeness(layout: Delimited) -> tuple[int, bool]:
            found = sum(bool(column.places(layout.header)) for column in wanted.values())
            return found, len(layout.header) > 1 and layout.separator != " "

        layouts = [
            cls(file, encoding, separator, _fields(line, separator), number, format.quotes, prefix)
            for number, line in lines
            for separator in ([format.separator] if format.separator else SEPARATORS)
        ]
        found = max(layouts, key=likeness)
        if format.header is None:
            return found
        required = [column for column in wanted.values() if column.required]
        if required and all(column.places(found.header) for column in required):
            return found
        if any(not column.is_guess(name) for column in required[:1] for name in found.header):
            return found
        separator = _only_separator(file, lines, format, prefix)
        if _is_words_above_numbers([_fields(line, separator) for _, line in lines]):
            raise InputError(
                f"{file}, line {lines[0][0]}: it has words above numbers, so it looks like a header. Remove it, or "
                f"name its columns with their own keys, as {prefix}header is for files without one."
            )
        return cls(file, encoding, separator, list(format.header), 0, format.quotes, prefix)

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
                if not _is_empty("".join(fields).encode()):
                    yield line, fields
                line = self.lines_above + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.file}, line {line}: a quote is left open or misplaced ({error}). Mend the row. "
                f"If quotes are plain signs in this file, add {self.prefix}quotes=false."
            ) from error

    @_long_fields()
    def lines(self) -> list[int]:
        return [line for line, _ in self._rows()]

    @_long_fields()
    def line_of(self, row: int) -> int:
        return next(islice(self._rows(), row, None))[0]

    @_long_fields()
    def _refuse_torn_rows(self) -> None:
        delimiter = _delimiter(self.separator)
        for line, fields in self._rows():
            lines = [text for text in delimiter.join(fields).split("\n") if not _is_empty(text.encode())]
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
        lines = 0

        def filled_lines() -> Iterator[bytes]:
            nonlocal lines
            for block in self._body():
                filled = _EMPTY_ROW.sub(b"", b"\n" + block)[1:]
                lines += filled.count(b"\n")
                yield filled

        names, stream = [str(place) for place in dict.fromkeys(places)], _Stream(filled_lines())
        try:
            table = arrow_csv.read_csv(
                io.BufferedReader(stream),
                arrow_csv.ReadOptions(
                    column_names=[str(place) for place in range(len(self.header))], block_size=MAX_LINE
                ),
                arrow_csv.ParseOptions(
                    delimiter=_delimiter(self.separator),
                    quote_char=self.quotes is not False and '"',
                    newlines_in_values=True,
                ),
                arrow_csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid as error:
            if stream.error:
                raise stream.error from None
            self._refuse_torn_rows()
            raise InputError(f"{self.file}: {error}" if lines else f"{self.file} has no rows.") from error
        if stream.error:
            raise stream.error
        if len(table) != lines:  # a quoted line break, or a stray quote that swallowed rows
            self._refuse_torn_rows()
        return [table[str(place)] for place in places]
