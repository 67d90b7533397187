"""From an event log to its A/B analysis."""

from collections.abc import Mapping
from pathlib import PurePath

from bench.data.specs import source_name
from bench.data.tabular.times import parse_date
from bench.online.business import BusinessMetrics
from bench.online.estimates import GroupEstimate
from bench.online.events import EventLog
from bench.online.groups import Grouping, as_one_group, before_and_after, by_variant
from bench.online.outcomes import plan_outcomes, roles_needed
from bench.online.results import ABAnalysis, Outcome, SampleRatio
from bench.online.settings import AnalysisSettings
from bench.online.significance import any_difference_p, interval_of, lift_over, sample_ratio_p
from bench.stats.holm import holm
from bench.support.documents import as_json_value
from bench.support.errors import InputError, unknown
from bench.support.messages import warn

_MISMATCH_BELOW = 0.01


def analyse(settings: AnalysisSettings) -> ABAnalysis:
    """Read the log, estimate each outcome in each variant, and test the variants against the control."""
    log = _read_log(settings)
    grouping = _grouping(log, settings)
    end = None if settings.end is None else parse_date(settings.end, "end")
    business = BusinessMetrics(log, settings.long_click, settings.head_share, end)
    estimators = plan_outcomes(settings.outcomes, business, grouping.one_row_each)
    sizes = {group.name: len(group.units) for group in grouping.groups}
    control = _choose_control(list(sizes), settings.control)
    if not log.has("user"):
        warn("There is no user column, so rows are taken as independent.")
    is_experiment = len(sizes) > 1 and settings.change_date is None
    sample_ratio = _check_sample_ratio(sizes, settings.allocation) if is_experiment else None

    outcomes = []
    for name, estimator in estimators.items():
        estimates = {group.name: estimator(group) for group in grouping.groups}
        outcomes.append(_test_outcome(name, estimates, control, settings))
    return ABAnalysis(
        log=PurePath(source_name(settings.path)).name,
        unit="user" if log.has("user") else "row",
        control=control,
        change_date=settings.change_date,
        sizes=sizes,
        sample_ratio=sample_ratio,
        users_in_several_variants=len(grouping.mixed_users),
        users_without_events=grouping.users_without_events,
        alpha=settings.alpha,
        power=settings.power,
        outcomes=_with_adjusted_p(outcomes),
    )


def _read_log(settings: AnalysisSettings) -> EventLog:
    roles = roles_needed(settings.outcomes)
    if settings.change_date:
        roles.add("timestamp")
    column_names = {"user": settings.user, "variant": settings.variant} | settings.columns
    return EventLog.read(settings.path, settings, column_names, roles, settings.outcomes or ())


def _grouping(log: EventLog, settings: AnalysisSettings) -> Grouping:
    if settings.change_date is not None:
        if settings.variant or settings.assignments is not None or settings.allocation:
            raise InputError("change_date compares two periods, so it goes with no variant, assignments or allocation.")
        if not log.has("timestamp"):
            raise InputError("change_date needs a timestamp column. Name it with columns.timestamp=COLUMN.")
        return before_and_after(log, parse_date(settings.change_date, "change_date"))
    if not log.has("variant") and settings.assignments is None:
        return as_one_group(log)
    grouping = by_variant(log, settings.assignments, settings)
    if mixed := grouping.mixed_users:
        warn(f"{len(mixed):,} users are in more than one variant, and are left out: {', '.join(mixed[:5])}")
    return grouping


def _choose_control(variants: list[str], asked: str | None) -> str:
    """The one asked for, else the one called control, else the first."""
    if asked is None:
        return next((variant for variant in variants if variant.casefold() == "control"), variants[0])
    if asked not in variants:
        raise unknown("control", asked, variants)
    return asked


def _check_sample_ratio(sizes: dict[str, int], allocation: Mapping[str, float] | None) -> SampleRatio:
    allocation = allocation or dict.fromkeys(sizes, 1.0)
    if strangers := allocation.keys() - sizes.keys():
        raise unknown("variant in allocation:", min(strangers), sizes)
    if unplanned := sizes.keys() - allocation.keys():
        raise InputError(f"allocation has no share for the variant '{min(unplanned)}'.")
    p = sample_ratio_p(list(sizes.values()), [allocation[variant] for variant in sizes])
    planned = {variant: allocation[variant] / sum(allocation.values()) for variant in sizes}
    return SampleRatio(planned=planned, p=p, mismatch=p < _MISMATCH_BELOW)


def _test_outcome(name: str, estimates: dict[str, GroupEstimate], control: str, settings: AnalysisSettings) -> Outcome:
    share_units = settings.change_date is not None
    lifts = [
        lift_over(estimates[control], estimate, variant, settings.alpha, settings.power, share_units)
        for variant, estimate in estimates.items()
        if variant != control
    ]
    if not lifts:
        p = None
    elif len(lifts) == 1:
        p = lifts[0].p
    else:
        p = any_difference_p(list(estimates.values()))
    return Outcome(
        name=name,
        means={variant: estimate.value for variant, estimate in estimates.items()},
        intervals={variant: interval_of(estimate, settings.alpha) for variant, estimate in estimates.items()},
        left_out={variant: estimate.left_out for variant, estimate in estimates.items()},
        p=p,
        lifts=lifts,
    )


def _with_adjusted_p(outcomes: list[Outcome]) -> list[Outcome]:
    """Holm's family is every outcome of every variant against the control."""
    adjusted_p = iter(holm([lift.p for outcome in outcomes for lift in outcome.lifts]))
    adjusted_outcomes = []
    for outcome in outcomes:
        lifts = [lift.model_copy(update={"p_adjusted": as_json_value(next(adjusted_p))}) for lift in outcome.lifts]
        adjusted_outcomes.append(outcome.model_copy(update={"lifts": lifts}))
    return adjusted_outcomes
