"""What lists are like, apart from their hits: the paper's candidate-generation metrics, and their kin."""

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse

from bench.metrics.concentration import entropy, gini_index, in_head, most_first
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide
from bench.metrics.outputs import NO_ITEM
from bench.metrics.overlap import list_overlaps
from bench.metrics.ranking import list_mean
from bench.metrics.settings import DISTANCES
from bench.protocols.split import pattern


def _exposure(evidence: Evidence) -> np.ndarray:
    """How often each item of the catalogue is listed. Without a catalogue, of the training items."""
    if evidence.catalog is None:
        return evidence.slot_counts[evidence.training.item_counts > 0]
    counts = pd.Series(evidence.slot_counts, index=evidence.test.item_ids)
    return counts.reindex(evidence.catalog.index, fill_value=0).to_numpy()


def catalog_coverage(evidence: Evidence) -> Measured:
    return Measured(float((_exposure(evidence) > 0).mean()))


def distributional_coverage(evidence: Evidence) -> Measured:
    return Measured(entropy(evidence.slot_counts))


def gini(evidence: Evidence) -> Measured:
    exposure = _exposure(evidence)
    return Measured(gini_index(exposure)) if exposure.any() else Measured(0.0, undefined=1)


def personalization(evidence: Evidence) -> Measured:
    lists = int((evidence.lengths > 0).sum())
    if lists < 2:
        return Measured(0.0, undefined=1)
    # The squared length of the sum of unit vectors holds every pair's cosine, and 1 for each list itself.
    users, slots = np.nonzero(evidence.lists != NO_ITEM)
    total = np.bincount(evidence.lists[users, slots], evidence.lengths[users] ** -0.5)
    return Measured(float(np.clip(1 - (total @ total - lists) / (lists * (lists - 1)), 0, 1)))


def _mean_of_items(evidence: Evidence, item_values: np.ndarray) -> np.ndarray:
    return divide(evidence.of_items(item_values).sum(axis=1), evidence.lengths)


def novelty(evidence: Evidence) -> Measured:
    counts = evidence.training.item_counts
    return list_mean(evidence, _mean_of_items(evidence, 1 - counts / counts.max()))


def surprisals(evidence: Evidence) -> np.ndarray:
    train = evidence.training
    return _mean_of_items(evidence, -np.log2(np.maximum(train.item_counts, 1) / len(train)))


def self_information(evidence: Evidence) -> Measured:
    return list_mean(evidence, surprisals(evidence))


def average_popularity(evidence: Evidence) -> Measured:
    return list_mean(evidence, _mean_of_items(evidence, evidence.training.item_counts))


def head_items(evidence: Evidence) -> np.ndarray:
    counts = evidence.training.item_counts
    return in_head(counts, evidence.options.head_share, int((counts > 0).sum()))


def long_tail_share(evidence: Evidence) -> Measured:
    return list_mean(evidence, _mean_of_items(evidence, ~head_items(evidence)))


def _histories(evidence: Evidence) -> sparse.csr_matrix:
    return evidence.remembered("histories", lambda: pattern(evidence.past))


def _training_overlaps(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    measure = evidence.options.diversity_measure
    return evidence.remembered(
        "overlaps",
        lambda: list_overlaps(
            evidence.lists,
            _histories(evidence) if evidence.history is None else pattern(evidence.training),
            measure,
            _histories(evidence),
        ),
    )


def _dissimilarities(evidence: Evidence, sums: np.ndarray) -> np.ndarray:
    means = divide(sums, evidence.lengths * (evidence.lengths - 1))
    return means if evidence.options.diversity_measure in DISTANCES else 1 - means


def diversities(evidence: Evidence) -> np.ndarray:
    return _dissimilarities(evidence, _training_overlaps(evidence)[0])


def diversity(evidence: Evidence) -> Measured:
    return list_mean(evidence, diversities(evidence))


def genre_diversity(evidence: Evidence) -> Measured:
    genres = present(evidence.genres).str.split("|").explode().str.strip()
    genres = genres[genres != ""]
    codes, names = pd.factorize(genres)
    shape = (len(names), evidence.test.shape[1])
    vectors = sparse.csr_matrix((np.ones(len(codes), dtype=bool), (codes, genres.index)), shape=shape)
    sums, _ = list_overlaps(evidence.lists, vectors, evidence.options.diversity_measure, None)
    return list_mean(evidence, _dissimilarities(evidence, sums))


def distances_from_history(evidence: Evidence) -> np.ndarray:
    return 1 - divide(_training_overlaps(evidence)[1], evidence.lengths * _histories(evidence).getnnz(axis=1))


def unexpectedness(evidence: Evidence) -> Measured:
    return list_mean(evidence, distances_from_history(evidence))


@njit(cache=True)
def _chart_ends(indptr: np.ndarray, seen_places: np.ndarray, k: int) -> np.ndarray:
    """For each user, how far down the chart of popularity their k best unseen items reach."""
    ends = np.full(len(indptr) - 1, k)
    for user in range(len(ends)):
        for place in np.sort(seen_places[indptr[user] : indptr[user + 1]]):
            ends[user] += place < ends[user]
    return ends


def serendipity(evidence: Evidence) -> Measured:
    counts, seen = evidence.training.item_counts, evidence.excluded
    places = np.argsort(most_first(counts)).astype(np.int32)
    ends = np.minimum(_chart_ends(seen.indptr, places[seen.indices], evidence.k), (counts > 0).sum())
    surprises = evidence.hits & (evidence.of_items(places) >= ends[:, None])
    return list_mean(evidence, divide(surprises.sum(axis=1), evidence.lengths))
