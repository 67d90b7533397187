"""Drawing items that a user lacks."""

import numpy as np
from numba import njit


@njit(cache=True)
def distinct_negatives(
    indptr: np.ndarray, indices: np.ndarray, items: int, counts: np.ndarray, seed: int
) -> np.ndarray:
    """For each user in turn, `counts[user]` different items that the user lacks."""
    np.random.seed(seed)
    drawn = np.empty(counts.sum(), dtype=np.int64)
    taken_by = np.full(items, -1)
    filled = 0
    for user in range(len(counts)):
        for place in range(indptr[user], indptr[user + 1]):
            taken_by[indices[place]] = user
        end = filled + counts[user]
        while filled < end:
            item = np.random.randint(items)
            if taken_by[item] != user:
                taken_by[item] = user
                drawn[filled] = item
                filled += 1
    return drawn


@njit(cache=True)
def one_of_each(
    indptr: np.ndarray, indices: np.ndarray, items: int, users: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each user, an item that they have and one that they lack, by two uniform draws. Rows must be sorted."""
    positives, negatives = np.empty_like(users), np.empty_like(users)
    for place, user in enumerate(users):
        rated = indices[indptr[user] : indptr[user + 1]]
        positives[place] = rated[int(draws[0, place] * len(rated))]
        negative = int(draws[1, place] * (items - len(rated)))
        for item in rated:
            if item > negative:
                break
            negative += 1
        # A user who has every item gives no signal.
        negatives[place] = negative if negative < items else positives[place]
    return positives, negatives
