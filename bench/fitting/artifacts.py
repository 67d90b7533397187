"""Arrays and tables as the files that MLflow stores. Nothing here is a pickle."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from bench.data.interactions import Interactions
from bench.metrics.outputs import Outputs

# For each stored file, its columns and the fields of `Outputs` that they hold.
_HELD_OUT = {
    "score": "held_scores",
    "mid_rank": "held_ranks",
    "place": "held_places",
    "place_by_id": "held_places_by_id",
    "prediction": "predictions",
}
_OF_USERS = {"items": "lists", "scores": "list_scores", "candidates": "candidates", "shift_by_id": "lists_by_id"}
_OF_NEGATIVES = {"negative_score": "negative_scores"}
_ROWS_OF_A_BATCH = 1 << 13


def to_parquet(columns: Mapping[str, Any]) -> bytes:
    """A two-dimensional array becomes a column of lists."""
    arrays = dict(columns)
    for name, values in columns.items():
        if getattr(values, "ndim", 1) == 2:
            arrays[name] = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    buffer = io.BytesIO()
    parquet.write_table(pa.table(arrays), buffer, compression="zstd", row_group_size=1 << 17, use_dictionary=False)
    return buffer.getvalue()


def from_parquet(content: bytes) -> dict[str, np.ndarray]:
    """The columns that `to_parquet` wrote."""
    file = parquet.ParquetFile(pa.BufferReader(content))
    columns = {}
    for field in file.schema_arrow:
        if pa.types.is_fixed_size_list(field.type):
            columns[field.name] = _lists_of(file, field)
        else:
            columns[field.name] = file.read([field.name])[field.name].to_numpy()
    return columns


def _lists_of(file: parquet.ParquetFile, field: pa.Field) -> np.ndarray:
    """A column of lists. It is read in batches, since Arrow needs several times their size to decode them."""
    lists = np.empty((file.metadata.num_rows, field.type.list_size), field.type.value_type.to_pandas_dtype())
    start = 0
    for batch in file.iter_batches(_ROWS_OF_A_BATCH, columns=[field.name]):
        lists[start : start + len(batch)] = batch[0].flatten().to_numpy().reshape(len(batch), -1)
        start += len(batch)
    return lists


def _present(outputs: Outputs, fields: Mapping[str, str]) -> dict[str, np.ndarray]:
    columns = {column: getattr(outputs, field) for column, field in fields.items()}
    return {column: values for column, values in columns.items() if values is not None}


def encode_outputs(outputs: Outputs, test: Interactions) -> dict[str, bytes]:
    """Lists hold row numbers of items.parquet. held_out.parquet follows the test part's rows."""
    if outputs.lists_by_id is not None:  # the two orders mostly agree, so their difference packs well
        outputs = replace(outputs, lists_by_id=outputs.lists_by_id - outputs.lists)
    files = {
        "users": {"user": test.user_ids, **_present(outputs, _OF_USERS)},
        "items": {"item": test.item_ids},
        "held_out": {"user_row": test.users, "item_row": test.items, **_present(outputs, _HELD_OUT)},
        "negatives": _present(outputs, _OF_NEGATIVES),
    }
    return {f"{name}.parquet": to_parquet(columns) for name, columns in files.items() if columns}


def decode_outputs(artifacts: Mapping[str, bytes]) -> Outputs:
    """The outputs that `encode_outputs` wrote."""
    columns: dict[str, np.ndarray] = {}
    for file in ("users.parquet", "held_out.parquet", "negatives.parquet"):
        if file in artifacts:
            columns |= from_parquet(artifacts[file])
    if "shift_by_id" in columns:
        columns["shift_by_id"] = columns["shift_by_id"] + columns["items"]
    fields = _OF_USERS | _HELD_OUT | _OF_NEGATIVES
    return Outputs(**{field: columns.get(column) for column, field in fields.items()})
