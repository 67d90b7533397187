"""What the paper's Tables 7-10 computed. Each departure from the printed formulas is one function."""

import numpy as np

from bench.metrics import beyond_accuracy, predictive, ranking
from bench.metrics.evidence import Evidence
from bench.metrics.library_conventions import among_listed, listed_and_judged
from bench.metrics.measured import Measured, MetricFunction, divide, function_of, mean_over, ratio_of_sums


def f1_of_listed_users(evidence: Evidence) -> Measured:
    # Precision and recall both rise by this factor when users without a list are left out.
    listed_users = listed_and_judged(evidence).sum()
    scale = evidence.judged.sum() / listed_users if listed_users else np.nan
    standard = ranking.f1(evidence)
    return function_of(scale * standard.value, (standard, scale))


def mrr_of_users_with_a_hit(evidence: Evidence) -> Measured:
    reciprocal_ranks = np.where(evidence.hit_counts > 0, 1 / ranking.first_hit_ranks(evidence), np.nan)
    return mean_over(listed_and_judged(evidence), reciprocal_ranks, np.nan)


def arhr_per_hit(evidence: Evidence) -> Measured:
    return ratio_of_sums(listed_and_judged(evidence), evidence.hits @ (1 / evidence.ranks), evidence.hit_counts)


def precision_above_each_hit(evidence: Evidence) -> Measured:
    """The precision of the part of the list above a hit, averaged over the hits below rank 1."""
    later_hits = evidence.hits[:, 1:]
    above = evidence.hits.cumsum(axis=1)[:, :-1] / evidence.ranks[:-1]
    values = divide((above * later_hits).sum(axis=1), later_hits.sum(axis=1))
    return mean_over(listed_and_judged(evidence), values, np.nan)


def recall_with_ids_taken_for_row_numbers(evidence: Evidence) -> Measured:
    """Divides one user's hits by another's test size and credits a third. It measures nothing."""
    users_with_hit = np.flatnonzero(evidence.hit_counts)
    user_of_id = dict(zip(evidence.test.user_ids[users_with_hit], users_with_hit, strict=True))
    row_numbers = np.array([row for row in range(len(users_with_hit)) if str(row) in user_of_id], dtype=np.int64)
    # One number is read in three ways: as a user's id, as a row of the users with a hit, and as a row of the hits.
    users_by_id = np.array([user_of_id[str(row)] for row in row_numbers], dtype=np.int64)
    users_by_row = users_with_hit[row_numbers]
    credited_users = np.repeat(users_with_hit, evidence.hit_counts[users_with_hit])[row_numbers]
    recalls = evidence.hit_counts[users_by_id] / evidence.relevant_counts[users_by_row]
    means = divide(
        np.bincount(credited_users, recalls, evidence.user_count),
        np.bincount(credited_users, minlength=evidence.user_count),
    )
    measured = mean_over(listed_and_judged(evidence), means, np.nan)
    return Measured(measured.value, undefined=measured.undefined)


def novelty_as_self_information(evidence: Evidence) -> Measured:
    sums = np.nan_to_num(beyond_accuracy.surprisals(evidence)) * evidence.lengths
    return ratio_of_sums(evidence.lengths > 0, sums, evidence.lengths)


def diversity_of_all_lists(evidence: Evidence) -> Measured:
    return mean_over(evidence.lengths > 0, beyond_accuracy.diversities(evidence), np.nan)


def serendipity_without_relevance(evidence: Evidence) -> Measured:
    return mean_over(evidence.lengths > 0, beyond_accuracy.distances_from_history(evidence), np.nan)


PAPER: dict[str, MetricFunction] = {
    "catalog_coverage": beyond_accuracy.catalog_coverage,
    "distributional_coverage": beyond_accuracy.distributional_coverage,
    "novelty": novelty_as_self_information,
    "diversity": diversity_of_all_lists,
    "serendipity": serendipity_without_relevance,
    "rmse": predictive.rmse,
    "mae": predictive.mae,
    "mse": predictive.mse,
    "mape": predictive.mape,
    "r2": predictive.r2,
    "explained_variance": predictive.explained_variance,
    "map": among_listed(ranking.map),
    "ndcg": among_listed(ranking.ndcg),
    "precision": among_listed(ranking.precision),
    "recall": among_listed(ranking.recall),
    "f1": f1_of_listed_users,
    "mrr": mrr_of_users_with_a_hit,
    "arhr": arhr_per_hit,
    "average_recall": recall_with_ids_taken_for_row_numbers,
    "average_precision": precision_above_each_hit,
}
