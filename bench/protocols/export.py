"""A split's parts and candidates as files, with the user's own ids."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bench.data.interactions import Interactions
from bench.protocols.split import Split, pattern
from bench.support.atomic import write_whole
from bench.support.errors import InputError

Layout = Literal["csv", "parquet", "recbole"]
_TABLES = ("train", "validation_history", "validation", "history", "test", "candidates", "items")
_RECBOLE_COLUMNS = {
    "user": "user_id:token",
    "item": "item_id:token",
    "title": "title:token",
    "genres": "genres:token_seq",
}


def _whole_if_so(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int64) if (values == np.rint(values)).all() and np.abs(values).max() < 2**53 else values


def _frame(part: Interactions, has_timestamps: bool, by_history: bool) -> pd.DataFrame:
    if part.positions is not None and (by_history or not has_timestamps):
        part = part.take(np.argsort(part.positions, kind="stable"))  # only the rows' order can tell the sequences
    columns = {"user": part.user_ids[part.users], "item": part.item_ids[part.items]}
    columns |= {"rating": _whole_if_so(part.ratings)} if part.has_ratings else {}
    return pd.DataFrame(columns | ({"timestamp": _whole_if_so(part.timestamps)} if has_timestamps else {}))


def _tables(split: Split) -> dict[str, pd.DataFrame]:
    has_timestamps = split.known.followed_by(split.test).has_timestamps
    tables, test = (
        {name: _frame(part, has_timestamps, split.by_history) for name, part in split.parts.items()},
        split.test,
    )
    if split.negatives is not None:
        # With the held-out items among them, and in the order of ids, so that the file does not give those away.
        users, items = (split.negatives + pattern(test)).sorted_indices().nonzero()
        tables["candidates"] = pd.DataFrame({"user": test.user_ids[users], "item": test.item_ids[items]})
    if test.item_features is not None:
        tables["items"] = pd.concat([pd.DataFrame({"item": test.item_ids}), test.item_features], axis=1)
    return tables


def _as_recbole(frame: pd.DataFrame) -> bytes:
    texts = frame.select_dtypes(exclude="number")
    for column in texts:
        if (bad := frame[column].astype(str).str.contains(r"[\t\r\n]")).any():
            raise InputError(f"RecBole's layout cannot hold the {column} {frame[column][bad].iloc[0]!r}. Choose csv.")
    if "genres" in frame:
        frame = frame.assign(genres=frame["genres"].str.replace(" ", "_").str.replace("|", " "))
    names = [_RECBOLE_COLUMNS.get(name, f"{name}:{'token' if name in texts else 'float'}") for name in frame]
    return frame.to_csv(sep="\t", index=False, header=names, lineterminator="\n").encode()


def _file_name(table: str, layout: Layout, stem: str) -> str:
    if layout != "recbole":
        return f"{table}.{layout}"
    return f"{stem}.item" if table == "items" else f"{stem}.{'valid' if table == 'validation' else table}.inter"


def export_split(split: Split, folder: Path, layout: Layout, force: bool) -> list[Path]:
    """RecBole finds a data set's files by its folder's name."""
    write = {
        "csv": lambda frame: frame.to_csv(index=False, lineterminator="\n").encode(),
        "parquet": lambda frame: frame.to_parquet(index=False),
        "recbole": _as_recbole,
    }[layout]
    paths = {table: folder / _file_name(table, layout, folder.name) for table in _TABLES}
    contents = {paths[table]: write(frame) for table, frame in _tables(split).items()}
    try:
        others = [path for path in paths.values() if path.exists() and path.read_bytes() != contents.get(path)]
        if others and not force:
            fates = ", ".join(f"{'replace' if path in contents else 'delete'} {path.name}" for path in others)
            raise InputError(
                f"{folder} holds files of another split. Choose another folder, or add force=true to {fates}."
            )
        for path in others:
            path.unlink()
        return [write_whole(path, content) for path, content in contents.items()]
    except OSError as error:
        raise InputError(f"export={folder} cannot be written: {error.strerror}.") from error
