"""Files that are no delimited text, and tables in memory. Each becomes named Arrow columns, or text."""

import csv
import glob
import io
import json
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from scipy import sparse

from bench.data.specs import FileFormat
from bench.data.tabular.columns import ITEM, USER, Column
from bench.data.tabular.pandas_json import is_nested, saved_by_pandas
from bench.data.tabular.records import read_records
from bench.data.tabular.text import (
    DAMAGE,
    OPENERS,
    InMemory,
    check_archive,
    check_expansion,
    existing_file,
    read_blocks,
    read_lines,
)
from bench.support.errors import InputError, excerpt, unknown
from bench.support.messages import say

MAX_ROWS = 2**31 - 1
_PICKLE = "a pickle, which can run any code when it is loaded, so it is never read"
_MAGIC = {
    **dict.fromkeys((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"), _PICKLE),
    b"SQLite format": "an SQLite database",
    b"\xd0\xcf\x11\xe0": "an old Excel or Office file",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"PK\x03\x04": "a zip archive or workbook without its ending",
    b"\x1f\x8b": "a gzip file without the ending .gz",
}
_SIGNATURES = {b"PAR1\x15": ".parquet", b"ARROW1\0": ".feather", b"\xff\xff\xff\xff": ".arrows"}


class Columns(NamedTuple):
    """`read` gives the columns at some places of the header."""

    origin: str
    header: list[str]
    read: Callable[[list[int]], list[pa.ChunkedArray]]


def _head(name: str) -> bytes:
    with existing_file(name).open("rb") as file:
        return file.read(4096)


def kind_of(name: str) -> str:
    """The ending that says how to read it. Parquet and Arrow are known by their first bytes, under any name."""
    head = _head(name) if Path(name).expanduser().is_file() else b""
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    suffixes = [suffix.lower() for suffix in Path(name).suffixes[-2:]] or [""]
    return suffixes[0] if suffixes[-1] in OPENERS else suffixes[-1]


def _is_parts(name: str) -> bool:
    path = Path(name).expanduser()
    return path.is_dir() or (not path.exists() and glob.has_magic(name))


def is_text(name: str) -> bool:
    """Whether it is one file of delimited text. A binary file of an unknown kind is refused."""
    if _is_parts(name) or kind_of(name) in _READERS:
        return False
    head = _head(name)
    kind = _PICKLE if kind_of(name) in (".pkl", ".pickle", ".pt", ".joblib") else None
    if Path(name).suffix.lower() not in (*OPENERS, ".zip"):
        kind = kind or next((what for magic, what in _MAGIC.items() if head.startswith(magic)), None)
        is_wide_text = head.startswith((b"\xff\xfe", b"\xfe\xff"))
        if not (kind or is_wide_text) and 20 * sum(0 < byte < 9 or 13 < byte < 27 for byte in head) > len(head):
            kind = "a binary file of an unknown kind"
    if kind:
        raise InputError(f"{name} is {kind}. Save the table as CSV, Parquet, Feather, .xlsx or JSON Lines.")
    return True


def _arrow(series: pd.Series) -> pa.ChunkedArray:
    try:
        array = pa.array(series)
    except (pa.ArrowException, OverflowError):  # numbers and text in one column
        array = pa.array(series.astype("string"))
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars writes text as views, which most of Arrow's functions do not take."""
    if pa.types.is_large_list(kind):
        return pa.large_list(_without_views(kind.value_type))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_without_views(kind.value_type), kind.list_size)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type))
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _holds_uuids(column: pa.ChunkedArray) -> bool:
    """By their type, or as values of 16 bytes that are no text."""
    if column.type in (pa.binary(16), pa.binary(), pa.large_binary(), pa.binary_view()):
        values = list(filter(None, column[:100].to_pylist()))
        return set(map(len, values)) == {16} and not b"".join(values).isascii()
    return bool(column.type == pa.uuid())


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column in a type that Arrow's functions take. UUIDs become their usual text."""
    if _holds_uuids(column):
        with suppress(pa.ArrowInvalid):  # values of other lengths
            encoded = column.cast(pa.binary(16)).combine_chunks().dictionary_encode()
            texts = pa.array([str(uuid.UUID(bytes=value)) for value in encoded.dictionary.to_pylist()], pa.string())
            return pa.chunked_array([texts.take(encoded.indices)])
    return column.cast(_without_views(column.type))


