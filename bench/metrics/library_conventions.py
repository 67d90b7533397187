"""Other libraries' default definitions of the ranking metrics that they have."""

import numpy as np

from bench.metrics import classification, ranking
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, MetricFunction, divide, mean_over


def listed_and_judged(evidence: Evidence) -> np.ndarray:
    """For each user, whether they have both a list and a relevant item."""
    return evidence.judged & (evidence.lengths > 0)


def among_listed(standard: MetricFunction) -> MetricFunction:
    """A standard metric whose mean leaves out the users without a list."""
    return lambda evidence: mean_over(listed_and_judged(evidence), present(standard(evidence).per_user))


def _recommenders_r_precision(evidence: Evidence) -> Measured:
    """Lists are cut at k first, and users without an early hit are left out."""
    if not evidence.hits.any():
        return Measured(0.0)
    early_hits = (evidence.hits & (evidence.ranks <= evidence.relevant_counts[:, None])).sum(axis=1)
    values = np.where(early_hits > 0, divide(early_hits, evidence.relevant_counts), np.nan)
    return mean_over(listed_and_judged(evidence), values, np.nan)


RECOMMENDERS: dict[str, MetricFunction] = {
    "precision": among_listed(ranking.precision),
    "recall": among_listed(ranking.recall),
    "ndcg": ranking.ndcg,  # only here do users without a list count
    "map": among_listed(ranking.map_capped),
    "r_precision": _recommenders_r_precision,
}


def _lenskit_precision(evidence: Evidence) -> Measured:
    """Divided by the list's length, and a list without test items counts as 0."""
    return mean_over(evidence.lengths > 0, divide(evidence.hit_counts, evidence.lengths))


def _lenskit_recall(evidence: Evidence) -> Measured:
    reachable = np.minimum(evidence.relevant_counts, evidence.k)
    return mean_over(listed_and_judged(evidence), divide(evidence.hit_counts, reachable))


def _lenskit_map(evidence: Evidence) -> Measured:
    reachable = np.minimum(evidence.relevant_counts, evidence.lengths)
    return mean_over(listed_and_judged(evidence), divide(ranking.summed_precisions(evidence), reachable))


def _lenskit_ndcg(evidence: Evidence) -> Measured:
    """Ranks 1 and 2 are not discounted."""
    weights = 1 / np.log2(np.arange(1, evidence.k + 1).clip(min=2))
    return mean_over(listed_and_judged(evidence), ranking.discounted_share(evidence, weights))


LENSKIT: dict[str, MetricFunction] = {
    "precision": _lenskit_precision,
    "recall": _lenskit_recall,
    "ndcg": _lenskit_ndcg,
    "map": _lenskit_map,
    "mrr": among_listed(ranking.mrr),
    "hit_rate": among_listed(classification.hit_rate),
}


def _rectools_ndcg(evidence: Evidence) -> Measured:
    """The ideal list has k hits, however few relevant items the user has."""
    weights = ranking.discounts(evidence.k)
    return ranking.list_mean(evidence, evidence.hits @ weights[: len(evidence.ranks)] / weights.sum())


def _mean_of_users_f(evidence: Evidence, beta: float) -> Measured:
    divisors = beta**2 * evidence.relevant_counts + evidence.k
    return ranking.list_mean(evidence, (1 + beta**2) * evidence.hit_counts / divisors)


RECTOOLS: dict[str, MetricFunction] = {
    "precision": ranking.precision,
    "recall": ranking.recall,
    "map": ranking.map,
    "mrr": ranking.mrr,
    "ndcg": _rectools_ndcg,
    "hit_rate": classification.hit_rate,
    "f1": lambda evidence: _mean_of_users_f(evidence, 1),
    "f_beta": lambda evidence: _mean_of_users_f(evidence, evidence.options.beta),
}


def _trec_mean(evidence: Evidence, values: np.ndarray) -> Measured:
    """Over the users with a list and any judgement, even if nothing is relevant."""
    return mean_over((evidence.per_user(evidence.counted) > 0) & (evidence.lengths > 0), values)


def _over_topics(standard: MetricFunction) -> MetricFunction:
    return lambda evidence: _trec_mean(evidence, present(standard(evidence).per_user))


def _trec_ndcg(evidence: Evidence) -> Measured:
    """Relevance grades are the gains. Ratings are not grades."""
    gains = evidence.test.ratings if evidence.graded else np.ones(len(evidence.test))
    return _trec_mean(evidence, ranking.graded_shares(evidence, gains))


TREC_EVAL: dict[str, MetricFunction] = {
    "precision": _over_topics(ranking.precision),
    "recall": _over_topics(ranking.recall),
    "map": _over_topics(ranking.map),
    "mrr": _over_topics(ranking.mrr),
    "r_precision": _over_topics(ranking.r_precision),
    "ndcg": _trec_ndcg,
    "hit_rate": _over_topics(classification.hit_rate),
}
