"""Views that go with an evaluation's numbers: metrics against k, ROC curves, and recall by groups of items."""

from dataclasses import replace

import numpy as np

from bench.metrics.beyond_accuracy import head_items
from bench.metrics.classification import candidate_roc, rating_roc
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured
from bench.metrics.ranking import recall_among

Curve = list[tuple[float, float]]
_CUTOFFS = (1, 2, 5, 10, 20, 50, 100)
_MAX_USERS = 20_000  # beyond this, measuring at every cut-off takes too long


def roc_curves(evidence: Evidence, names: set[str]) -> dict[str, Curve]:
    """(false positive rate, true positive rate) for the AUC metrics among `names`."""
    grid = np.linspace(0, 1, 101)
    curves = {}
    for name, compute_roc in (("auc", candidate_roc), ("rating_auc", rating_roc)):
        if name not in names:
            continue
        roc = compute_roc(evidence)
        if len(roc.users):
            curves[f"roc_of_{name}"] = list(zip(grid.tolist(), roc.curve(grid).tolist(), strict=True))
    return curves


def curves_by_k(evidence: Evidence, names: set[str], convention: str) -> dict[str, Curve]:
    """(k, value) for nDCG, recall and precision, where they are among `names`."""
    plotted = [name for name in ("ndcg", "recall", "precision") if name in names]
    if not plotted or evidence.judged.sum() > _MAX_USERS:
        return {}
    functions = BY_NAME[convention].functions
    depth = present(evidence.outputs.lists).shape[1]
    curves: dict[str, Curve] = {}
    for k in _CUTOFFS:
        if k > depth:
            break
        at_k = replace(evidence, k=k)
        for name in plotted:
            curves.setdefault(f"{name}_by_k", []).append((k, functions[name](at_k).value))
    return curves


def recall_by_group(evidence: Evidence) -> dict[str, Measured]:
    """Recall among the relevant items of the head and of the tail.

    Where there are both, also among known and new items, and among those that the user has had and the others.
    """
    in_head = head_items(evidence)[evidence.test.items]
    groups = {"head": in_head, "tail": ~in_head}
    is_new = evidence.train.item_counts[evidence.test.items] == 0
    is_repeat = present(evidence.split).is_repeat
    for divided in ({"known": ~is_new, "new": is_new}, {"repeat": is_repeat, "explore": ~is_repeat}):
        if all((rows & evidence.relevant).any() for rows in divided.values()):
            groups |= divided
    return {group: recall_among(evidence, rows) for group, rows in groups.items()}
