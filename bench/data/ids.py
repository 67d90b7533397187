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
    return _INTEGERS.fullmatch("\0".join([*names, ""])) is not None


def as_text(names: np.ndarray) -> np.ndarray:
    return names if names.dtype == object else np.array(list(map(str, names.tolist())), dtype=object)


def ascending(names: np.ndarray) -> np.ndarray:
    """The order that sorts ids: as numbers when all are integers, otherwise as text."""
    if names.dtype != object:
        return np.argsort(names)
    texts = names.tolist()
    keys = [(int(text), text) for text in texts] if all_integers(texts) else texts
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


def index_together(*columns: Ids) -> tuple[list[np.ndarray], np.ndarray]:
    """Each column as indices into one ascending array of ids, and that array."""
    same_integers = len({column.names.dtype for column in columns}) == 1 and columns[0].names.dtype != object
    names = [column.names if same_integers else as_text(column.names) for column in columns]
    merged_codes, merged = pd.factorize(np.concatenate(names))
    order = ascending(merged)
    position = np.empty(len(order), dtype=np.int32)
    position[order] = np.arange(len(order))
    lookups = np.split(position[merged_codes], np.cumsum([len(part) for part in names])[:-1])
    indices = [lookup.take(column.codes) for lookup, column in zip(lookups, columns, strict=True)]
    return indices, as_text(merged[order])


def used_only(indices: np.ndarray, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`indices` renumbered over the ids that occur, and the old index of each of those."""
    used = np.flatnonzero(np.bincount(indices, minlength=len(names)))
    if len(used) == len(names):
        return indices, used
    used = used[ascending(names[used])]
    position = np.zeros(len(names), dtype=np.int32)
    position[used] = np.arange(len(used))
    return position[indices], used


def id_hashes(names: np.ndarray, seed: int) -> np.ndarray:
    """A seeded number for each id, which no other id's presence changes."""
    return pd.util.hash_array(as_text(names), hash_key=f"{seed:016d}", categorize=False)
