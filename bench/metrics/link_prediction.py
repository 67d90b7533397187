"""How well each measure tells held-out edges from non-edges, in both conventions."""

import numpy as np
import scipy  # which imports scipy.stats, in a second, only when that is used

from bench.metrics import measures
from bench.metrics.settings import DISTANCES, MEASURES

_PAIRS_AT_ONCE = 4096
_PAPER_HAMMING_THRESHOLD = 0.5


def area_under_roc(values: np.ndarray, is_edge: np.ndarray) -> float:
    """The chance that an edge has a higher value than a non-edge, ties counting half."""
    edges = int(is_edge.sum())
    non_edges = len(is_edge) - edges
    return float((scipy.stats.rankdata(values)[is_edge].sum() - edges * (edges + 1) / 2) / (edges * non_edges))


def link_scores(
    vectors: np.ndarray, left: np.ndarray, right: np.ndarray, is_edge: np.ndarray
) -> dict[str, dict[str, float]]:
    """For each convention, each measure's figure.

    Args:
        vectors: nodes x dimensions.
        left: the first node of each pair.
        right: the second.
        is_edge: for each pair, whether it is a held-out edge.
    """

    def on_pairs(measure: str, left_vectors: np.ndarray, right_vectors: np.ndarray) -> np.ndarray:
        function = getattr(measures, measure)
        blocks = []
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            pairs = slice(start, start + _PAIRS_AT_ONCE)
            blocks.append(function(left_vectors[left[pairs]], right_vectors[right[pairs]]))
        return np.concatenate(blocks)

    values = {
        measure: on_pairs(measure, vectors, vectors) for measure in MEASURES if measure not in ("pearson", "spearman")
    }
    values["pearson"] = values["adjusted_cosine"]
    # Each node is ranked once, and not once for each of its pairs.
    ranks = np.concatenate(
        [scipy.stats.rankdata(block, axis=1).astype(np.float32) for block in np.array_split(vectors, 64)]
    )
    values["spearman"] = on_pairs("pearson", ranks, ranks)
    areas = {measure: area_under_roc(values[measure], is_edge) for measure in MEASURES}
    standard = {measure: 1 - area if measure in DISTANCES else area for measure, area in areas.items()}

    # The tables do not negate distances, and three of their rows are something else than their names say.
    node_means = vectors.mean(axis=1)
    pearson_with_one_mean_a_side = on_pairs(
        "cosine", vectors - node_means[left].mean(), vectors - node_means[right].mean()
    )
    is_high = vectors > _PAPER_HAMMING_THRESHOLD
    paper = areas | {
        "pearson": area_under_roc(pearson_with_one_mean_a_side, is_edge),
        "hamming": area_under_roc(on_pairs("hamming", is_high, is_high), is_edge),
        "spearman": float(scipy.stats.spearmanr(values["euclidean"], is_edge).statistic),
    }
    return {"standard": standard, "paper": paper}
