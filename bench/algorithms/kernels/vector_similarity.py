"""Each vector's nearest among all the others, under the nine measures, Dice's coefficient or the plain dot product."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numba import njit
from scipy import sparse
from scipy.stats import rankdata
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from bench.algorithms.kernels.neighbours import highest_of_rows
from bench.metrics.settings import Measure

Similarity = Literal[Measure, "dice", "dot"]
# From a slice of the vectors to their similarities to all vectors, as a dense block.
Blocks = Callable[[slice], np.ndarray]

_CELLS_AT_ONCE = 1 << 23
_DENSE_FROM = 0.05  # the share of filled cells from which a dense product is the faster


def _dot_products(vectors: sparse.csr_matrix) -> Blocks:
    if vectors.nnz > _DENSE_FROM * vectors.shape[0] * vectors.shape[1]:
        dense = vectors.toarray()
        return lambda rows: dense[rows] @ dense.T
    transposed = vectors.T.tocsr()
    return lambda rows: safe_sparse_dot(vectors[rows], transposed, dense_output=True)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)


def _cosines(vectors: sparse.csr_matrix, shrinkage: float) -> Blocks:
    dots, norms = _dot_products(vectors), row_norms(vectors)
    return lambda rows: _ratio(dots(rows), np.outer(norms[rows], norms) + shrinkage)


def _correlations(vectors: sparse.csr_matrix, shrinkage: float) -> Blocks:
    """The cosine of the centred vectors, from sums, since centring would fill every cell."""
    vectors, length = vectors.astype(np.float64), vectors.shape[1]
    dots, sums, squares = _dot_products(vectors), vectors.sum(axis=1).A1, row_norms(vectors, squared=True)
    spreads = squares - sums**2 / length
    norms = np.sqrt(np.where(spreads > 1e-12 * squares, spreads, 0))  # a constant vector leaves only rounding

    def block(rows: slice) -> np.ndarray:
        products = np.outer(norms[rows], norms)
        centred = dots(rows) - np.outer(sums[rows], sums / length)
        return _ratio(centred, np.where(products > 0, products + shrinkage, 0))

    return block


def _ranks(vectors: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each value's rank in its vector, less that of 0. The shift keeps them sparse, and changes no correlation."""
    ranks = vectors.astype(np.float64)
    ranks.eliminate_zeros()
    for values in np.split(ranks.data, ranks.indptr[1:-1]):
        zeros, negatives = vectors.shape[1] - len(values), (values < 0).sum()
        values[:] = rankdata(values) + zeros * (values > 0) - (negatives + (zeros + 1) / 2)
    return ranks


def _overlaps(vectors: sparse.csr_matrix, similarity: Similarity, shrinkage: float) -> Blocks:
    """The measures that compare the sets of positions above 0."""
    present = (vectors > 0).astype(np.float32)
    shared, sizes = _dot_products(present), present.getnnz(axis=1).astype(np.float32)

    def block(rows: slice) -> np.ndarray:
        both, total = shared(rows), np.add.outer(sizes[rows] + shrinkage, sizes)
        if similarity == "hamming":
            return 1 / (1 + total - 2 * both)
        return _ratio(2 * both, total) if similarity == "dice" else _ratio(both, total - both)

    return block


@njit(cache=True, nogil=True)
def _distances(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, first: int, last: int, order: float
) -> np.ndarray:
    """From the rows `first` to `last` to every row, by walking two sorted rows side by side. `order` is 1 or inf."""
    distances = np.zeros((last - first, len(indptr) - 1), np.float32)
    for row in range(first, last):
        for other in range(len(indptr) - 1):
            left, right, distance = indptr[row], indptr[other], 0.0
            while left < indptr[row + 1] or right < indptr[other + 1]:
                left_column = indices[left] if left < indptr[row + 1] else np.inf
                right_column = indices[right] if right < indptr[other + 1] else np.inf
                difference = 0.0
                if left_column <= right_column:
                    difference += values[left]
                    left += 1
                if right_column <= left_column:
                    difference -= values[right]
                    right += 1
                distance = distance + abs(difference) if order == 1 else max(distance, abs(difference))
            distances[row - first, other] = distance
    return distances


def _closeness(vectors: sparse.csr_matrix, similarity: Similarity, shrinkage: float) -> Blocks:
    """A distance d counts as 1 / (1 + d + shrinkage)."""
    if similarity == "euclidean":
        exact = vectors.astype(np.float64)  # the root would magnify float32's rounding near 0
        dots, squares = _dot_products(exact), row_norms(exact, squared=True)
        return lambda rows: 1 / (1 + shrinkage + (np.add.outer(squares[rows], squares) - 2 * dots(rows)).clip(0) ** 0.5)
    vectors, order = vectors.sorted_indices(), 1.0 if similarity == "manhattan" else np.inf
    arrays = vectors.indptr, vectors.indices, vectors.data
    return lambda rows: 1 / (1 + shrinkage + _distances(*arrays, rows.start, rows.stop, order))


def similarities(vectors: sparse.csr_matrix, similarity: Similarity, shrinkage: float) -> Blocks:
    """`shrinkage` is added to the denominator. A dot product has none."""
    match similarity:
        case "dot":
            return _dot_products(vectors)
        case "cosine":
            return _cosines(vectors, shrinkage)
        case "adjusted_cosine" | "pearson":
            return _correlations(vectors, shrinkage)
        case "spearman":
            return _correlations(_ranks(vectors), shrinkage)
        case "jaccard" | "dice" | "hamming":
            return _overlaps(vectors, similarity, shrinkage)
    return _closeness(vectors, similarity, shrinkage)


def nearest_vectors(
    vectors: sparse.csr_matrix, count: int, similarity: Similarity, shrinkage: float
) -> sparse.csr_matrix:
    """In each row, the `count` highest positive similarities of that vector to the others."""
    total = vectors.shape[0]
    block_of, rows_at_once = similarities(vectors, similarity, shrinkage), max(1, _CELLS_AT_ONCE // total)
    kept = []
    for first in range(0, total, rows_at_once):
        block = block_of(slice(first, min(first + rows_at_once, total))).astype(np.float32, copy=False)
        np.fill_diagonal(block[:, first:], 0)
        lowest_kept = np.partition(block, -min(count, total), axis=1)[:, -min(count, total), None]
        rows, columns = np.nonzero(block >= lowest_kept.clip(min=np.finfo(np.float32).tiny))
        with_ties = sparse.csr_matrix((block[rows, columns], (rows, columns)), block.shape)
        kept.append(highest_of_rows(with_ties, count))
    return sparse.vstack(kept, format="csr")
