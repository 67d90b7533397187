"""Tables in JSON: a record on each line, a list of records, or one object in the ways that pandas saves it."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeGuard

import pandas as pd
import pyarrow as pa

from bench.data.tabular.columns import Column
from bench.data.tabular.formats import kind_of
from bench.data.tabular.frames import ColumnSource, from_pandas, in_memory
from bench.data.tabular.records import read_records
from bench.data.tabular.text import existing_file, naming_damage, read_blocks, read_lines
from bench.support.errors import InputError

_RECORDS_FOR_HEADER = 10_000


def open_json(name: str, known: Column, encoding: str) -> ColumnSource:
    """`known` is a column that the table should have."""
    document = read_document(name, encoding)
    frame = saved_by_pandas(name, document, known) if is_nested(document) else None
    if frame is not None:
        return in_memory(frame, name)
    if isinstance(document, list) and not all(isinstance(record, dict) for record in document):
        raise InputError(f"{name} should hold one record on each line, or a list of records.")

    def records() -> Iterable[dict[str, Any]]:
        if document is None:
            return (record for _, record in read_records(existing_file(name), encoding))
        return document if isinstance(document, list) else [document]

    header = list(dict.fromkeys(str(key) for record in islice(records(), _RECORDS_FOR_HEADER) for key in record))
    if not header:
        raise InputError(f"{name} has no rows.")

    def read(places: list[int]) -> list[pa.ChunkedArray]:
        rows = [[record.get(header[place]) for place in places] for record in records()]
        return [from_pandas(pd.Series([row[number] for row in rows], dtype=object)) for number in range(len(places))]

    return ColumnSource(name, header, read)


def read_document(name: str, encoding: str) -> Any:
    """The file's one value, or None if it has a value on each line."""
    path = existing_file(name)
    head = [line.strip() for _, line in islice(read_lines(path, encoding), 2)]
    if not head or (len(head) == 2 and all(line[0] + line[-1] == "{}" for line in head)):
        return None
    if kind_of(name) != ".json" and head[0][0] != "[":
        return None
    with naming_damage(name, "JSON"):
        return json.loads(b"".join(read_blocks(path, encoding)))


def is_nested(document: Any) -> TypeGuard[dict[str, Any]]:
    """Whether it is an object of objects or lists."""
    if not (isinstance(document, dict) and document):
        return False
    return all(isinstance(part, dict | list) for part in document.values())


def saved_by_pandas(name: str, document: dict[str, Any], known: Column) -> pd.DataFrame | None:
    """The table in a nested object, or None if it holds something else, such as each user's items."""
    first, *others = document.values()
    try:
        if "data" in document and document.keys() & {"columns", "schema"}:  # orient split or table
            return pd.DataFrame(document["data"], columns=document.get("columns"), dtype=object)
        if known.places(list(document)) or _has_numbered_rows(document):  # orient columns
            return pd.DataFrame(document, dtype=object)
        if isinstance(first, dict) and known.places(list(first)):  # orient index
            return pd.DataFrame([first, *others], dtype=object)
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is not a readable JSON table: {error}") from error
    return None


def _has_numbered_rows(document: dict[str, Any]) -> bool:
    """Whether its keys are words, and each holds the rows 0, 1, 2 and so on."""
    first, *others = document.values()
    if not (isinstance(first, dict) and others) or any(map(str.isdigit, "".join(document))):
        return False
    row_numbers = list(map(str, range(len(first))))
    return all(list(column) == row_numbers for column in document.values())
