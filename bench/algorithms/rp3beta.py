"""RP3beta (Paudel et al. 2016): three steps of a random walk, with popular items damped."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary, weighted
from bench.algorithms.kernels.memory_check import FEWER_NEIGHBOURS, require_memory
from bench.algorithms.kernels.neighbours import bytes_of_nearest, highest_of_columns, nearest, on_the_diagonal
from bench.algorithms.kernels.sparse_product import product
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative


@dataclass
class RP3beta:
    """Scores an item by the chance that a walk from the user, through an item and another user, ends there.

    Attributes:
        neighbors: how many target items each item keeps.
        alpha: the power to which each step's chance is raised.
        beta: the power of an item's count by which its score is divided. With 0 the model is P3alpha.
        normalize: scale each item's kept weights to sum to 1.
        prune_columns: then also keep only `neighbors` weights for each scored item.
    """

    neighbors: Count
    alpha: NonNegative
    beta: NonNegative
    normalize: bool
    prune_columns: bool

    deterministic = True
    uses_weights = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        self.profiles, rated = weighted(train), binary(train)
        user_counts, item_counts = rated.getnnz(axis=1), rated.getnnz(axis=0)
        to_items = sparse.diags(user_counts**-self.alpha) @ rated
        to_users = sparse.diags(item_counts**-self.alpha) @ rated.T.tocsr()
        require_memory("rp3beta", train.shape, bytes_of_nearest(to_users, to_items, self.neighbors), FEWER_NEIGHBOURS)
        damping = item_counts**-self.beta

        def weigh(items: np.ndarray, walks: sparse.csr_matrix) -> np.ndarray:
            return np.where(on_the_diagonal(items, walks), 0, walks.data * damping[walks.indices])

        weights = nearest(to_users, to_items, self.neighbors, weigh)
        if self.normalize:
            weights.data /= np.repeat(weights @ np.ones(len(damping)), np.diff(weights.indptr))
        self.weights = highest_of_columns(weights, self.neighbors) if self.prune_columns else weights

    def score(self, users: np.ndarray) -> sparse.csr_matrix:
        return product(self.profiles[users], self.weights)

    def score_histories(self, histories: Interactions) -> sparse.csr_matrix:
        return product(weighted(histories), self.weights)
