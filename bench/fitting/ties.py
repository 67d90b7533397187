"""A seeded order among equal scores, of its own for each user."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.ids import id_hashes
from bench.fitting.ranked import Ranked


class TieOrder(NamedTuple):
    """A hash of each user's and item's id."""

    users: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, user_ids: np.ndarray, item_ids: np.ndarray, seed: int) -> "TieOrder":
        return cls(id_hashes(user_ids, seed) * np.uint64(3), id_hashes(item_ids, seed))

    def keys(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Among equal scores, the lower key comes first."""
        return pd.util.hash_array(self.users[users] + self.items[items])

    def reorder(self, scores: np.ndarray, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked) -> None:
        """Redo the lists and places that were filled in by id."""
        for row, user in enumerate(users):
            length = int((ranked.lists[user] >= 0).sum())
            held = ranked.held_order[ranked.held_starts[user] : ranked.held_starts[user + 1]]
            held = held[~np.isnan(ranked.held[2, held])]
            own = scores[row].copy()
            own[seen.indices[seen.indptr[user] : seen.indptr[user + 1]]] = np.nan
            lowest = np.concatenate([ranked.scores[user, :length], ranked.held[0, held]]).min(initial=np.inf)
            items = np.flatnonzero(own >= lowest)
            items = items[np.lexsort((self.keys(np.array([user]), items), -own[items]))]
            ranked.lists[user, :length] = items[:length]
            places = np.zeros(len(own))
            places[items] = np.arange(1, len(items) + 1)
            ranked.held[2, held] = places[ranked.held_items[held]]
