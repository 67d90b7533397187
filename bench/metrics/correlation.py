"""How well scores order each user's held-out items by rating."""

from typing import NamedTuple

import numpy as np
from numba import njit

from bench.data.grouping import group_rows
from bench.metrics.classification import ranks_within
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, mean_over


class _PairCounts(NamedTuple):
    """For each user, counts over the pairs of their held-out items."""

    net_agreeing: np.ndarray  # those that ratings and scores order alike, less those that they order oppositely
    rated_apart: np.ndarray
    scored_apart: np.ndarray


def _scored_rows(evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The user, rating and score of each test row that has a score."""
    scores = present(evidence.outputs.held_scores)
    rows = evidence.counted & ~np.isnan(scores)
    return evidence.test.users[rows], evidence.test.ratings[rows], scores[rows]


def _mean_where_defined(evidence: Evidence, values: np.ndarray) -> Measured:
    return mean_over(evidence.per_user(evidence.counted) > 0, values, np.nan)


@njit(cache=True)
def _count_pairs(starts: np.ndarray, ratings: np.ndarray, scores: np.ndarray) -> np.ndarray:
    counts = np.zeros((3, len(starts) - 1))
    for user in range(len(starts) - 1):
        for first in range(starts[user], starts[user + 1]):
            for second in range(starts[user], first):
                rating_sign = int(ratings[first] > ratings[second]) - int(ratings[first] < ratings[second])
                score_sign = int(scores[first] > scores[second]) - int(scores[first] < scores[second])
                counts[0, user] += rating_sign * score_sign
                counts[1, user] += rating_sign != 0
                counts[2, user] += score_sign != 0
    return counts


def _pair_counts(evidence: Evidence) -> _PairCounts:
    users, ratings, scores = _scored_rows(evidence)
    order, starts = group_rows(users, evidence.user_count)
    return _PairCounts(*_count_pairs(starts, ratings[order], scores[order]))


def kendall_tau(evidence: Evidence) -> Measured:
    pairs = _pair_counts(evidence)
    return _mean_where_defined(evidence, divide(pairs.net_agreeing, np.sqrt(pairs.rated_apart * pairs.scored_apart)))


def ndpm(evidence: Evidence) -> Measured:
    pairs = _pair_counts(evidence)
    return _mean_where_defined(evidence, divide(pairs.rated_apart - pairs.net_agreeing, 2 * pairs.rated_apart))


def spearman_rho(evidence: Evidence) -> Measured:
    users, ratings, scores = _scored_rows(evidence)
    mean_ranks = (np.bincount(users)[users] + 1) / 2
    rating_ranks = ranks_within(users, ratings) - mean_ranks
    score_ranks = ranks_within(users, scores) - mean_ranks
    products = np.bincount(users, rating_ranks * score_ranks, evidence.user_count)
    rating_squares = np.bincount(users, rating_ranks**2, evidence.user_count)
    score_squares = np.bincount(users, score_ranks**2, evidence.user_count)
    return _mean_where_defined(evidence, divide(products, np.sqrt(rating_squares * score_squares)))
