"""A file of lists that is written a batch at a time."""

import os
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from bench.support.errors import InputError

SCHEMA = pa.schema({"user": pa.string(), "item": pa.string(), "rank": pa.int32(), "score": pa.float64()})
_WRITERS = {".csv": csv.CSVWriter, ".parquet": parquet.ParquetWriter}


def checked_output(name: str, inputs: Iterable[object]) -> Path:
    """The whole path of the file, if lists can be written there without harm to any of the command's `inputs`."""
    path = Path(name).expanduser().resolve()
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"output={name} should end in .csv or .parquet.")
    if path.is_dir():
        raise InputError(f"output={name} is a folder. Name a file.")
    for source in inputs:
        if isinstance(source, str) and path.is_relative_to(Path(source).expanduser().resolve()):
            raise InputError(f"output={name} would replace or join {source}, which is read. Choose another file.")
    folder = next(parent for parent in path.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"output={name} cannot be written, as {folder} is no folder that you may write in.")
    return path


def write_batches(path: Path, batches: Iterable[pa.Table]) -> None:
    """The format goes by the path's suffix. Ids are written as they are, so that a program can look them up."""
    with _WRITERS[path.suffix.lower()](str(path), SCHEMA) as writer:
        for batch in batches:
            writer.write_table(batch)
