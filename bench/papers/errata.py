"""Where the paper's tables are not what its text says, and what makes a cell incomparable."""

from bench.data.provenance import Provenance

_OF_SIMILARITY = (
    "Distances are not negated, so an AUC of 0.19 means 0.81 the right way round.",
    "pearson takes one mean off all left vectors and one off all right vectors, not each vector's own.",
    "hamming compares the positions above 0.5, and jaccard those above 0.",
    "spearman is no AUC: it is the rank correlation of the Euclidean distance with the label.",
    "The loss does not depend on the measure. The authors trained one model nine times; one fit serves here.",
    "EPOC is printed as 4, but the step size is 0 after the first epoch, so one epoch gives the same model.",
)
_OF_RANKING = (
    "mrr leaves out the users without a hit.",
    "arhr is divided by the number of hits, not of users.",
    "average_precision is the precision above each hit, not the printed formula, which is precision.",
    "average_recall comes from an indexing mistake that matches user ids with row numbers. It measures nothing.",
    "ALS's dashes are metrics that the authors' Spark evaluator lacked. Ours are shown without a verdict.",
    "The printed recommending times cover different work, and Spark's only the building of a query plan.",
)
ERRATA = {
    5: _OF_SIMILARITY,
    6: _OF_SIMILARITY,
    7: (
        "The paper names no model. It is ALS with 15 sweeps, on a split of its own whose test part is not used.",
        "catalog_coverage is a fraction of the training items, not a percentage of the catalogue.",
        "novelty is the mean self-information in bits, not the printed formula. Its ceiling rises with the data.",
        "serendipity takes every item as relevant, so it is unexpectedness alone.",
    ),
    8: (
        "In the ALS columns, r2 and explained_variance are swapped. Ours are swapped to match; standard is not.",
        "SVD's r2 and explained_variance on ml-100k are printed as 0.2999, and round to 0.3000.",
        "Spark's printed predicting times cover only the building of a query plan.",
    ),
    9: _OF_RANKING,
    10: _OF_RANKING,
}
_SWAPPED = {"r2": "explained_variance", "explained_variance": "r2"}


def computed_as(subject: str, metric: str) -> str:
    """The metric whose value the paper printed under this label."""
    return _SWAPPED.get(metric, metric) if subject == "als" else metric


def why_not_comparable(table: int, dataset: str, subject: str, provenance: Provenance) -> str | None:
    reasons = []
    if provenance.difference and (subject == "sar" or not provenance.only_timestamps_differ):
        reasons.append(provenance.difference)
    if table == 7 and dataset != "ml-100k":
        reasons.append("the authors' split depended on how Spark partitioned the file, which is unknown")
    return "; ".join(reasons) or None
