"""What the paper's Tables 7-10 computed. Each departure from the printed formulas is one function."""

import numpy as np

from bench.metrics import beyond_accuracy, predictive, ranking
from bench.metrics.evidence import Evidence
from bench.metrics.library_conventions import Function, among_listed, listed_and_judged
from bench.metrics.measured import Measured, divide, function_of, mean_over, ratio_of_sums


def f1_of_listed_users(evidence: Evidence) -> Measured:
    # Precision and recall both rise by this factor when users without a list are left out.
    users = listed_and_judged(evidence).sum()
    scale = evidence.judged.sum() / users if users else np.nan
    standard = ranking.f1(evidence)
    return function_of(scale * standard.value, (standard, scale))


def mrr_of_users_with_a_hit(evidence: Evidence) -> Measured:
    reciprocal_ranks = divide(
        np.ones(evidence.user_count), (evidence.hits.argmax(axis=1) + 1) * evidence.hits.any(axis=1)
    )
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
    with_hit = np.flatnonzero(evidence.hit_counts)
    by_id = dict(zip(evidence.test.user_ids[with_hit], with_hit, strict=True))
    numbers = np.array([number for number in range(len(with_hit)) if str(number) in by_id], dtype=np.int64)
    named = np.array([by_id[str(number)] for number in numbers], dtype=np.int64)
    values = evidence.hit_counts[named] / evidence.relevant_counts[with_hit[numbers]]
    owners, size = np.repeat(with_hit, evidence.hit_counts[with_hit])[numbers], evidence.user_count
    means = divide(np.bincount(owners, values, size), np.bincount(owners, minlength=size))
    measured = mean_over(listed_and_judged(evidence), means, np.nan)
    return Measured(measured.value, undefined=measured.undefined)


def novelty_as_self_information(evidence: Evidence) -> Measured:
    sums = np.nan_to_num(beyond_accuracy.surprisals(evidence)) * evidence.lengths
    return ratio_of_sums(evidence.lengths > 0, sums, evidence.lengths)


def diversity_of_all_lists(evidence: Evidence) -> Measured:
    return mean_over(evidence.lengths > 0, beyond_accuracy.diversities(evidence), np.nan)


def serendipity_without_relevance(evidence: Evidence) -> Measured:
    return mean_over(evidence.lengths > 0, beyond_accuracy.distances_from_history(evidence), np.nan)


PAPER: dict[str, Function] = {
    "catalog_coverage": beyond_accuracy.catalog_coverage,
    "distributional_coverage": beyond_accuracy.distributional_coverage,
    "novelty": novelty_as_self_information,
    "diversity": diversity_of_all_lists,
    "serendipity": serendipity_without_relevance,
    **{name: getattr(predictive, name) for name in ("rmse", "mae", "mse", "mape", "r2", "explained_variance")},
    **{name: among_listed(getattr(ranking, name)) for name in ("map", "ndcg", "precision", "recall")},
    "f1": f1_of_listed_users,
    "mrr": mrr_of_users_with_a_hit,
    "arhr": arhr_per_hit,
    "average_recall": recall_with_ids_taken_for_row_numbers,
    "average_precision": precision_above_each_hit,
}
