"""Ids are text. Inside the harness they become indices, in ascending order of id."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

_INTEGERS = re.compile(r"(?:[+-]?[0-9]{1,100}\0)*+")


class Ids(NamedTuple):
    """A column of ids: row r holds `names[codes[r]]`. The names are distinct, and text or integers."""

    codes: np.ndarray
    names: np.ndarray


def all_integers(names: Sequence[str] | np.ndarray) -> bool:
    """Whether every one of these texts spells an integer."""
    return _INTEGERS.fullmatch("\0".join([*names, ""])) is not None


def as_text(names: np.ndarray) -> np.ndarray:
    """Ids as an array of Python strings."""
    if names.dtype == object:
        return names
    return np.array([str(name) for name in names.tolist()], dtype=object)


def ascending(names: np.ndarray) -> np.ndarray:
    """The order that sorts ids: as numbers when all are integers, otherwise as text."""
    if names.dtype != object:
        return np.argsort(names)
    texts = names.tolist()
    keys = [(int(text), text) for text in texts] if all_integers(texts) else texts
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


def index_together(*columns: Ids) -> tuple[list[np.ndarray], np.ndarray]:
    """Each column as indices into one ascending array of ids, and that array."""
    dtypes = {column.names.dtype for column in columns}
    can_stay_integers = len(dtypes) == 1 and columns[0].names.dtype != object  # which is faster than text
    names = [column.names if can_stay_integers else as_text(column.names) for column in columns]
    merged_codes, merged = pd.factorize(np.concatenate(names))
    order = ascending(merged)
    position = np.empty(len(order), dtype=np.int32)
    position[order] = np.arange(len(order))
    column_ends = np.cumsum([len(column_names) for column_names in names])
    lookups = np.split(position[merged_codes], column_ends[:-1])
    indices = [lookup.take(column.codes) for lookup, column in zip(lookups, columns, strict=True)]
    return indices, as_text(merged[order])


def used_only(indices: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`indices` renumbered over the ids that occur, and the old index of each of those."""
    kept = np.flatnonzero(np.bincount(indices, minlength=len(names)))
    if len(kept) == len(names):
        return indices, kept
    kept = kept[ascending(names[kept])]  # once an id of text is gone, the others may sort as numbers
    position = np.zeros(len(names), dtype=np.int32)
    position[kept] = np.arange(len(kept))
    return position[indices], kept


def id_hashes(names: np.ndarray, seed: int) -> np.ndarray:
    """A seeded number for each id, which no other id's presence changes."""
    return pd.util.hash_array(as_text(names), hash_key=f"{seed:016d}", categorize=False)
