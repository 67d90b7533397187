"""How well lists find and order the relevant items."""

import numpy as np

from bench.data.grouping import places_in_groups, sort_within_groups
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, function_of, mean_over


def list_mean(evidence: Evidence, values: np.ndarray) -> Measured:
    """The standard mean: over users with a relevant item, one without a list counting as 0."""
    return mean_over(evidence.judged, np.where(evidence.lengths > 0, values, np.nan))


def discounts(count: int) -> np.ndarray:
    """DCG's weights of the ranks 1 to `count`."""
    return 1 / np.log2(np.arange(2, count + 2))


def discounted_share(evidence: Evidence, weights: np.ndarray) -> np.ndarray:
    """Each user's weighted hits, over those of a perfect list. There is a weight for each of k ranks."""
    ideal = np.append(0, np.cumsum(weights))[np.minimum(evidence.relevant_counts, evidence.k)]
    return divide(evidence.hits @ weights[: len(evidence.ranks)], ideal)


def first_hit_ranks(evidence: Evidence) -> np.ndarray:
    """The rank of each user's first hit. It means nothing for a user without one."""
    return evidence.hits.argmax(axis=1) + 1


def summed_precisions(evidence: Evidence) -> np.ndarray:
    """Each user's sum of the precision at the rank of each hit."""
    return (evidence.hits.cumsum(axis=1, dtype=np.int32) * evidence.hits) @ (1 / evidence.ranks)


def graded_shares(evidence: Evidence, gains: np.ndarray) -> np.ndarray:
    """Each user's DCG over the ideal DCG, from a gain for each test row."""
    gains = np.where(evidence.relevant, gains.clip(min=0), 0)
    order, starts = sort_within_groups(evidence.test.users, evidence.user_count, -gains)
    weights = np.append(discounts(evidence.k), 0)  # the 0 serves every place beyond k
    ideal_places = np.minimum(places_in_groups(starts), evidence.k)
    ideal = evidence.per_user(order, gains[order] * weights[ideal_places])
    return divide(evidence.at_slots(gains) @ weights[: len(evidence.ranks)], ideal)


def f_measure(evidence: Evidence, beta: float) -> Measured:
    """The weighted harmonic mean of the mean precision and the mean recall."""
    mean_precision = precision(evidence)
    mean_recall = recall(evidence)
    weight = beta**2
    divisor = weight * mean_precision.value + mean_recall.value
    if divisor == 0:  # nobody has a hit, so it is 0 for everyone, like the precision
        return mean_precision
    scale = (1 + weight) / divisor
    return function_of(
        scale * mean_precision.value * mean_recall.value,
        (mean_precision, scale * mean_recall.value**2 / divisor),
        (mean_recall, scale * weight * mean_precision.value**2 / divisor),
    )


def precision(evidence: Evidence) -> Measured:
    return list_mean(evidence, evidence.hit_counts / evidence.k)


def recall(evidence: Evidence) -> Measured:
    return list_mean(evidence, divide(evidence.hit_counts, evidence.relevant_counts))


# The paper prints the same formulas under these names.
average_precision = precision
average_recall = recall


def ndcg(evidence: Evidence) -> Measured:
    return list_mean(evidence, discounted_share(evidence, discounts(evidence.k)))


def map(evidence: Evidence) -> Measured:
    return list_mean(evidence, divide(summed_precisions(evidence), evidence.relevant_counts))


def map_capped(evidence: Evidence) -> Measured:
    return list_mean(evidence, divide(summed_precisions(evidence), np.minimum(evidence.relevant_counts, evidence.k)))


def mrr(evidence: Evidence) -> Measured:
    return list_mean(evidence, np.where(evidence.hit_counts > 0, 1 / first_hit_ranks(evidence), 0))


def arhr(evidence: Evidence) -> Measured:
    return list_mean(evidence, evidence.hits @ (1 / evidence.ranks))


def f1(evidence: Evidence) -> Measured:
    return f_measure(evidence, 1)


def graded_ndcg(evidence: Evidence) -> Measured:
    gains = evidence.test.ratings
    if evidence.options.gain == "exponential":
        # Divided by 2^(the user's highest rating), which cancels and keeps play counts from overflowing.
        highest = np.zeros(evidence.user_count)
        np.maximum.at(highest, evidence.test.users, gains)
        gains = np.exp2(gains - highest[evidence.test.users]) - np.exp2(-highest[evidence.test.users])
    return list_mean(evidence, graded_shares(evidence, gains))


def r_precision(evidence: Evidence) -> Measured:
    early = present(evidence.outputs.held_places) <= evidence.relevant_counts[evidence.test.users]
    return list_mean(evidence, divide(evidence.per_user(evidence.relevant & early), evidence.relevant_counts))


def r_score(evidence: Evidence) -> Measured:
    utilities = (evidence.test.ratings - evidence.options.neutral_rating).clip(min=0)
    attention = 0.5 ** ((evidence.ranks - 1) / (evidence.options.half_life - 1))
    return list_mean(evidence, evidence.at_slots(utilities) @ attention)


def recall_among(evidence: Evidence, rows: np.ndarray) -> Measured:
    """The recall of the relevant test rows in this mask, over the users who have one."""
    rows = rows & evidence.relevant
    counts = evidence.per_user(rows)
    return mean_over(counts > 0, divide(evidence.at_slots(rows).sum(axis=1), counts))


def repeat_recall(evidence: Evidence) -> Measured:
    return recall_among(evidence, present(evidence.split).is_repeat)


def explore_recall(evidence: Evidence) -> Measured:
    return recall_among(evidence, ~present(evidence.split).is_repeat)
