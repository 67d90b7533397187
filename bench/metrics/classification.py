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


def _confusion(evidence: Evidence) -> tuple[np.ndarray, ...]:
    """Each user's true and false positives, and false and true negatives, among their candidates."""
    known, excluded, test = evidence.training.item_counts > 0, evidence.excluded, evidence.test

    def is_candidate(users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return known[items] & ~np.asarray(excluded[users, items]).ravel() if len(users) else known[:0]

    users, slots = np.nonzero(evidence.lists != NO_ITEM)
    listed = np.bincount(users, is_candidate(users, evidence.lists[users, slots]), evidence.user_count)
    positive = evidence.relevant & is_candidate(test.users.copy(), test.items.copy())
    found = evidence.at_slots(positive).sum(axis=1).astype(np.float64)
    missed = evidence.per_user(positive) - found
    candidates = (
        present(evidence.outputs.candidates) if evidence.sampled else known.sum() - excluded @ known.astype(np.int64)
    )
    return found, listed - found, missed, candidates - listed - missed


def _counts(evidence: Evidence) -> tuple[np.ndarray, ...]:
    return evidence.remembered("confusion", lambda: _confusion(evidence))


def mcc(evidence: Evidence) -> Measured:
    tp, fp, fn, tn = _counts(evidence)
    return list_mean(evidence, divide(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))))


def informedness(evidence: Evidence) -> Measured:
    tp, fp, fn, tn = _counts(evidence)
    return list_mean(evidence, divide(tp, tp + fn) - divide(fp, fp + tn))


def kappa(evidence: Evidence) -> Measured:
    tp, fp, fn, tn = _counts(evidence)
    return list_mean(evidence, divide(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)))


class Roc(NamedTuple):
    """For each positive, its user and the share of that user's negatives that outscore it."""

    users: np.ndarray
    false_positive_rates: np.ndarray

    def areas(self, user_count: int) -> np.ndarray:
        beaten = np.bincount(self.users, self.false_positive_rates, user_count)
        return 1 - divide(beaten, np.bincount(self.users, minlength=user_count))

    def curve(self, grid: np.ndarray) -> np.ndarray:
        """The users' mean true positive rate at each false positive rate of the grid."""
        order = np.argsort(self.false_positive_rates)
        found = np.append(0, np.cumsum(1 / np.bincount(self.users)[self.users[order]]))
        return found[np.searchsorted(self.false_positive_rates[order], grid, side="right")] / found[-1]


def ranks_within(users: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Ascending ranks from 1 within each user, ties getting their mean."""
    return pd.Series(values).groupby(users).rank().to_numpy()


def _roc(users: np.ndarray, ranks: np.ndarray, candidates: np.ndarray) -> Roc:
    negatives = (candidates - np.bincount(users, minlength=len(candidates)))[users]
    rates = divide(ranks - ranks_within(users, ranks), negatives)
    return Roc(users[negatives > 0], rates[negatives > 0])


def candidate_roc(evidence: Evidence) -> Roc:
    ranks = present(evidence.outputs.held_ranks)
    positive = evidence.relevant & ~np.isnan(ranks)
    return _roc(evidence.test.users[positive], ranks[positive], present(evidence.outputs.candidates))


def rating_roc(evidence: Evidence) -> Roc:
    scores = present(evidence.outputs.held_scores)
    scored = evidence.counted & ~np.isnan(scores)
    users, liked = evidence.test.users[scored], evidence.test.ratings[scored] >= evidence.options.liked_rating
    return _roc(users[liked], ranks_within(users, -scores[scored])[liked], evidence.per_user(scored))


def auc(evidence: Evidence) -> Measured:
    return mean_over(evidence.judged, candidate_roc(evidence).areas(evidence.user_count), np.nan)


def rating_auc(evidence: Evidence) -> Measured:
    tested = evidence.per_user(evidence.counted) > 0
    return mean_over(tested, rating_roc(evidence).areas(evidence.user_count), np.nan)
