"""Metrics that weigh each test row by 1 / its propensity, so that rows which the log favours count for less."""

import numpy as np

from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, ratio_of_sums
from bench.metrics.predictive import errors, root_of
from bench.metrics.ranking import discounts, list_mean
from bench.protocols.split import possible_pairs


def _weights(evidence: Evidence) -> np.ndarray:
    return 1 / present(evidence.test.propensities)


def _weighted_mean(evidence: Evidence, losses: np.ndarray, self_normalised: bool) -> Measured:
    """An estimate of the mean loss over all pairs, from the test rows that have one."""
    rows = evidence.counted & ~np.isnan(losses)
    weights = _weights(evidence)[rows]
    is_judged = evidence.per_user(rows) > 0
    if self_normalised:
        divisors = evidence.per_user(rows, weights)
    else:  # held-out rows without a loss take their share of the pairs with them
        split = evidence.split
        pairs = possible_pairs(evidence.test) if split is None else split.pairs
        share = rows.sum() / (len(rows) if split is None else split.held_out_rows)
        divisors = np.full(evidence.user_count, pairs * share / max(1, is_judged.sum()))
    left_out = int(evidence.counted.sum() - rows.sum())
    return ratio_of_sums(is_judged, evidence.per_user(rows, weights * losses[rows]), divisors, left_out)


def ips_mae(evidence: Evidence) -> Measured:
    return _weighted_mean(evidence, np.abs(errors(evidence)), self_normalised=False)


def snips_mae(evidence: Evidence) -> Measured:
    return _weighted_mean(evidence, np.abs(errors(evidence)), self_normalised=True)


def ips_mse(evidence: Evidence) -> Measured:
    return _weighted_mean(evidence, errors(evidence) ** 2, self_normalised=False)


def snips_mse(evidence: Evidence) -> Measured:
    return _weighted_mean(evidence, errors(evidence) ** 2, self_normalised=True)


def ips_rmse(evidence: Evidence) -> Measured:
    return root_of(ips_mse(evidence))


def snips_rmse(evidence: Evidence) -> Measured:
    return root_of(snips_mse(evidence))


def _weighted_hits(evidence: Evidence) -> np.ndarray:
    """For each slot, the weight of its hit, or 0."""
    return evidence.at_slots(_weights(evidence) * evidence.relevant)


def _relevant_weight(evidence: Evidence) -> np.ndarray:
    """For each user, an estimate of how many relevant items they would have had without the log's bias."""
    return evidence.per_user(evidence.relevant, _weights(evidence)[evidence.relevant])


def _weighted_dcg(evidence: Evidence) -> np.ndarray:
    return _weighted_hits(evidence) @ discounts(len(evidence.ranks))


def ips_recall(evidence: Evidence) -> Measured:
    return list_mean(evidence, divide(_weighted_hits(evidence).sum(axis=1), evidence.relevant_counts))


def snips_recall(evidence: Evidence) -> Measured:
    return list_mean(evidence, divide(_weighted_hits(evidence).sum(axis=1), _relevant_weight(evidence)))


def ips_dcg(evidence: Evidence) -> Measured:
    return list_mean(evidence, _weighted_dcg(evidence))


def snips_dcg(evidence: Evidence) -> Measured:
    return list_mean(evidence, divide(_weighted_dcg(evidence), _relevant_weight(evidence)))
