"""Arrays and tables as the files that MLflow stores. Nothing here is a pickle."""

import io
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from bench.data.interactions import Interactions
from bench.metrics.outputs import NO_ITEM, Outputs

_HELD_OUT = {
    "score": "held_scores",
    "mid_rank": "held_ranks",
    "place": "held_places",
    "prediction": "predictions",
}
_OF_USERS = {"items": "lists", "scores": "list_scores", "candidates": "candidates"}
_SAMPLE_USERS = 20


def to_parquet(columns: Mapping[str, Any]) -> bytes:
    """A two-dimensional array becomes a column of lists."""
    arrays = {
        name: pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        if getattr(values, "ndim", 1) == 2
        else values
        for name, values in columns.items()
    }
    buffer = io.BytesIO()
    parquet.write_table(pa.table(arrays), buffer, compression="zstd", row_group_size=1 << 17)
    return buffer.getvalue()


def from_parquet(content: bytes) -> dict[str, np.ndarray]:
    table, columns = parquet.ParquetFile(pa.BufferReader(content)).read(), {}
    for name in table.column_names:
        if pa.types.is_fixed_size_list(table[name].type):
            parts = [chunk.flatten().to_numpy() for chunk in table[name].chunks]
            columns[name] = np.concatenate(parts).reshape(len(table), -1)
        else:
            columns[name] = table[name].to_numpy()
    return columns


def plain(value: Any) -> Any:
    """`value` as JSON can hold it: NaN and infinity become null."""
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return str(value) if hasattr(value, "__fspath__") else f"<{getattr(value, '__name__', type(value).__name__)}>"


def to_json(value: Any) -> bytes:
    return json.dumps(plain(value), indent=1).encode()


def encode_outputs(outputs: Outputs, test: Interactions) -> dict[str, bytes]:
    """Lists hold row numbers of items.parquet. held_out.parquet follows the test part's rows."""
    held = {column: getattr(outputs, name) for column, name in _HELD_OUT.items() if getattr(outputs, name) is not None}
    of_users = {column: getattr(outputs, name) for column, name in _OF_USERS.items()}
    return {
        "users.parquet": to_parquet({"user": test.user_ids, **of_users}),
        "items.parquet": to_parquet({"item": test.item_ids}),
        "held_out.parquet": to_parquet({"user_row": test.users, "item_row": test.items, **held}),
    }


def decode_outputs(artifacts: Mapping[str, bytes]) -> Outputs:
    columns = from_parquet(artifacts["users.parquet"]) | from_parquet(artifacts["held_out.parquet"])
    return Outputs(**{name: columns.get(column) for column, name in (_OF_USERS | _HELD_OUT).items()})


def list_rows(outputs: Outputs, lists: np.ndarray, test: Interactions) -> dict[str, Any]:
    """The lists with their ids, one row a slot, as `evaluate` reads them."""
    users, slots = np.nonzero(lists != NO_ITEM)
    rows = {
        "user": pa.array(test.user_ids).take(users),
        "item": pa.array(test.item_ids).take(lists[users, slots]),
        "rank": (slots + 1).astype(np.int32),
    }
    return rows if outputs.list_scores is None else rows | {"score": outputs.list_scores[users, slots]}


def sample_lists(lists: np.ndarray, hits: np.ndarray, test: Interactions) -> bytes:
    """The first users' lists with titles, in the layout that MLflow's UI shows as a table."""
    shown = np.flatnonzero(lists[:, 0] != NO_ITEM)[:_SAMPLE_USERS]
    rows, slots = np.nonzero(lists[shown, :10] != NO_ITEM)
    items = lists[shown[rows], slots]
    table = pd.DataFrame({"user": test.user_ids[shown[rows]], "rank": slots + 1, "item": test.item_ids[items]})
    if test.item_features is not None:
        table["title"] = test.item_features["title"].to_numpy()[items]
    table["hit"] = np.where(hits[shown[rows], slots], "yes", "no")
    return table.to_json(orient="split", index=False).encode()
