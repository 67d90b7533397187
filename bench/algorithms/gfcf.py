"""GF-CF (Shen et al. 2021): two filters on the graph of users and items, with nothing to train."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.singular_vectors import leading_vectors
from bench.algorithms.kernels.sparse_product import product
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative


@dataclass
class GFCF:
    """With N the 0/1 matrix divided by the roots of its row and column sums, a user's row r scores r N'N plus a share
    of r's projection on N's leading singular vectors.

    Attributes:
        factors: how many singular vectors there are.
        weight: the share of the projection.
    """

    factors: Count
    weight: NonNegative

    deterministic = True

    def fit(self, train: Interactions) -> None:
        self.rated = binary(train, np.float32)
        user_roots, item_roots = (np.sqrt(self.rated.getnnz(axis=axis), dtype=np.float32) for axis in (1, 0))
        self.normalised = sparse.csr_matrix(sparse.diags(1 / user_roots) @ self.rated @ sparse.diags(1 / item_roots))
        self.transposed = self.normalised.T.tocsr()
        vectors = leading_vectors(self.normalised, self.factors, "gfcf")
        self.into = np.ascontiguousarray((vectors / item_roots).T)
        self.back = np.ascontiguousarray(np.float32(self.weight) * vectors * item_roots)

    def _scores(self, rows: sparse.csr_matrix) -> np.ndarray:
        # N'N would hold tens of millions of entries, and going through its two factors costs no more.
        linear = product(product(rows, self.transposed), self.normalised)
        return np.asarray(linear.toarray() + rows @ self.into @ self.back)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._scores(self.rated[users])

    def score_histories(self, histories: Interactions) -> np.ndarray:
        return self._scores(binary(histories, np.float32))
