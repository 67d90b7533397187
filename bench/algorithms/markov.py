"""A first-order Markov chain: the floor for models of sequences."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.data.interactions import Interactions
from bench.support.spec import NonNegative


@dataclass
class Markov:
    """Scores each item by its chance of following the user's last item.

    Attributes:
        smoothing: how many imagined steps after each item go to items by their popularity.
    """

    smoothing: NonNegative

    deterministic = True
    sequential = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        sources = np.concatenate([sequence[:-1] for sequence in train.sequences])
        targets = np.concatenate([sequence[1:] for sequence in train.sequences])
        self.steps = sparse.csr_matrix((np.ones(len(sources)), (sources, targets)), (train.shape[1],) * 2)
        self.prior = self.smoothing * train.item_counts / len(train)
        self.last = _last_items(train)

    def _after(self, items: np.ndarray) -> np.ndarray:
        counts = self.steps[items].toarray() + self.prior
        return counts / counts.sum(axis=1, keepdims=True).clip(min=1e-300)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._after(self.last[users])

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return self._after(_last_items(histories))


def _last_items(data: Interactions) -> np.ndarray:
    return np.array([sequence[-1] for sequence in data.sequences])
