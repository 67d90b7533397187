"""Each user's own most frequent items: the floor for data in which items come again."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.data.interactions import Interactions


def _frequencies(rows: Interactions) -> sparse.csr_matrix:
    """Each pair's number of rows or, in a log of weighted events, the sum of their weights."""
    amounts = rows.ratings if rows.has_weights else np.ones(len(rows))
    return sparse.csr_matrix((amounts, (rows.users, rows.items)), shape=rows.shape)


def _as_levels(frequencies: sparse.csr_matrix) -> np.ndarray:
    """Each user's frequencies as whole numbers in the same order, so that a fraction can break their ties."""
    levels = np.zeros(frequencies.shape)
    for user, row in enumerate(levels):
        entries = slice(frequencies.indptr[user], frequencies.indptr[user + 1])
        row[frequencies.indices[entries]] = 1 + np.unique(frequencies.data[entries], return_inverse=True)[1]
    return levels


@dataclass
class PersonalPopularity:
    """Lists what the user has had most often. Ties, and the rest of the list, go by what everyone has had."""

    deterministic = True
    thread_independent = True
    uses_weights = True

    def fit(self, train: Interactions) -> None:
        self.frequencies = _frequencies(train)
        self.popularity = train.item_popularity / (2 * train.item_popularity.max())

    def score(self, users: np.ndarray) -> np.ndarray:
        return _as_levels(self.frequencies[users]) + self.popularity

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return _as_levels(_frequencies(histories)) + self.popularity
