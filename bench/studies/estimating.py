"""Intervals and paired tests from arrays of splits x seeds x users, as the rows of a `Comparison` hold them."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from bench.metrics.registry import lookup
from bench.stats.intervals import UNBOUNDED
from bench.stats.paired import Difference, mean_interval
from bench.support.documents import as_json_value


def interval_fields(values: np.ndarray, metric_label: str, alpha: float, overlap: float) -> dict[str, Any]:
    """`mean`, `low` and `high`."""
    metric = lookup(metric_label)
    estimate = mean_interval(values, alpha, overlap, metric.bounds if metric else UNBOUNDED)
    return dict(as_json_value({"mean": estimate.value, "low": estimate.low, "high": estimate.high}))


def tested_pairs(labels: Iterable[str], reference: str | None) -> list[tuple[str, str]]:
    """All pairs, or each model with the reference."""
    labels = list(labels)
    if reference is None:
        return list(combinations(labels, 2))
    return [(label, reference) for label in labels if label != reference and reference in labels]


def paired_fields(
    pair: tuple[str, str], test: Difference, p_adjusted: float, higher_is_better: bool, alpha: float
) -> dict[str, Any]:
    """The fields of a `PairedTest`, apart from its data set and metric."""
    a, b = pair
    wins, losses = (test.higher, test.lower) if higher_is_better else (test.lower, test.higher)
    leader = a if (test.value > 0) == higher_is_better else b
    figures = {"difference": test.value, "low": test.low, "high": test.high, "effect_size": test.effect_size}
    return {
        "a": a,
        "b": b,
        "wins": wins,
        "ties": test.level,
        "losses": losses,
        "better": leader if p_adjusted < alpha else None,
        **as_json_value(figures | {"p": test.p, "p_adjusted": p_adjusted}),
    }
