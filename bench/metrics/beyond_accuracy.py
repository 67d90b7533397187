"""What lists are like, apart from their hits: the paper's candidate-generation metrics, and their kin."""

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse

from bench.metrics.concentration import entropy, gini_index, in_head, most_first
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide
from bench.metrics.outputs import NO_ITEM
from bench.metrics.overlap import Overlaps, list_overlaps
from bench.metrics.ranking import list_mean
from bench.metrics.settings import DISTANCES
from bench.protocols.split import pair_mask


def _exposure(evidence: Evidence) -> np.ndarray:
    """How often each item of the catalogue is listed. Without a catalogue, each item that every model can list."""
    if evidence.catalog is None:
        return evidence.slot_counts[present(evidence.split).common_candidates]
    counts = pd.Series(evidence.slot_counts, index=evidence.test.item_ids)
    return counts.reindex(evidence.catalog.index, fill_value=0).to_numpy()


def catalog_coverage(evidence: Evidence) -> Measured:
    return Measured(float((_exposure(evidence) > 0).mean()))


def distributional_coverage(evidence: Evidence) -> Measured:
    return Measured(entropy(evidence.slot_counts))


def gini(evidence: Evidence) -> Measured:
    exposure = _exposure(evidence)
    if not exposure.any():
        return Measured(0.0, undefined=1)
    return Measured(gini_index(exposure))


def personalization(evidence: Evidence) -> Measured:
    list_count = int((evidence.lengths > 0).sum())
    if list_count < 2:
        return Measured(0.0, undefined=1)
    # The squared length of the sum of unit vectors holds every pair's cosine, and 1 for each list itself.
    users, slots = np.nonzero(evidence.lists != NO_ITEM)
    summed_vectors = np.bincount(evidence.lists[users, slots], evidence.lengths[users] ** -0.5)
    mean_cosine = (summed_vectors @ summed_vectors - list_count) / (list_count * (list_count - 1))
    return Measured(float(np.clip(1 - mean_cosine, 0, 1)))


def _mean_of_items(evidence: Evidence, item_values: np.ndarray) -> np.ndarray:
    """For each user, the mean value of the listed items."""
    return divide(evidence.of_items(item_values).sum(axis=1), evidence.lengths)


def novelty(evidence: Evidence) -> Measured:
    counts = evidence.train.item_counts
    return list_mean(evidence, _mean_of_items(evidence, 1 - counts / counts.max()))


def surprisals(evidence: Evidence) -> np.ndarray:
    """Each list's mean of -log2(an item's share of the training rows)."""
    train = evidence.train
    return _mean_of_items(evidence, -np.log2(np.maximum(train.item_counts, 1) / len(train)))


def self_information(evidence: Evidence) -> Measured:
    return list_mean(evidence, surprisals(evidence))


def average_popularity(evidence: Evidence) -> Measured:
    return list_mean(evidence, _mean_of_items(evidence, evidence.train.item_counts))


def head_items(evidence: Evidence) -> np.ndarray:
    """For each item, whether it is among the most popular."""
    counts = evidence.train.item_counts
    return in_head(counts, evidence.options.head_share, int(np.count_nonzero(counts)))


def long_tail_share(evidence: Evidence) -> Measured:
    return list_mean(evidence, _mean_of_items(evidence, ~head_items(evidence)))


def _histories(evidence: Evidence) -> sparse.csr_matrix:
    return evidence.remembered("histories", lambda: pair_mask(evidence.past))


def _training_overlaps(evidence: Evidence) -> Overlaps:
    """Overlaps where an item's vector marks the users who have it in training."""

    def compute() -> Overlaps:
        histories = _histories(evidence)
        vectors = histories if evidence.past is evidence.train else pair_mask(evidence.train)
        return list_overlaps(evidence.lists, vectors, evidence.options.diversity_measure, histories)

    return evidence.remembered("overlaps", compute)


def _dissimilarities(evidence: Evidence, overlaps: Overlaps) -> np.ndarray:
    means = divide(overlaps.within_list, evidence.lengths * (evidence.lengths - 1))
    return means if evidence.options.diversity_measure in DISTANCES else 1 - means


def diversities(evidence: Evidence) -> np.ndarray:
    """Each list's mean dissimilarity over its pairs of items."""
    return _dissimilarities(evidence, _training_overlaps(evidence))


def _mean_by_training_rows(evidence: Evidence, values: np.ndarray) -> Measured:
    """Of values that compare items by their users. Where all candidates are new, those say nothing."""
    if present(evidence.split).offers_only_new_items:
        return Measured(np.nan, undefined=int(evidence.judged.sum()))
    return list_mean(evidence, values)


def diversity(evidence: Evidence) -> Measured:
    return _mean_by_training_rows(evidence, diversities(evidence))


def genre_diversity(evidence: Evidence) -> Measured:
    genres = present(evidence.genres).str.split("|").explode().str.strip()
    genres = genres[genres != ""]
    codes, names = pd.factorize(genres)
    shape = (len(names), evidence.item_count)
    vectors = sparse.csr_matrix((np.ones(len(codes), dtype=bool), (codes, genres.index)), shape=shape)
    overlaps = list_overlaps(evidence.lists, vectors, evidence.options.diversity_measure, None)
    return list_mean(evidence, _dissimilarities(evidence, overlaps))


def distances_from_history(evidence: Evidence) -> np.ndarray:
    """Each user's mean cosine distance between a listed item and an item of their past."""
    pair_counts = evidence.lengths * _histories(evidence).getnnz(axis=1)
    return 1 - divide(_training_overlaps(evidence).with_history, pair_counts)


def unexpectedness(evidence: Evidence) -> Measured:
    return _mean_by_training_rows(evidence, distances_from_history(evidence))


@njit(cache=True)
def _chart_ends(indptr: np.ndarray, seen_places: np.ndarray, k: int) -> np.ndarray:
    """For each user, how far down the chart of popularity their k best unseen items reach."""
    ends = np.full(len(indptr) - 1, k)
    for user in range(len(ends)):
        for place in np.sort(seen_places[indptr[user] : indptr[user + 1]]):
            if place < ends[user]:
                ends[user] += 1
    return ends


def serendipity(evidence: Evidence) -> Measured:
    charted = present(evidence.split).common_candidates & (evidence.train.item_counts > 0)
    chart_places = np.argsort(most_first(evidence.train.item_counts * charted)).astype(np.int32)
    seen = evidence.seen
    chart_ends = _chart_ends(seen.indptr, chart_places[seen.indices], evidence.k)
    chart_ends = np.minimum(chart_ends, charted.sum())
    surprises = evidence.hits & (evidence.of_items(chart_places) >= chart_ends[:, None])
    return list_mean(evidence, divide(surprises.sum(axis=1), evidence.lengths))
