"""From the outcomes that a user named to the functions that estimate them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bench.metrics.registry import Metric, business_metrics
from bench.online.business import BusinessMetrics
from bench.online.estimates import GroupEstimate, ratio
from bench.online.events import EventLog
from bench.online.groups import Group
from bench.support.errors import InputError, unknown

Estimator = Callable[[Group], GroupEstimate]
_USUAL_DAYS = (1, 7)
_MAX_DAYS = 10_000


def roles_needed(outcomes: Sequence[str] | None) -> set[str]:
    """The roles of the columns that these outcomes read. None stands for every business metric."""
    metrics = business_metrics()
    if outcomes is not None:
        names = {outcome.lower().partition("@")[0] for outcome in outcomes}
        metrics = {name: metric for name, metric in metrics.items() if name in names}
    return {role for metric in metrics.values() for role in metric.needs}


def _column_mean(values: np.ndarray, one_row_each: bool, group: Group) -> GroupEstimate:
    if one_row_each:  # a row is a user, so those whom the assignments add count as 0
        return ratio(group.units, group.sums(values))
    return ratio(group.units, group.sums(values), group.sums(np.ones(len(values))))


def _business_metric(label: str, log: EventLog) -> Metric:
    """The metric of a label such as retention@7. Raises unless the label is well formed and the log allows it."""
    metrics = business_metrics()
    name, at_sign, days = label.lower().partition("@")
    if name not in metrics:
        raise unknown("outcome", label, [*log.table.header, *(metric.title for metric in metrics.values())])
    metric = metrics[name]
    has_days = days.isdecimal() and 1 <= int(days[:9]) <= _MAX_DAYS
    is_well_formed = has_days if metric.at else not at_sign
    if not is_well_formed:
        raise InputError(f"'{label}' is no metric. Write {metric.title.replace('@N', '@7')}.")
    for role in metric.needs:
        if not log.has(role):
            setting = "user" if role == "user" else f"columns.{role}"
            raise InputError(
                f"{label} needs a {role} column, which {log.table.origin} lacks. Name it with {setting}=COLUMN."
            )
    return metric


def _estimator(label: str, business: BusinessMetrics, one_row_each: bool) -> Estimator:
    if business.log.has_column(label):
        return partial(_column_mean, business.log.column(label), one_row_each)
    metric = _business_metric(label, business.log)
    method = getattr(business, metric.name)
    if metric.at:
        return partial(method, days=int(label.partition("@")[2]))
    return method


def _possible_labels(log: EventLog) -> list[str]:
    labels = []
    for metric in business_metrics().values():
        if not all(log.has(role) for role in metric.needs):
            continue
        if metric.at:
            labels += [f"{metric.name}@{days}" for days in _USUAL_DAYS]
        else:
            labels.append(metric.name)
    return labels


def plan_outcomes(labels: Sequence[str] | None, business: BusinessMetrics, one_row_each: bool) -> dict[str, Estimator]:
    """A column wins over a metric of its name. Without labels, every metric that the log allows."""
    log = business.log
    if labels is None:
        labels = _possible_labels(log)
    if not labels:
        raise InputError(
            f"No business metric follows from the columns of {log.table.origin}. Give 'outcomes=[COLUMN]'."
        )
    return {label: _estimator(label, business, one_row_each) for label in labels}
