"""SAR: time-decayed ratings times the Jaccard similarity of items."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.data.interactions import Interactions
from bench.support.spec import Positive

_BYTES_PER_PAIR = 40
_DENSE_ABOVE = 0.2


@dataclass
class SAR:
    """An item scores its similarity to each of the user's items, times that item's decayed rating.

    Attributes:
        half_life_days: the age at which a rating counts half. None turns the decay off.
    """

    half_life_days: Positive | None

    deterministic = True
    uses_weights = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        items = train.shape[1]
        pairs = min(float(items) ** 2, float(np.square(train.user_counts, dtype=np.float64).sum()))
        require_memory("sar", train.shape, _BYTES_PER_PAIR * pairs, NO_SQUARE_MATRIX)
        self.latest = train.timestamps.max()
        self.affinity = self._affinity(train, self.latest)
        rated = binary(train)
        both = rated.T.tocsr() @ rated
        counts = rated.getnnz(axis=0)
        both.data /= np.repeat(counts, np.diff(both.indptr)) + counts[both.indices] - both.data
        self.similarity = both.toarray() if both.nnz > _DENSE_ABOVE * items**2 else both

    def _affinity(self, data: Interactions, now: np.ndarray | float) -> sparse.csr_matrix:
        affinity = data.ratings
        if self.half_life_days is not None:
            affinity = affinity * 0.5 ** ((now - data.timestamps) / 86_400 / self.half_life_days)
        return sparse.csr_matrix((affinity, (data.users, data.items)), shape=data.shape)

    def score(self, users: np.ndarray) -> np.ndarray | sparse.csr_matrix:
        return self.affinity[users] @ self.similarity

    def score_histories(self, histories: Interactions) -> np.ndarray | sparse.csr_matrix:
        now = np.full(histories.shape[0], self.latest)
        np.maximum.at(now, histories.users, histories.timestamps)
        return self._affinity(histories, now[histories.users]) @ self.similarity
