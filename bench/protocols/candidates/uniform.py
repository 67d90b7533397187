"""Items that a user has in no part, each as likely as any other."""

from typing import Annotated

import numpy as np
from numba import njit
from pydantic import Field
from scipy import sparse

from bench.data.ids import id_hashes
from bench.data.sources.source import RatingsSource
from bench.protocols.candidates.choice import Candidates
from bench.protocols.split import Split, pattern
from bench.support.spec import Count, Seed

MAX_COUNT, _MISSES = 10_000, 50


class Uniform(Candidates):
    name: str = "uniform"
    count: Annotated[Count, Field(le=MAX_COUNT)] = 100
    seed: Seed = 42

    def weights(self, counts: np.ndarray) -> np.ndarray:
        return counts > 0

    def negatives(self, split: Split, dataset: RatingsSource) -> sparse.csr_matrix:
        had, users = pattern(split.known.followed_by(split.test)), np.flatnonzero(split.test.user_counts)
        # A stream for each user, so that no other user's rows change their draw.
        seeds = id_hashes(split.test.user_ids[users], self.seed).astype(np.uint32)
        weights = self.weights(split.train.item_counts).astype(np.int64)
        drawn = _draw(had.indptr, had.indices, users, seeds, weights, self.count)
        rows, slots = np.nonzero(drawn >= 0)
        return sparse.csr_matrix((np.ones(len(rows), dtype=bool), (users[rows], drawn[rows, slots])), had.shape)

    def describe(self) -> str:
        return f"{self.count} sampled negatives ({self.name})"


@njit(cache=True)
def _draw(
    indptr: np.ndarray, had: np.ndarray, users: np.ndarray, seeds: np.ndarray, weights: np.ndarray, count: int
) -> np.ndarray:
    """Without replacement, in proportion to the weights. A user with too few items left gets -1 for the rest."""
    drawn, taken_by = np.full((len(users), count), -1, dtype=np.int32), np.full(len(weights), -1)
    of_all = np.cumsum(weights)
    for row, user in enumerate(users):
        np.random.seed(seeds[row])
        for place in range(indptr[user], indptr[user + 1]):
            taken_by[had[place]] = row
        totals, filled, misses = of_all, 0, 0
        while filled < count and totals[-1] > 0:
            item = np.searchsorted(totals, np.random.randint(totals[-1]), side="right")
            if taken_by[item] != row:
                taken_by[item], drawn[row, filled] = row, item
                filled, misses = filled + 1, 0
            elif (misses := misses + 1) == _MISSES:
                totals, misses = np.cumsum(weights * (taken_by != row)), 0
    return drawn
