"""A split's parts and candidates as files, with the user's own ids."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from bench.data.features.table import FeatureTable
from bench.data.features.texts import is_sequence
from bench.data.interactions import Interactions
from bench.protocols.split import Split, pair_mask
from bench.support.atomic import write_whole
from bench.support.errors import InputError

Layout = Literal["csv", "parquet", "recbole"]
_TABLES = ("train", "validation_history", "validation", "history", "test", "candidates", "available", "items", "users")
_RECBOLE_COLUMNS = {
    "user": "user_id:token",
    "item": "item_id:token",
    "title": "title:token",
    "genres": "genres:token_seq",
}


def export_split(split: Split, folder: Path, layout: Layout, force: bool) -> list[Path]:
    """Write a file for each part, and for the candidates and the tables of features if there are any.

    Args:
        force: replace or delete the files of another split in `folder`, which are otherwise refused.

    Returns:
        The files that were written.
    """
    paths = {table: folder / _file_name(table, layout, folder.name) for table in _TABLES}
    contents = {paths[table]: _encoded(frame, layout) for table, frame in _tables(split, layout).items()}
    try:
        stale = [path for path in paths.values() if path.exists() and path.read_bytes() != contents.get(path)]
        if stale and not force:
            fates = ", ".join(f"{'replace' if path in contents else 'delete'} {path.name}" for path in stale)
            raise InputError(
                f"{folder} holds files of another split. Choose another folder, or add force=true to {fates}."
            )
        for path in stale:
            path.unlink()
        return [write_whole(path, content) for path, content in contents.items()]
    except OSError as error:
        raise InputError(f"export={folder} cannot be written: {error.strerror}.") from error


def _file_name(table: str, layout: Layout, folder_name: str) -> str:
    if layout != "recbole":
        return f"{table}.{layout}"
    # RecBole finds a data set's files by its folder's name.
    if table in ("items", "users"):
        return f"{folder_name}.{table.removesuffix('s')}"
    part = "valid" if table == "validation" else table
    return f"{folder_name}.{part}.inter"


def _tables(split: Split, layout: Layout) -> dict[str, pd.DataFrame]:
    test = split.test
    has_timestamps = split.known.followed_by(test).has_timestamps
    tables = {name: _frame(part, has_timestamps, split.by_history) for name, part in split.parts.items()}
    if split.negatives is not None:
        # With the held-out items among them, and in the order of ids, so that the file does not give those away.
        users, items = (split.negatives + pair_mask(test)).sorted_indices().nonzero()
        tables["candidates"] = pd.DataFrame({"user": test.user_ids[users], "item": test.item_ids[items]})
    if split.available is not None:
        tables["available"] = pd.DataFrame({"item": split.available})
    for table in (test.item_table, test.user_table):
        if len(table):  # whole, since its rows for the split's ids alone would give the held-out ones away
            tables[f"{table.side}s"] = _table_frame(table, layout)
    return tables


def _table_frame(table: FeatureTable, layout: Layout) -> pd.DataFrame:
    """Counts are written as JSON, and so are lists unless the layout has a type for them."""

    def written(cell: Any) -> Any:
        if isinstance(cell, Mapping) or (is_sequence(cell) and layout != "parquet"):
            return json.dumps(cell, ensure_ascii=False, default=str)
        return cell

    frame = table.frame.copy()
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        frame[name] = frame[name].map(written)
    return frame.rename_axis(table.side).reset_index()


def _frame(part: Interactions, has_timestamps: bool, by_history: bool) -> pd.DataFrame:
    if part.positions is not None and (by_history or not has_timestamps):
        part = part.take(np.argsort(part.positions, kind="stable"))  # only the rows' order can tell the sequences
    columns = {"user": part.user_ids[part.users], "item": part.item_ids[part.items]}
    if part.has_ratings:
        columns["rating"] = _as_integers_if_whole(part.ratings)
    if has_timestamps:
        columns["timestamp"] = _as_integers_if_whole(part.timestamps)
    if part.is_relevant is not None:
        columns["event"] = np.where(part.is_relevant, "relevant", "other")
    return pd.DataFrame(columns)


def _as_integers_if_whole(values: np.ndarray) -> np.ndarray:
    are_whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if are_whole else values


def _encoded(frame: pd.DataFrame, layout: Layout) -> bytes:
    if layout == "csv":
        return frame.to_csv(index=False, lineterminator="\n").encode()
    if layout == "parquet":
        return frame.to_parquet(index=False)
    return _as_recbole(frame)


def _as_recbole(frame: pd.DataFrame) -> bytes:
    text_columns = frame.select_dtypes(exclude="number").columns
    for column in text_columns:
        breaks_the_layout = frame[column].astype(str).str.contains(r"[\t\r\n]")
        if breaks_the_layout.any():
            example = frame[column][breaks_the_layout].iloc[0]
            raise InputError(f"RecBole's layout cannot hold the {column} {example!r}. Choose csv.")
    if "genres" in frame:
        frame = frame.assign(genres=frame["genres"].str.replace(" ", "_").str.replace("|", " "))
    headings = []
    for column in frame.columns:
        recbole_type = "token" if column in text_columns else "float"
        headings.append(_RECBOLE_COLUMNS.get(column, f"{column}:{recbole_type}"))
    return frame.to_csv(sep="\t", index=False, header=headings, lineterminator="\n").encode()
