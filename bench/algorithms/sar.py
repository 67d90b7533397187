"""SAR: time-decayed ratings times the Jaccard similarity of items."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary, require_memory
from bench.data.interactions import Interactions
from bench.spec import Positive

_BYTES_PER_PAIR = 40
_DENSE_ABOVE = 0.2


@dataclass
class SAR:
    half_life_days: Positive | None
    deterministic = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        items = train.shape[1]
        pairs = min(float(items) ** 2, float(np.square(train.user_counts, dtype=np.float64).sum()))
        require_memory("sar", items, _BYTES_PER_PAIR * pairs)
        affinity = train.ratings
        if self.half_life_days is not None:
            age_in_days = (train.timestamps.max() - train.timestamps) / 86_400
            affinity = affinity * 0.5 ** (age_in_days / self.half_life_days)
        self.affinity = sparse.csr_matrix((affinity, (train.users, train.items)), shape=train.shape)
        rated = binary(train)
        both = rated.T.tocsr() @ rated
        counts = train.item_counts
        both.data /= np.repeat(counts, np.diff(both.indptr)) + counts[both.indices] - both.data
        self.similarity = both.toarray() if both.nnz > _DENSE_ABOVE * items**2 else both

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = self.affinity[users] @ self.similarity
        return scores.toarray() if sparse.issparse(scores) else scores
