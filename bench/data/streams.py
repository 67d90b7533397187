"""Random streams that stay independent of each other, though one seed starts them all."""

from typing import Literal, get_args

import numpy as np
from numba import njit

from bench.data.ids import id_hashes
from bench.data.interactions import Interactions

Stream = Literal["split", "validation users", "ties", "row order"]
_SEEDS = 2**31  # a user's seed lies below this, so no two streams ever get the same one


def stream_seed(seed: int, stream: Stream) -> int:
    """The seed of one stream. That of the split is the user's seed itself."""
    return seed + get_args(Stream).index(stream) * _SEEDS


@njit(cache=True, nogil=True, inline="always")
def scrambled(value: np.uint64) -> np.uint64:
    """The last step of SplitMix64, after which similar numbers look unrelated."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def row_hashes(data: Interactions, seed: int) -> np.ndarray:
    """A seeded number for each row, from its ids, rating and time. Neither its place nor another row changes it."""
    seed = stream_seed(seed, "row order")
    rating_bits = np.ascontiguousarray(data.ratings, np.float64).view(np.uint64)
    time_bits = np.ascontiguousarray(data.timestamps, np.float64).view(np.uint64)
    user_hashes, item_hashes = id_hashes(data.user_ids, seed), id_hashes(data.item_ids, seed)
    return _row_hashes(user_hashes, item_hashes, data.users, data.items, rating_bits, time_bits)


@njit(cache=True, nogil=True)
def _row_hashes(
    user_hashes: np.ndarray,
    item_hashes: np.ndarray,
    users: np.ndarray,
    items: np.ndarray,
    ratings: np.ndarray,
    times: np.ndarray,
) -> np.ndarray:
    hashes = np.empty(len(users), dtype=np.uint64)
    for row in range(len(users)):
        event = scrambled(user_hashes[users[row]] + times[row])
        hashes[row] = scrambled(scrambled(event + item_hashes[items[row]]) + ratings[row])
    return hashes
