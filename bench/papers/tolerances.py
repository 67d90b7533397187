"""How far a cell may lie from its printed value. docs/reproducing.md gives the reasons."""

import math
from typing import NamedTuple

from bench.papers.published import SIMILARITY_TABLES

EXACT = 0.0001
# The printed value is one draw and ours is another, so their difference has sqrt(2) deviations.
_DEVIATIONS = 3 * math.sqrt(2)
_TIES_AT_TENTH_PLACE = 0.001
_MEANINGLESS_RECALL = 0.15
_OF_SIMILARITY = {"loss": 0.05, "jaccard": 0.05, "pearson": 0.05, "hamming": 0.12}
_OF_OTHER_MEASURES = 0.02

# Standard deviations over model seeds on ML-100k. Where two implementations were measured, the larger.
_RANKING = ("map", "ndcg", "precision", "recall", "f1", "mrr", "arhr", "average_precision")
_SEED_DEVIATIONS = {
    subject: dict(zip(_RANKING, deviations, strict=True))
    for subject, deviations in {
        "als": (0.0007, 0.0037, 0.0032, 0.0013, 0.0018, 0.0203, 0.0144, 0.0066),
        "ncf": (0.0075, 0.0150, 0.0120, 0.0110, 0.0123, 0.0177, 0.0034, 0.0211),
        "bivae": (0.0012, 0.0022, 0.0033, 0.0019, 0.0023, 0.0049, 0.0027, 0.0048),
        "lightgcn": (0.0015, 0.0040, 0.0045, 0.0022, 0.0029, 0.0057, 0.0022, 0.0082),
    }.items()
}
# Under the printed labels, which are swapped for ALS.
_SEED_DEVIATIONS["als"] |= {"rmse": 0.0023, "mae": 0.0019, "mse": 0.0045, "mape": 0.085}
_SEED_DEVIATIONS["als"] |= {"r2": 0.0035, "explained_variance": 0.0036}


class Tolerance(NamedTuple):
    """A provisional one was not measured on its data set."""

    value: float
    provisional: bool


def tolerance(table: int, dataset: str, subject: str, metric: str, printed: float, device: str = "cpu") -> Tolerance:
    name = metric.partition("@")[0]
    if table in SIMILARITY_TABLES:
        return Tolerance(_OF_SIMILARITY.get("loss" if name == "loss" else subject, _OF_OTHER_MEASURES), True)
    follows_the_authors_stream = subject == "bivae" and table == 9 and device == "cpu"
    if table == 7:
        value = _TIES_AT_TENTH_PLACE if name == "distributional_coverage" else EXACT
    elif subject not in _SEED_DEVIATIONS or follows_the_authors_stream:
        value = EXACT
    elif name == "average_recall":
        value = _MEANINGLESS_RECALL
    else:
        value = round(_DEVIATIONS * _SEED_DEVIATIONS[subject][name], 6)
    if dataset == "ml-100k":
        return Tolerance(value, False)
    return Tolerance(min(value, abs(printed) / 2), True)
