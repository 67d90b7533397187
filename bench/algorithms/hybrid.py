"""Neighbours by the items' features and their users together."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from bench.algorithms.content import Content
from bench.algorithms.kernels.matrices import binary
from bench.data.interactions import Interactions
from bench.support.spec import Positive


@dataclass
class Hybrid(Content):
    """An item's vector is its features, and beside them a 1 for each of its users. A new item has only the first.

    Attributes:
        feature_weight: multiplies the features.
        normalize: first scale both halves of each vector to length 1, so that they weigh alike.
    """

    feature_weight: Positive
    normalize: bool

    def vectors(self, train: Interactions) -> sparse.csr_matrix:
        features, users = super().vectors(train), binary(train, np.float32).T.tocsr()
        if self.normalize:
            features, users = normalize(features), normalize(users)
        return sparse.hstack([features * self.feature_weight, users], format="csr", dtype=np.float32)
