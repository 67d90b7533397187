"""The two floors that every model should clear."""

from dataclasses import dataclass

import numpy as np

from bench.data.interactions import Interactions


@dataclass
class Random:
    """Scores every item at random."""

    seed: int

    thread_independent = True
    scores_any_item = True

    def fit(self, train: Interactions) -> None:
        self.items = train.shape[1]

    def score(self, users: np.ndarray) -> np.ndarray:
        # A stream for each user, so that batching changes nothing.
        return np.stack([np.random.default_rng([self.seed, user]).random(self.items) for user in users])

    def score_histories(self, histories: Interactions) -> np.ndarray:
        streams = [np.random.default_rng([self.seed, *sequence]) for sequence in histories.sequences]
        return np.stack([stream.random(self.items) for stream in streams])


@dataclass
class Popularity:
    """Scores each item by its number of training rows, or by the sum of its events' weights."""

    deterministic = True
    uses_weights = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        self.counts = train.item_popularity

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.counts

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return self.counts
