"""Views that go with an evaluation's numbers: metrics against k, ROC curves, and recall by popularity."""

from dataclasses import replace

import numpy as np

from bench.metrics.beyond_accuracy import head_items
from bench.metrics.classification import candidate_roc, rating_roc
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured, divide, mean_over

Curve = list[tuple[float, float]]
_CUTOFFS = (1, 2, 5, 10, 20, 50, 100)
_MAX_USERS = 20_000


def curves(evidence: Evidence, names: set[str], convention: str) -> dict[str, Curve]:
    """The curves that belong to the metrics in `names`."""
    found: dict[str, Curve] = {}
    for name, compute in (("auc", candidate_roc), ("rating_auc", rating_roc)):
        if name in names and len((roc := compute(evidence)).users):
            grid = np.linspace(0, 1, 101)
            found[f"roc_of_{name}"] = list(zip(grid.tolist(), roc.curve(grid).tolist(), strict=True))
    against_k = [name for name in ("ndcg", "recall", "precision") if name in names]
    if against_k and evidence.judged.sum() <= _MAX_USERS:
        for k in (k for k in _CUTOFFS if k <= present(evidence.outputs.lists).shape[1]):
            at_k = replace(evidence, k=k)
            for name in against_k:
                found.setdefault(f"{name}_by_k", []).append((k, BY_NAME[convention].functions[name](at_k).value))
    return found


def recall_by_popularity(evidence: Evidence) -> dict[str, Measured]:
    """Recall among the relevant items of the head, and among those of the tail."""
    in_head = head_items(evidence)[evidence.test.items]
    found = {}
    for group, rows in (("head", evidence.relevant & in_head), ("tail", evidence.relevant & ~in_head)):
        counts = evidence.per_user(rows)
        found[group] = mean_over(counts > 0, divide(evidence.at_slots(rows).sum(axis=1), counts))
    return found
