"""Parquet, Arrow and SciPy's sparse matrices, within the stated limits."""

import glob
import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa
from scipy import sparse

from bench.data.tabular.formats import is_parts, kind_of
from bench.data.tabular.frames import ColumnSource, in_memory, in_usual_type
from bench.data.tabular.text import check_archive, check_expansion, existing_file, naming_damage
from bench.support.errors import InputError, excerpt

MAX_ROWS = 2**31 - 1


def _check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, the limit.")


def open_parquet(name: str) -> ColumnSource:
    """One file, or a folder or a pattern of parts."""
    from pyarrow import dataset

    paths = _parquet_paths(name)
    with naming_damage(name, "Parquet"):
        parts = dataset.dataset(paths, format="parquet", partitioning="hive" if is_parts(name) else None)
        if not parts.files:
            raise InputError(f"No such file: {name}. A folder or a pattern should hold Parquet parts.")
        _check_parts_agree(name, list(parts.get_fragments()))
        _check_rows(name, parts.count_rows())
    header = parts.schema.names

    def read(places: list[int]) -> list[pa.ChunkedArray]:
        with naming_damage(name, "Parquet"):
            table = parts.to_table(list({header[place] for place in places}))
        return [in_usual_type(table[header[place]]) for place in places]

    return ColumnSource(name, header, read)


def _parquet_paths(name: str) -> Path | list[str]:
    if not is_parts(name):
        return existing_file(name)
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))
    return [str(part) for part in matches if part.is_file() and not part.name.startswith(("_", "."))]


def _check_parts_agree(name: str, parts: list[Any]) -> None:
    """Arrow would cast each part to the first one's types, so that 007 became 7."""
    for part in parts:
        differing = set(parts[0].physical_schema.names) ^ set(part.physical_schema.names)
        if differing:
            raise InputError(
                f"{part.path} and the first part of {name} differ in the column {excerpt(min(differing))}."
            )
    try:
        pa.unify_schemas([part.physical_schema for part in parts], promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise InputError(f"The parts of {name} differ in a column's type. {error}") from error


def open_arrow(name: str) -> ColumnSource:
    """A Feather file or a saved stream. It is read batch by batch, so that it is refused as it passes the limit."""
    path = existing_file(name)
    is_stream = kind_of(name) == ".arrows"
    open_reader = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    with naming_damage(name, "Feather"), open_reader(path) as reader:
        unread = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        batches = []
        unpacked = 0
        for batch in unread:
            batches.append(batch)
            unpacked += batch.get_total_buffer_size()
            check_expansion(name, path.stat().st_size, unpacked)
        _check_rows(name, sum(map(len, batches)))
        return in_memory(pa.Table.from_batches(batches, reader.schema), name)


def open_matrix(name: str) -> ColumnSource:
    """What `scipy.sparse.save_npz` wrote."""
    path = existing_file(name)
    with naming_damage(name, "SciPy sparse"), zipfile.ZipFile(path) as archive:
        check_archive(name, archive)
        matrix = sparse.load_npz(path)  # refuses pickles
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    _check_rows(name, matrix.nnz)
    return in_memory(matrix, name)
