"""Items that a user has in no part, each as likely as any other."""

from typing import Annotated

import numpy as np
from numba import njit
from pydantic import Field
from scipy import sparse

from bench.data.ids import id_hashes
from bench.data.sources.source import RatingsSource
from bench.protocols.candidates.choice import Candidates
from bench.protocols.split import Split, pair_mask
from bench.support.spec import Count, Seed

MAX_COUNT = 10_000
_MAX_MISSES = 50  # draws in a row that hit a taken item, before the taken items lose their weight


class Uniform(Candidates):
    name: str = "uniform"
    count: Annotated[Count, Field(le=MAX_COUNT)] = 100
    seed: Seed = 42

    def weights(self, split: Split) -> np.ndarray:
        """For each item, an integer in proportion to which it is drawn, if it is recommendable."""
        return np.ones(split.train.shape[1], dtype=np.int64)

    def negatives(self, split: Split, source: RatingsSource) -> sparse.csr_matrix:
        rated = pair_mask(split.known.relevant_rows().followed_by(split.test))
        users = np.flatnonzero(split.test.user_counts)
        # A stream for each user, so that no other user's rows change their draw.
        seeds = id_hashes(split.test.user_ids[users], self.seed).astype(np.uint32)
        weights = np.where(split.recommendable, self.weights(split), 0).astype(np.int64)
        drawn = _draw(rated.indptr, rated.indices, users, seeds, weights, self.count)
        rows, slots = np.nonzero(drawn >= 0)
        return sparse.csr_matrix((np.ones(len(rows), dtype=bool), (users[rows], drawn[rows, slots])), rated.shape)

    def describe(self) -> str:
        return f"{self.count} sampled negatives ({self.name})"


@njit(cache=True)
def _draw(
    indptr: np.ndarray, rated: np.ndarray, users: np.ndarray, seeds: np.ndarray, weights: np.ndarray, count: int
) -> np.ndarray:
    """Without replacement, in proportion to the weights. A user with too few items left gets -1 for the rest."""
    drawn = np.full((len(users), count), -1, dtype=np.int32)
    taken_by = np.full(len(weights), -1)  # the last row that rated or drew each item
    totals_of_all = np.cumsum(weights)
    for row, user in enumerate(users):
        np.random.seed(seeds[row])
        for place in range(indptr[user], indptr[user + 1]):
            taken_by[rated[place]] = row
        totals = totals_of_all
        filled = misses = 0
        while filled < count and totals[-1] > 0:
            item = np.searchsorted(totals, np.random.randint(totals[-1]), side="right")
            if taken_by[item] != row:
                taken_by[item] = row
                drawn[row, filled] = item
                filled += 1
                misses = 0
                continue
            misses += 1
            if misses == _MAX_MISSES:
                totals = np.cumsum(np.where(taken_by == row, 0, weights))
                misses = 0
    return drawn
