"""Recommending as a yes-or-no decision on each of a user's candidates."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, mean_over
from bench.metrics.outputs import NO_ITEM
from bench.metrics.ranking import f_measure, list_mean


def hit_rate(evidence: Evidence) -> Measured:
    return list_mean(evidence, evidence.hit_counts > 0)


def f_beta(evidence: Evidence) -> Measured:
    return f_measure(evidence, evidence.options.beta)


class _Confusion(NamedTuple):
    """Each user's counts among their candidates."""

    true_positives: np.ndarray
    false_positives: np.ndarray
    false_negatives: np.ndarray
    true_negatives: np.ndarray


def _are_candidates(evidence: Evidence, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    if not len(users):
        return np.zeros(0, dtype=bool)
    return evidence.recommendable[items] & ~np.asarray(evidence.seen[users, items]).ravel()


def _candidate_counts(evidence: Evidence) -> np.ndarray:
    if evidence.sampled:
        return present(evidence.outputs.candidates)
    return evidence.recommendable.sum() - evidence.seen @ evidence.recommendable.astype(np.int64)


def _count_confusion(evidence: Evidence) -> _Confusion:
    test = evidence.test
    users, slots = np.nonzero(evidence.lists != NO_ITEM)
    listed = np.bincount(users, _are_candidates(evidence, users, evidence.lists[users, slots]), evidence.user_count)
    # SciPy cannot index with read-only arrays.
    is_positive = evidence.relevant & _are_candidates(evidence, test.users.copy(), test.items.copy())
    hits = evidence.at_slots(is_positive).sum(axis=1).astype(np.float64)
    misses = evidence.per_user(is_positive) - hits
    return _Confusion(hits, listed - hits, misses, _candidate_counts(evidence) - listed - misses)


def _confusion(evidence: Evidence) -> _Confusion:
    return evidence.remembered("confusion", lambda: _count_confusion(evidence))


def mcc(evidence: Evidence) -> Measured:
    tp, fp, fn, tn = _confusion(evidence)
    return list_mean(evidence, divide(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))))


def informedness(evidence: Evidence) -> Measured:
    tp, fp, fn, tn = _confusion(evidence)
    return list_mean(evidence, divide(tp, tp + fn) - divide(fp, fp + tn))


def kappa(evidence: Evidence) -> Measured:
    tp, fp, fn, tn = _confusion(evidence)
    return list_mean(evidence, divide(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)))


class Roc(NamedTuple):
    """For each positive, its user and the share of that user's negatives that outscore it."""

    users: np.ndarray
    false_positive_rates: np.ndarray

    def areas(self, user_count: int) -> np.ndarray:
        """The area under each user's curve."""
        summed_rates = np.bincount(self.users, self.false_positive_rates, user_count)
        return 1 - divide(summed_rates, np.bincount(self.users, minlength=user_count))

    def curve(self, grid: np.ndarray) -> np.ndarray:
        """The users' mean true positive rate at each false positive rate of the grid."""
        order = np.argsort(self.false_positive_rates)
        steps = 1 / np.bincount(self.users)[self.users[order]]
        heights = np.append(0, np.cumsum(steps))
        return heights[np.searchsorted(self.false_positive_rates[order], grid, side="right")] / heights[-1]


def ranks_within(users: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Ascending ranks from 1 within each user, ties getting their mean."""
    return pd.Series(values).groupby(users).rank().to_numpy()


def _roc(users: np.ndarray, ranks: np.ndarray, candidates: np.ndarray) -> Roc:
    """From each positive's user and rank, and each user's count of candidates."""
    negatives = (candidates - np.bincount(users, minlength=len(candidates)))[users]
    rates = divide(ranks - ranks_within(users, ranks), negatives)
    return Roc(users[negatives > 0], rates[negatives > 0])


def candidate_roc(evidence: Evidence) -> Roc:
    """Relevant items against the user's other candidates."""
    ranks = present(evidence.outputs.held_ranks)
    positive = evidence.relevant & ~np.isnan(ranks)
    return _roc(evidence.test.users[positive], ranks[positive], present(evidence.outputs.candidates))


def rating_roc(evidence: Evidence) -> Roc:
    """Liked held-out items against the user's other held-out items."""
    scores = present(evidence.outputs.held_scores)
    scored = evidence.counted & ~np.isnan(scores)
    users = evidence.test.users[scored]
    liked = evidence.test.ratings[scored] >= evidence.options.liked_rating
    return _roc(users[liked], ranks_within(users, -scores[scored])[liked], evidence.per_user(scored))


def auc(evidence: Evidence) -> Measured:
    return mean_over(evidence.judged, candidate_roc(evidence).areas(evidence.user_count), np.nan)


def rating_auc(evidence: Evidence) -> Measured:
    tested = evidence.per_user(evidence.counted) > 0
    return mean_over(tested, rating_roc(evidence).areas(evidence.user_count), np.nan)
