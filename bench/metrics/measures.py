"""The paper's nine similarity measures, on batches of vectors.

Each takes two arrays whose last axis holds the vectors, and which broadcast against each other.

>>> float(cosine([1, 0], [1, 1]).round(4))
0.7071
>>> manhattan([[0, 0], [1, 1]], [2, 2]).tolist()
[4.0, 2.0]
"""

import numpy as np
from numpy.typing import ArrayLike

from bench.support.errors import InputError

__all__ = [
    "adjusted_cosine",
    "chebyshev",
    "cosine",
    "euclidean",
    "hamming",
    "jaccard",
    "manhattan",
    "pearson",
    "spearman",
]


def _vectors(a: ArrayLike, b: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    left, right = np.asarray(a, dtype=np.float64), np.asarray(b, dtype=np.float64)
    if not left.ndim or left.shape[-1:] != right.shape[-1:] or not left.shape[-1]:
        raise InputError(f"Vectors must have one length, above 0. These have shapes {left.shape} and {right.shape}.")
    return left, right


def _ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """0 where the denominator is 0."""
    return numerators / np.where(denominators == 0, np.inf, denominators)


def _centred(vectors: np.ndarray) -> np.ndarray:
    shifted = vectors - vectors[..., :1]  # so that a constant vector becomes exactly 0
    return shifted - shifted.mean(axis=-1, keepdims=True)


def cosine(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """a . b / (|a| |b|), and 0 for a zero vector."""
    left, right = _vectors(a, b)
    return _ratio(np.vecdot(left, right), np.sqrt(np.vecdot(left, left) * np.vecdot(right, right)))


def adjusted_cosine(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The cosine after each vector's own mean is taken off."""
    left, right = _vectors(a, b)
    return cosine(_centred(left), _centred(right))


def pearson(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Pearson's r, and 0 for a constant vector. On dense vectors it is the adjusted cosine."""
    return adjusted_cosine(a, b)


def spearman(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Pearson's r between the ranks, ties getting their mean rank."""
    from scipy.stats import rankdata

    left, right = _vectors(a, b)
    return pearson(rankdata(left, axis=-1), rankdata(right, axis=-1))


def jaccard(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Intersection over union of the positions above 0, and 0 if there are none."""
    left, right = _vectors(a, b)
    in_left, in_right = left > 0, right > 0
    return _ratio((in_left & in_right).sum(axis=-1), (in_left | in_right).sum(axis=-1))


def hamming(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The number of positions that are above 0 in only one of the two."""
    left, right = _vectors(a, b)
    return ((left > 0) != (right > 0)).sum(axis=-1, dtype=np.float64)


def euclidean(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The root of the summed squared differences."""
    return np.linalg.norm(np.subtract(*_vectors(a, b)), axis=-1)


def manhattan(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The sum of the absolute differences."""
    return np.abs(np.subtract(*_vectors(a, b))).sum(axis=-1)


def chebyshev(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The largest absolute difference."""
    return np.abs(np.subtract(*_vectors(a, b))).max(axis=-1)
