"""From an event log's groups to the document of an A/B analysis."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from bench.metrics.registry import ONLINE_FAMILY, Metric, all_metrics
from bench.online.business import Business
from bench.online.estimates import Sample, ratio
from bench.online.events import EventLog
from bench.online.groups import Group, Grouping
from bench.online.tests import any_difference, interval_of, lift, sample_ratio_p
from bench.stats.holm import holm
from bench.support.errors import InputError, unknown

Outcome = Callable[[Group], Sample]
MISMATCH_BELOW = 0.01
_USUAL_DAYS = (1, 7)
_MAX_DAYS = 10_000


def business_metrics() -> dict[str, Metric]:
    return {name: metric for name, metric in all_metrics().items() if metric.family == ONLINE_FAMILY}


def roles_needed(outcomes: Sequence[str] | None) -> set[str]:
    names = business_metrics() if outcomes is None else [name.lower().partition("@")[0] for name in outcomes]
    return {need for name in names if name in business_metrics() for need in business_metrics()[name].needs}


def _named_outcome(name: str, business: Business, one_row_each: bool) -> Outcome:
    log, label = business.log, name.lower()
    if log.has_column(name):
        values = log.column(name)
        # Where a row is a user, those whom the assignments add count as 0.
        return lambda group: ratio(
            group.units, group.sums(values), None if one_row_each else group.sums(values * 0 + 1)
        )
    metric, _, days = label.partition("@")
    if metric not in business_metrics():
        raise unknown("outcome", name, [*log.table.header, *(metric.title for metric in business_metrics().values())])
    has_days = days.isdecimal() and 1 <= int(days[:9]) <= _MAX_DAYS
    if not (has_days if business_metrics()[metric].at else "@" not in label):
        raise InputError(f"'{name}' is no metric. Write {business_metrics()[metric].title.replace('@N', '@7')}.")
    for role in (role for role in business_metrics()[metric].needs if not log.has(role)):
        setting = "user" if role == "user" else f"columns.{role}"
        raise InputError(
            f"{name} needs a {role} column, which {log.table.origin} lacks. Name it with {setting}=COLUMN."
        )
    return partial(business.measure, label)


def plan_outcomes(names: Sequence[str] | None, business: Business, one_row_each: bool) -> dict[str, Outcome]:
    """A column wins over a metric of its name. Without names, every metric that the log allows."""
    log: EventLog = business.log
    if names is None:
        possible = [metric for metric in business_metrics().values() if all(map(log.has, metric.needs))]
        names = [
            label
            for metric in possible
            for label in ([f"{metric.name}@{days}" for days in _USUAL_DAYS] if metric.at else [metric.name])
        ]
    if not names:
        raise InputError(
            f"No business metric follows from the columns of {log.table.origin}. Give 'outcomes=[COLUMN]'."
        )
    return {name: _named_outcome(name, business, one_row_each) for name in names}


def choose_control(names: list[str], asked: str | None) -> str:
    if asked is not None and asked not in names:
        raise unknown("control", asked, names)
    return asked or next((name for name in names if name.casefold() == "control"), names[0])


def check_sample_ratio(sizes: dict[str, int], allocation: Mapping[str, float] | None) -> dict[str, Any]:
    allocation = allocation or dict.fromkeys(sizes, 1.0)
    for name in allocation.keys() - sizes.keys():
        raise unknown("variant in allocation:", name, sizes)
    for name in sizes.keys() - allocation.keys():
        raise InputError(f"allocation has no share for the variant '{name}'.")
    p = sample_ratio_p(list(sizes.values()), [allocation[name] for name in sizes])
    planned = {name: allocation[name] / sum(allocation.values()) for name in sizes}
    return {"planned": planned, "p": p, "mismatch": p < MISMATCH_BELOW}


def analyse_outcomes(
    outcomes: Mapping[str, Outcome],
    grouping: Grouping,
    control: str,
    alpha: float,
    power: float,
    share_units: bool,
) -> list[dict[str, Any]]:
    """Holm's family is every outcome of every variant against the control."""
    analysed: list[dict[str, Any]] = []
    for name, measure in outcomes.items():
        samples = {group.name: measure(group) for group in grouping.groups}
        lifts = [
            {"variant": variant} | lift(sample, samples[control], alpha, power, share_units)
            for variant, sample in samples.items()
            if variant != control
        ]
        analysed.append(
            {
                "name": name,
                "means": {variant: sample.value for variant, sample in samples.items()},
                "intervals": {variant: interval_of(sample, alpha) for variant, sample in samples.items()},
                "left_out": {variant: sample.left_out for variant, sample in samples.items()},
                "p": any_difference(list(samples.values())) if len(lifts) > 1 else lifts[0]["p"] if lifts else None,
                "lifts": lifts,
            }
        )
    tests = [test for outcome in analysed for test in outcome["lifts"]]
    for test, adjusted in zip(tests, holm([test["p"] for test in tests]), strict=True):
        test["p_adjusted"] = adjusted
    return analysed
