"""How well each measure tells held-out edges from non-edges, in both conventions."""

import numpy as np
from scipy import stats

from bench.metrics import measures
from bench.metrics.settings import DISTANCES, MEASURES

_PAIRS_AT_ONCE = 4096
_PAPER_HAMMING_THRESHOLD = 0.5


def area_under_roc(values: np.ndarray, is_edge: np.ndarray) -> float:
    edges, others = int(is_edge.sum()), int((~is_edge).sum())
    return float((stats.rankdata(values)[is_edge].sum() - edges * (edges + 1) / 2) / (edges * others))


def link_scores(
    vectors: np.ndarray, left: np.ndarray, right: np.ndarray, is_edge: np.ndarray
) -> dict[str, dict[str, float]]:
    """For each convention, each measure's figure on the pairs (left, right)."""

    def on_pairs(measure: str, lefts: np.ndarray = vectors, rights: np.ndarray = vectors) -> np.ndarray:
        blocks = (slice(first, first + _PAIRS_AT_ONCE) for first in range(0, len(left), _PAIRS_AT_ONCE))
        return np.concatenate([getattr(measures, measure)(lefts[left[rows]], rights[right[rows]]) for rows in blocks])

    values = {measure: on_pairs(measure) for measure in MEASURES if measure not in ("pearson", "spearman")}
    values["pearson"] = values["adjusted_cosine"]
    # Each node is ranked once, and not once for each of its pairs.
    ranks = np.concatenate([stats.rankdata(block, axis=1).astype(np.float32) for block in np.array_split(vectors, 64)])
    values["spearman"] = on_pairs("pearson", ranks, ranks)
    as_they_are = {measure: area_under_roc(values[measure], is_edge) for measure in MEASURES}
    standard = {measure: 1 - area if measure in DISTANCES else area for measure, area in as_they_are.items()}

    # The tables do not negate distances, and three of their rows are something else than their names say.
    row_means, high = vectors.mean(axis=1), vectors > _PAPER_HAMMING_THRESHOLD
    pearson_with_one_mean_a_side = on_pairs(
        "cosine", vectors - row_means[left].mean(), vectors - row_means[right].mean()
    )
    paper = as_they_are | {
        "pearson": area_under_roc(pearson_with_one_mean_a_side, is_edge),
        "hamming": area_under_roc(on_pairs("hamming", high, high), is_edge),
        "spearman": float(stats.spearmanr(values["euclidean"], is_edge).statistic),
    }
    return {"standard": standard, "paper": paper}
