"""A convention says which metrics exist, how each is computed, and how given lists are ordered."""

from dataclasses import dataclass

from bench.data.given.lists import Ordering
from bench.metrics import beyond_accuracy, classification, correlation, predictive, ranking, weighted
from bench.metrics.library_conventions import LENSKIT, RECOMMENDERS, RECTOOLS, TREC_EVAL
from bench.metrics.measured import MetricFunction
from bench.metrics.paper_convention import PAPER
from bench.metrics.registry import offline_metrics


@dataclass(frozen=True)
class Convention:
    """Its metrics by name, and the order in which it takes the rows of a given list."""

    functions: dict[str, MetricFunction]
    ordering: Ordering = "rank_then_id"


_FAMILIES = {
    "beyond_accuracy": beyond_accuracy,
    "classification": classification,
    "correlation": correlation,
    "predictive": predictive,
    "ranking": ranking,
    "weighted": weighted,
}
_STANDARD = {name: getattr(_FAMILIES[metric.family], name) for name, metric in offline_metrics().items()}

BY_NAME = {
    "standard": Convention(_STANDARD),
    "paper": Convention(PAPER),
    "recommenders": Convention(RECOMMENDERS, "score_then_row"),
    "lenskit": Convention(LENSKIT),
    "rectools": Convention(RECTOOLS),
    "trec_eval": Convention(TREC_EVAL, "score_then_text_descending"),
}