def _from_polars(series: Any) -> pa.ChunkedArray:
    if "Int128" in str(series.dtype) or str(series.dtype) == "Object":  # Arrow has no such types
        return _arrow(pd.Series(series.to_list(), dtype=object))
    return pa.chunked_array([series.to_arrow()])


def in_memory(table: Any, origin: str = "The DataFrame") -> Columns:
    """A pandas or Polars frame, an Arrow table or a sparse matrix. Only the columns that are read get converted."""
    if sparse.issparse(table):
        entries = table.tocoo()
        table = pa.table({"user": entries.row, "item": entries.col, "rating": entries.data})
    if isinstance(table, pd.DataFrame):
        origin, header = table.attrs.get("origin", origin), list(map(str, table.columns))
        return Columns(origin, header, lambda places: [_plain(_arrow(table.iloc[:, place])) for place in places])
    if hasattr(table, "to_series"):
        return Columns(
            origin, table.columns, lambda places: [_plain(_from_polars(table.to_series(place))) for place in places]
        )
    arrow = table.to_arrow() if hasattr(table, "to_arrow") else pa.table(table)
    return Columns(origin, arrow.column_names, lambda places: [_plain(arrow[place]) for place in places])


@contextmanager
def _reading(name: object, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, ValueError, KeyError, SyntaxError, RecursionError, *DAMAGE) as error:
        raise InputError(f"{name} is not a readable {kind} file: {str(error)[:200]}") from error


def _check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, the limit.")


def _parquet(name: str, *_: Any) -> Columns:
    from pyarrow import dataset

    path = Path(name).expanduser()
    parts: Path | list[str] = path if _is_parts(name) else existing_file(name)
    if not path.exists():
        matches = map(Path, sorted(glob.glob(str(path), recursive=True)))
        parts = [str(part) for part in matches if part.is_file() and not part.name.startswith(("_", "."))]
    with _reading(name, "Parquet"):
        whole = dataset.dataset(parts, format="parquet", partitioning="hive" if _is_parts(name) else None)
        if not whole.files:
            raise InputError(f"No such file: {name}. A folder or a pattern should hold Parquet parts.")
        for part in whole.get_fragments():
            if lacking := set(next(whole.get_fragments()).physical_schema.names) ^ set(part.physical_schema.names):
                raise InputError(
                    f"{part.path} and the first part of {name} differ in the column {excerpt(min(lacking))}."
                )
        try:  # or each part would be cast to the first one's types, and 007 would become 7
            pa.unify_schemas([part.physical_schema for part in whole.get_fragments()], promote_options="permissive")
        except pa.ArrowTypeError as error:
            raise InputError(f"The parts of {name} differ in a column's type. {error}") from error
        _check_rows(name, whole.count_rows())

    def read(places: list[int]) -> list[pa.ChunkedArray]:
        with _reading(name, "Parquet"):
            table = whole.to_table(list({whole.schema.names[place] for place in places}))
        return [_plain(table[whole.schema.names[place]]) for place in places]

    return Columns(name, whole.schema.names, read)


