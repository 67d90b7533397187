"""RP3beta (Paudel et al. 2016): three steps of a random walk, with popular items damped."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.neighbours import highest_of_columns, nearest
from bench.data.interactions import Interactions
from bench.spec import Count, NonNegative


@dataclass
class RP3beta:
    neighbors: Count
    alpha: NonNegative
    beta: NonNegative
    normalize: bool = False
    prune_columns: bool = False
    deterministic = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        self.rated = binary(train)
        user_counts, item_counts = self.rated.getnnz(axis=1), self.rated.getnnz(axis=0)
        to_items = sparse.diags(user_counts**-self.alpha) @ self.rated
        to_users = sparse.diags(item_counts**-self.alpha) @ self.rated.T.tocsr()
        damping = item_counts**-self.beta
        weights = nearest(to_users, to_items, self.neighbors, lambda _, items, walk: walk * damping[items])
        if self.normalize:
            weights.data /= np.repeat(weights @ np.ones(len(damping)), np.diff(weights.indptr))
        self.weights = highest_of_columns(weights, self.neighbors) if self.prune_columns else weights

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.rated[users] @ self.weights).toarray()

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return (binary(histories) @ self.weights).toarray()
