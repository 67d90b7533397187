"""`require=better` and `require=not_worse`: a one-sided test of every other model against the reference.

Every model must pass, so passing by luck is no likelier than for one of them, and no correction is needed.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bench.evaluation.planned_metrics import PlannedMetric
from bench.metrics.registry import lookup
from bench.stats.paired import paired_test
from bench.studies.comparison import GateCheck
from bench.studies.samples import DatasetSamples
from bench.studies.settings import SignificanceSettings
from bench.support.documents import as_json_value
from bench.support.errors import InputError


def check_gate(settings: SignificanceSettings, labels: Sequence[str], metric: PlannedMetric) -> None:
    """Refuse a gate that could not be decided. `metric` is the first, by which it goes."""
    if settings.require is None:
        if settings.margin:
            raise InputError("margin needs require=not_worse or require=better.")
        return
    if settings.reference is None or len(labels) < 2:
        raise InputError(f"require={settings.require} needs two models or more, and one of them as reference=LABEL.")
    if settings.alpha >= 0.5:
        raise InputError(f"require needs an alpha below 0.5, and not {settings.alpha:g}.")
    entry = lookup(metric.label)
    if entry and (entry.better == "neither" or entry.of_all_lists):
        lack = "a value for each user" if entry.of_all_lists else "a better and a worse direction"
        raise InputError(f"require goes by the first metric, and {metric.label} lacks {lack}. Put another first.")


def _tested(ours: np.ndarray, theirs: np.ndarray, limit: float, data: DatasetSamples, alpha: float) -> dict[str, Any]:
    """Whether our values, of which higher ones are better, exceed theirs by more than `limit`."""
    gain = paired_test(ours, theirs, 2 * alpha, data.overlap)
    beyond = paired_test(ours - limit, theirs, 2 * alpha, data.overlap)
    p = beyond.p / 2 if beyond.value > 0 else 1 - beyond.p / 2
    outcome = "shown" if p < alpha else "refuted" if 1 - p < alpha else "undecided"
    if np.nanmin(ours) == np.nanmax(ours) == np.nanmin(theirs) == np.nanmax(theirs):
        outcome = "undecided"  # as when neither has a hit, which says nothing of the next user
    figures = {"gain": gain.value, "low": gain.low, "high": gain.high, "p": p}
    return {"outcome": outcome, "users": ours.shape[2], **as_json_value(figures)}


def _is_the_same_model(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether all users get the same values from both, though those differ from user to user."""
    return np.array_equal(ours, theirs, equal_nan=True) and bool(np.nanmin(ours) < np.nanmax(ours))


def gate_checks(data: DatasetSamples, metric: PlannedMetric, settings: SignificanceSettings) -> Iterator[GateCheck]:
    """One for each model but the reference, if `require` is given."""
    if settings.require is None:
        return
    sign = 1 if metric.higher_is_better else -1
    values = {label: sign * array for label, array in data.per_user(metric.label).items()}
    limit = settings.margin if settings.require == "better" else -settings.margin
    for sample in data.samples:
        if sample.label == settings.reference:
            continue
        fields: dict[str, Any] = {"outcome": "untested"}
        if sample.label in values and settings.reference in values:
            ours, theirs = values[sample.label], values[settings.reference]
            fields = _tested(ours, theirs, limit, data, settings.alpha)
            if _is_the_same_model(ours, theirs):  # there is no difference to estimate
                fields["outcome"] = "shown" if settings.require == "not_worse" else "refuted"
        yield GateCheck(
            algorithm=sample.label,
            dataset=data.dataset,
            metric=metric.label,
            require=settings.require,
            margin=settings.margin,
            **fields,
        )
