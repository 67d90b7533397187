"""Sorting rows into groups in linear time."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def group_rows(groups: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`order` and `starts` such that group g is `order[starts[g]:starts[g + 1]]`, in row order.

    Args:
        groups: each row's group.
        size: the number of groups.
    """
    starts = np.zeros(size + 1, dtype=np.int64)
    for group in groups:
        starts[group + 1] += 1
    starts = np.cumsum(starts)
    next_place = starts[:-1].copy()
    order = np.empty(len(groups), dtype=np.int64)
    for row in range(len(groups)):
        order[next_place[groups[row]]] = row
        next_place[groups[row]] += 1
    return order, starts


def sort_within_groups(groups: np.ndarray, size: int, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `group_rows`, with each group in ascending order of `keys`. Equal keys keep their row order."""
    order, starts = group_rows(groups, size)
    _sort_each(order, starts, keys.astype(np.float64, copy=False))
    return order, starts


@njit(cache=True, nogil=True)
def _sort_each(order: np.ndarray, starts: np.ndarray, keys: np.ndarray) -> None:
    for group in range(len(starts) - 1):
        rows = order[starts[group] : starts[group + 1]]
        for place in range(1, len(rows)):
            if keys[rows[place]] < keys[rows[place - 1]]:
                rows[:] = rows[np.argsort(keys[rows], kind="mergesort")]
                break


def places_in_groups(starts: np.ndarray) -> np.ndarray:
    """For rows in grouped order, each one's place in its group, from 0."""
    return np.arange(starts[-1]) - np.repeat(starts[:-1], np.diff(starts))


def is_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`np.isin` for many integers, on which that takes ten times as long."""
    if not len(others):
        return np.zeros(len(keys), dtype=bool)
    others = np.sort(others)
    return np.asarray(others.take(np.searchsorted(others, keys), mode="clip") == keys)
