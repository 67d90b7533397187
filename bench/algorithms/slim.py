"""SLIM (Ning and Karypis 2011): each item as a sparse, non-negative combination of the others, on 0/1 data.

Each item's elastic net has scikit-learn's objective, and is solved by coordinate descent on one shared Gram
matrix. Descent runs on a working set, whose part of that matrix fits in the cache.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numba import njit, prange
from pydantic import Field
from scipy import sparse

from bench.algorithms.kernels.item_pairs import gram
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.memory_check import NO_SQUARE_MATRIX, require_memory
from bench.algorithms.kernels.sparse_product import product
from bench.data.interactions import Interactions
from bench.support.spec import Count, NonNegative, Positive

_TOLERANCE = 1e-4  # of the largest weight, as in scikit-learn
_MAX_SWEEPS = 200  # over one working set
_MAX_ROUNDS = 50  # of choosing a working set
_FIRST_SET = 256  # the size of the first one
_STRIPES = 64  # items are dealt into this many shares for the threads


@dataclass
class SLIM:
    """Predicts each item from a user's other items, by an elastic net with non-negative weights.

    Attributes:
        alpha: the strength of the penalty, as in scikit-learn's ElasticNet.
        l1_ratio: the share of that penalty that is L1. The rest is L2.
        neighbors: how many weights are kept for each item.
    """

    alpha: Positive
    l1_ratio: Annotated[NonNegative, Field(le=1)]
    neighbors: Count

    deterministic = True
    thread_independent = True

    def fit(self, train: Interactions) -> None:
        users, items = train.shape
        kept = min(self.neighbors, items)
        require_memory("slim", train.shape, 4 * items**2 + 36 * items * kept, NO_SQUARE_MATRIX)
        self.rated, penalty = binary(train), self.alpha * users
        # The time goes to reading this matrix, so its counts are as short as they can be.
        shared = gram(self.rated, np.uint16 if self.rated.getnnz(axis=0).max() < 1 << 16 else np.float32)
        sources, weights = _solve_all(shared, penalty * self.l1_ratio, penalty * (1 - self.l1_ratio), kept)
        columns = sparse.csc_matrix((weights.ravel(), sources.ravel(), np.arange(items + 1) * kept), (items, items))
        columns.eliminate_zeros()
        self.weights = columns.tocsr()

    def score(self, users: np.ndarray) -> sparse.csr_matrix:
        return product(self.rated[users], self.weights)

    def score_histories(self, histories: Interactions) -> sparse.csr_matrix:
        return product(binary(histories), self.weights)


@njit(cache=True, parallel=True)
def _solve_all(shared: np.ndarray, l1: float, l2: float, kept: int) -> tuple[np.ndarray, np.ndarray]:
    """For each item, the `kept` others with the highest weights, and those weights."""
    sources, weights = np.zeros((len(shared), kept), np.int32), np.zeros((len(shared), kept))
    curvatures = np.diag(shared).astype(np.float32) + np.float32(l2)
    for stripe in prange(_STRIPES):
        for item in range(stripe, len(shared), _STRIPES):
            solved = _solve(shared, curvatures, item, np.float32(l1), np.float32(l2))
            used = np.flatnonzero(solved)
            for slot, source in enumerate(used[np.argsort(-solved[used], kind="mergesort")[:kept]]):
                sources[item, slot], weights[item, slot] = source, solved[source]
    return sources, weights


@njit(cache=True, fastmath=True, inline="always")
def _subtract(total: np.ndarray, scale: float, row: np.ndarray) -> None:
    for place in range(len(total)):
        total[place] -= scale * np.float32(row[place])


@njit(cache=True, fastmath=True)
def _subtract_rows(total: np.ndarray, weights: np.ndarray, shared: np.ndarray, used: np.ndarray) -> None:
    """Four at a time, so that their reads from memory overlap."""
    in_fours, f = len(used) - len(used) % 4, np.float32
    for first in range(0, in_fours, 4):
        i, j, k, m = used[first : first + 4]
        p, q, r, s = weights[i], weights[j], weights[k], weights[m]
        a, b, c, d = shared[i], shared[j], shared[k], shared[m]
        for place in range(len(total)):
            total[place] -= p * f(a[place]) + q * f(b[place]) + r * f(c[place]) + s * f(d[place])
    for source in used[in_fours:]:
        _subtract(total, weights[source], shared[source])


@njit(cache=True)
def _solve(shared: np.ndarray, curvatures: np.ndarray, item: int, l1: float, l2: float) -> np.ndarray:
    """The weights that predict `item`. Each round adds the items that would gain most to the working set."""
    weights, is_tight = np.zeros(len(shared), np.float32), False
    for _ in range(_MAX_ROUNDS):
        used, slopes = np.flatnonzero(weights), shared[item].astype(np.float32) - l1
        _subtract_rows(slopes, weights, shared, used)
        gains = np.where(weights > 0, np.float32(0), slopes / curvatures)
        gains[item] = 0
        wanted = np.flatnonzero(gains > _TOLERANCE * weights.max())
        if is_tight and not len(wanted):
            break
        room = max(_FIRST_SET, len(used))
        is_tight = 4 * len(wanted) <= room  # until few are left, the set will change too much to solve it closely
        if len(wanted) > room:
            wanted = wanted[np.argsort(-slopes[wanted] * gains[wanted])[:room]]
        members = np.sort(np.concatenate((used, wanted)))
        tolerance = _TOLERANCE if is_tight else 300 * _TOLERANCE
        _descend(shared, members, slopes[members], curvatures[members], weights, l2, tolerance)
    return weights


@njit(cache=True)
def _descend(
    shared: np.ndarray,
    members: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    weights: np.ndarray,
    l2: float,
    tolerance: float,
) -> None:
    """Coordinate descent on the `weights` of the working set, `members`, in place."""
    block, member_weights = np.empty((len(members), len(members)), np.float32), weights[members]
    columns, is_filled = members.astype(np.uint32), np.zeros(len(members), np.bool_)
    order = np.arange(len(members))
    for sweep in range(_MAX_SWEEPS if len(members) else 0):
        largest_step = np.float32(0)
        for turn in range(len(members)):
            # Items are strongly correlated, and one fixed order would need many times the sweeps.
            other = turn + (turn * 2654435761 + sweep * 40503 * (turn + 7) >> 7) % (len(members) - turn)
            place, order[other] = order[other], order[turn]
            order[turn] = place
            step = max((slopes[place] - l2 * member_weights[place]) / curvatures[place], -member_weights[place])
            if step == 0:
                continue
            if not is_filled[place]:
                row, filled, is_filled[place] = shared[members[place]], block[place], True
                for column in range(len(columns)):
                    filled[column] = row[columns[column]]
            member_weights[place] += step
            _subtract(slopes, step, block[place])
            largest_step = max(largest_step, abs(step))
        if largest_step <= tolerance * member_weights.max():
            break
    for place, member in enumerate(members):
        weights[member] = member_weights[place]
