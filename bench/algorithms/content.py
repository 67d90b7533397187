"""Neighbours by the items' features, so that an item needs no interaction to be recommended."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import weighted
from bench.algorithms.kernels.memory_check import FEWER_NEIGHBOURS, require_memory
from bench.algorithms.kernels.sparse_product import product
from bench.algorithms.kernels.vector_similarity import Similarity, nearest_vectors
from bench.data.features.table import TextAs
from bench.data.interactions import Interactions
from bench.support.errors import InputError
from bench.support.spec import Count, NonNegative

_BYTES_PER_NEIGHBOUR = 24  # a weight and its item: in their block, in the whole, and in its transpose


def _tfidf(vectors: sparse.csr_matrix) -> sparse.csr_matrix:
    """The root of each value, times ln(items / (1 + the items that have that feature))."""
    rarity = np.log(vectors.shape[0] / (1 + vectors.getnnz(axis=0))).astype(np.float32)
    scaled = vectors.copy()
    scaled.data = np.sign(vectors.data) * np.sqrt(np.abs(vectors.data)) * rarity[vectors.indices]
    return scaled


@dataclass
class Content:
    """An item scores the sum of its similarities to those of the user's items that are among its nearest.

    Attributes:
        neighbors: how many nearest items each item keeps.
        similarity: the measure between two items' vectors. A distance d counts as 1 / (1 + d).
        shrinkage: is added to the similarity's denominator.
        weighting: "tfidf" first gives rare features more weight.
        text: whether text counts by "tfidf" or by the "encoder". None takes the encoder if the data set has one.
    """

    neighbors: Count
    similarity: Similarity
    shrinkage: NonNegative
    weighting: Literal["none", "tfidf"]
    text: TextAs | None

    deterministic = True
    uses_weights = True
    scores_new_items = True
    needs_features = "items"

    def __post_init__(self) -> None:
        if self.similarity == "dot" and self.shrinkage:
            raise InputError("similarity=dot has no denominator, so it takes no shrinkage.")

    def vectors(self, train: Interactions) -> sparse.csr_matrix:
        """What items are compared by, with a row for each."""
        return train.item_table.vectors(train.item_ids, self.text)

    def fit(self, train: Interactions) -> None:
        items = train.shape[1]
        needed = _BYTES_PER_NEIGHBOUR * items * min(self.neighbors, items)
        require_memory(type(self).__name__.lower(), train.shape, needed, FEWER_NEIGHBOURS)
        self.rated = weighted(train, np.float32)
        vectors = _tfidf(self.vectors(train)) if self.weighting == "tfidf" else self.vectors(train)
        self.weights = nearest_vectors(vectors, self.neighbors, self.similarity, self.shrinkage).T.tocsr()

    def score(self, users: np.ndarray) -> sparse.csr_matrix:
        return product(self.rated[users], self.weights)

    def score_histories(self, histories: Interactions) -> sparse.csr_matrix:
        return product(weighted(histories, np.float32), self.weights)
