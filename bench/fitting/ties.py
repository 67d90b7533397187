"""A seeded order among equal scores, which differs from user to user."""

from typing import NamedTuple

import numpy as np
from numba import njit

from bench.data.ids import id_hashes
from bench.data.streams import scrambled, stream_seed


class TieOrder(NamedTuple):
    """A hash of each user's id and of each item's. A pair's key is their sum, scrambled."""

    users: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, user_ids: np.ndarray, item_ids: np.ndarray, seed: int) -> "TieOrder":
        seed = stream_seed(seed, "ties")
        # The factor keeps user 1 with item 2 apart from user 2 with item 1.
        return cls(id_hashes(user_ids, seed) * np.uint64(3), id_hashes(item_ids, seed))

    def keys(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The key of each pair of indices. Among equal scores, the lower key comes first."""
        return _each_scrambled(self.users[users] + self.items[items])


@njit(cache=True, nogil=True, inline="always")
def tie_key(ties: TieOrder, user: int, item: int) -> np.uint64:
    """One pair's key, for compiled code. An order without hashes goes by ascending id."""
    return scrambled(ties.users[user] + ties.items[item]) if len(ties.items) else np.uint64(item)


@njit(cache=True, nogil=True)
def _each_scrambled(values: np.ndarray) -> np.ndarray:
    keys = np.empty(values.shape, dtype=np.uint64)
    for place in np.ndindex(values.shape):
        keys[place] = scrambled(values[place])
    return keys
