"""How well scores order each user's held-out items by rating."""

import numpy as np
from numba import njit

from bench.data.grouping import group_rows
from bench.metrics.classification import ranks_within
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, mean_over


def _scored_rows(evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scores = present(evidence.outputs.held_scores)
    rows = evidence.counted & ~np.isnan(scores)
    return evidence.test.users[rows], evidence.test.ratings[rows], scores[rows]


def _mean(evidence: Evidence, values: np.ndarray) -> Measured:
    return mean_over(evidence.per_user(evidence.counted) > 0, values, np.nan)


@njit(cache=True)
def _count_pairs(starts: np.ndarray, ratings: np.ndarray, scores: np.ndarray) -> np.ndarray:
    counts = np.zeros((3, len(starts) - 1))
    for user in range(len(starts) - 1):
        for first in range(starts[user], starts[user + 1]):
            for second in range(starts[user], first):
                rated = int(ratings[first] > ratings[second]) - int(ratings[first] < ratings[second])
                scored = int(scores[first] > scores[second]) - int(scores[first] < scores[second])
                counts[0, user] += rated * scored
                counts[1, user] += rated != 0
                counts[2, user] += scored != 0
    return counts


def _pairs(evidence: Evidence) -> np.ndarray:
    """Each user's agreeing less contradicting pairs, pairs rated differently, and pairs scored differently."""
    users, ratings, scores = _scored_rows(evidence)
    order, starts = group_rows(users, evidence.user_count)
    return _count_pairs(starts, ratings[order], scores[order])


def kendall_tau(evidence: Evidence) -> Measured:
    net, rated, scored = _pairs(evidence)
    return _mean(evidence, divide(net, np.sqrt(rated * scored)))


def ndpm(evidence: Evidence) -> Measured:
    net, rated, _ = _pairs(evidence)
    return _mean(evidence, divide(rated - net, 2 * rated))


def spearman_rho(evidence: Evidence) -> Measured:
    users, ratings, scores = _scored_rows(evidence)
    middle = (np.bincount(users)[users] + 1) / 2
    rated, scored = ranks_within(users, ratings) - middle, ranks_within(users, scores) - middle
    both, left, right = (
        np.bincount(users, product, evidence.user_count) for product in (rated * scored, rated**2, scored**2)
    )
    return _mean(evidence, divide(both, np.sqrt(left * right)))