def _feather(name: str, *_: Any) -> Columns:
    path, batches, size = existing_file(name), [], 0
    is_stream = kind_of(name) == ".arrows"
    with _reading(name, "Feather"), (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(path) as file:
        for batch in file if is_stream else map(file.get_batch, range(file.num_record_batches)):
            batches.append(batch)
            size += batch.get_total_buffer_size()
            check_expansion(name, path.stat().st_size, size)
        _check_rows(name, sum(map(len, batches)))
        return in_memory(pa.Table.from_batches(batches, file.schema), name)


def _matrix(name: str, *_: Any) -> Columns:
    with _reading(name, "SciPy sparse"), zipfile.ZipFile(path := existing_file(name)) as archive:
        check_archive(name, archive)
        matrix = sparse.load_npz(path)  # refuses pickles
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    _check_rows(name, matrix.nnz)
    return in_memory(matrix, name)


def whole_json(name: str, encoding: str) -> Any:
    """The file's one value, or None if it has a value on each line."""
    path = existing_file(name)
    head = [line.strip() for _, line in islice(read_lines(path, encoding), 2)]
    if not head or (len(head) == 2 and all(line[0] + line[-1] == "{}" for line in head)):
        return None
    if kind_of(name) != ".json" and head[0][0] != "[":
        return None
    with _reading(name, "JSON"):
        return json.loads(b"".join(read_blocks(path, encoding)))


def _json(name: str, wanted: Mapping[str, Column], format: FileFormat) -> Columns:
    whole = whole_json(name, format.encoding)
    if is_nested(whole) and (frame := saved_by_pandas(name, whole, next(iter(wanted.values())))) is not None:
        return in_memory(frame, name)
    if isinstance(whole, list) and not all(isinstance(record, dict) for record in whole):
        raise InputError(f"{name} should hold one record on each line, or a list of records.")

    def records() -> Iterator[dict[str, Any]]:
        lines = (record for _, record in read_records(existing_file(name), format.encoding))
        return lines if whole is None else iter(whole if isinstance(whole, list) else [whole])

    def read(places: list[int]) -> list[pa.ChunkedArray]:
        rows = [[record.get(header[place]) for place in places] for record in records()]
        return [_arrow(pd.Series([row[number] for row in rows], dtype=object)) for number in range(len(places))]

    header = list(dict.fromkeys(str(key) for record in islice(records(), 10_000) for key in record))
    if not header:
        raise InputError(f"{name} has no rows.")
    return Columns(name, header, read)


def _workbook(name: str, wanted: Mapping[str, Column], format: FileFormat) -> InMemory:
    """As CSV, so that titles, empty rows and line numbers are handled as in any text."""
    from openpyxl import load_workbook

    def fits(sheet: Any, without_users: bool) -> bool:
        rows = ([str(cell) for cell in row] for row in islice(sheet.values, 30))
        headers = [row for row in rows if all(column.places(row) for column in wanted.values() if column.required)]
        return any(not (without_users and USER.places(row)) for row in headers)

    is_catalog = "user" not in wanted and ITEM.needed() in wanted.values()
    remedy = (
        "To take another, save it as a file of its own."
        if is_catalog
        else "Name one with sheet=NAME (dataset.sheet for a data set)."
    )

    with _reading(name, "Excel"), existing_file(name).open("rb") as file:
        check_archive(name, zipfile.ZipFile(file))
        sheets = {sheet.title: sheet for sheet in load_workbook(file, read_only=True, data_only=True).worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # a stated size may be wrong, and would cut rows off
        if format.sheet is not None and format.sheet not in sheets:
            raise unknown(f"sheet of {name}:", format.sheet, sheets)
        chosen = (
            [format.sheet]
            if format.sheet
            else [title for title in sheets if len(sheets) == 1 or fits(sheets[title], False)]
        )
        if is_catalog and len(chosen) > 1:
            chosen = [title for title in chosen if fits(sheets[title], True)]
        if len(chosen) != 1:
            raise InputError(f"{name} has the sheets {', '.join(sheets)}. {remedy}")
        if len(sheets) > 1 and not format.sheet:
            say(f"{name}: took the sheet {excerpt(chosen[0])}. {remedy}")
        rows, text = list(sheets[chosen[0]].values), io.StringIO()
    width = max(map(len, rows), default=0)
    check_expansion(name, existing_file(name).stat().st_size, width * len(rows))
    csv.writer(text).writerows([*row, *[None] * (width - len(row))] for row in rows)
    return InMemory(name, text.getvalue().encode())


_READERS: dict[str, Callable[..., Columns | InMemory]] = {
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), _feather),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _json),
    **dict.fromkeys((".xlsx", ".xlsm"), _workbook),
    ".npz": _matrix,
}


def open_file(name: str, wanted: Mapping[str, Column], format: FileFormat) -> Columns | InMemory | Path:
    """Columns, or text that is still to be parsed."""
    if is_text(name):
        return existing_file(name)
    return (_parquet if _is_parts(name) else _READERS[kind_of(name)])(name, wanted, format)
