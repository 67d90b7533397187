"""RP3beta (Paudel et al. 2016): three steps of a random walk, with popular items damped."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.neighbours import nearest
from bench.data.interactions import Interactions
from bench.spec import Count, NonNegative


@dataclass
class RP3beta:
    neighbors: Count
    alpha: NonNegative
    beta: NonNegative
    deterministic = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        self.rated = binary(train)
        to_items = sparse.diags(train.user_counts**-self.alpha) @ self.rated
        to_users = sparse.diags(train.item_counts**-self.alpha) @ self.rated.T.tocsr()
        damping = train.item_counts**-self.beta
        self.weights = nearest(to_users, to_items, self.neighbors, lambda _, items, walk: walk * damping[items])

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.rated[users] @ self.weights).toarray()
