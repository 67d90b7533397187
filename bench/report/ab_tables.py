"""An A/B analysis as sentences and tables."""

from collections import defaultdict
from collections.abc import Callable

from bench.metrics.registry import lookup
from bench.online.results import ABAnalysis, Lift, Outcome
from bench.report.definitions import metric_heading
from bench.report.grid import Grid, GridCell, as_markdown, p_is, p_value


def ab_text(analysis: ABAnalysis) -> str:
    """All of it, as Markdown."""
    return as_markdown(Grid(ab_title(analysis), [], [], ab_opening(analysis)), *ab_grids(analysis))


def ab_title(analysis: ABAnalysis) -> str:
    if analysis.change_date:
        return f"Before and after {analysis.change_date}: {analysis.log}"
    if list(analysis.sizes) == ["before", "after"]:  # old releases did not store the date
        return f"Before and after a change: {analysis.log}"
    kind = "A/B test" if len(analysis.sizes) > 1 else "Event log"
    return f"{kind}: {analysis.log}"


def ab_opening(analysis: ABAnalysis) -> list[str]:
    """Which variant is ahead and how surely, and what should make a reader careful."""
    sentences = []
    if analysis.sample_ratio and analysis.sample_ratio.mismatch:
        sentences.append(
            f"Do not trust this test: the variants' sizes ({_sizes(analysis)}) do not fit the planned allocation "
            f"({p_is(analysis.sample_ratio.p)}). Check how {analysis.unit}s were assigned and logged. "
            "If the shares were meant to be unequal, give them as allocation."
        )
    if analysis.lifts:
        sentences += _findings(analysis)
    if analysis.change_date:
        sentences.append("This is no experiment: whatever else changed at that time is in these lifts too.")
    for outcome, lift in analysis.lifts:
        if few := lift.made_by_few:
            units_make = f"{analysis.unit} makes" if few.units == 1 else f"{analysis.unit}s make"
            sentences.append(
                f"{few.units} {units_make} {few.share:.0%} of the lift of {lift.variant} in {outcome.name}."
            )
    return sentences


def ab_grids(analysis: ABAnalysis) -> list[Grid]:
    """The table of means and, with several variants, that of the lifts."""
    grids = [_means_grid(analysis)]
    if analysis.lifts:
        grids.append(_lifts_grid(analysis))
    return grids


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def _per_cent(value: float | None) -> str:
    return "-" if value is None else f"{value:+.1%}"


def _with_interval(
    show: Callable[[float | None], str], value: float | None, low: float | None, high: float | None
) -> str:
    if low is None or high is None:
        return show(value)
    return f"{show(value)} [{show(low)}, {show(high)}]"


def _sizes(analysis: ABAnalysis) -> str:
    return ", ".join(f"{variant} {size:,}" for variant, size in analysis.sizes.items())


def _heading(outcome: Outcome) -> GridCell:
    return metric_heading(outcome.name, "standard")


def _judgement(outcome: Outcome, difference: float) -> str:
    """Better or worse, where the outcome is a metric that has a good direction. Otherwise higher or lower."""
    metric, direction = lookup(outcome.name.lower()), "higher" if difference > 0 else "lower"
    if metric is None or metric.better == "neither":
        return direction
    return "better" if metric.better == direction else "worse"


def _findings(analysis: ABAnalysis) -> list[str]:
    """A sentence for each variant and each way in which it surely differs from the control."""
    outcomes = defaultdict(list)
    for outcome, lift in analysis.lifts:
        if analysis.is_significant(lift) and lift.difference is not None:
            size = _number(lift.difference) if lift.relative is None else _per_cent(lift.relative)
            outcomes[lift.variant, _judgement(outcome, lift.difference)].append(f"{outcome.name} ({size})")
    if not outcomes:
        return [f"Nobody is clearly ahead: no outcome differs from {analysis.control} after Holm's correction."]
    sentences = [
        f"{variant} is {judgement} than {analysis.control} on {', '.join(outcomes[variant, judgement])}."
        for variant in analysis.sizes
        for judgement in ("better", "worse", "higher", "lower")
        if (variant, judgement) in outcomes
    ]
    unclear = sum(not analysis.is_significant(lift) for _, lift in analysis.lifts)
    others = f" The other {unclear} of the {len(analysis.lifts)} lifts may be chance." if unclear else ""
    return [*sentences, f"Each has p < {analysis.alpha:g} after Holm's correction.{others}"]


def _meaning(outcome: Outcome) -> str:
    metric = lookup(outcome.name.lower())
    if metric is None:
        return f"{outcome.name}: the mean of that column. Only you know whether higher is better."
    direction = "" if metric.better == "neither" else f" {metric.better.capitalize()} is better."
    return f"{outcome.name}: {metric.formula}.{direction}"


def _notes_on_units(analysis: ABAnalysis) -> list[str]:
    sizes = _sizes(analysis)
    if analysis.unit == "user":
        notes = [f"The unit is the user: {sizes}."]
    else:
        notes = [f"There is no user column, so rows are taken as independent: {sizes}."]
    if check := analysis.sample_ratio:
        verdict = "a mismatch; check how units were assigned and logged" if check.mismatch else "no sign of a mismatch"
        notes.append(f"Sample ratio against the planned allocation: {p_is(check.p)}, {verdict}.")
    if analysis.users_in_several_variants:
        notes.append(f"Users in more than one variant, who were left out: {analysis.users_in_several_variants:,}.")
    if analysis.users_without_events:
        notes.append(f"Assigned users without events: {analysis.users_without_events:,}.")
    left_out = {outcome.name: sum(outcome.left_out.values()) for outcome in analysis.outcomes}
    if any(left_out.values()):
        counts = ", ".join(f"{name} {count:,}" for name, count in left_out.items() if count)
        notes.append(f"Units left out, as the outcome is undefined for them: {counts}.")
    return notes


def _means_grid(analysis: ABAnalysis) -> Grid:
    variants = list(analysis.sizes)
    rows: list[list[str | GridCell]] = []
    for outcome in analysis.outcomes:
        means = [_with_interval(_number, outcome.means[variant], *outcome.intervals[variant]) for variant in variants]
        rows.append([_heading(outcome), *means])
    notes = _notes_on_units(analysis) + [_meaning(outcome) for outcome in analysis.outcomes]
    return Grid(f"{analysis.log}: means with {1 - analysis.alpha:.0%} intervals", ["outcome", *variants], rows, notes)


def _lift_row(analysis: ABAnalysis, outcome: Outcome, lift: Lift) -> list[str | GridCell]:
    return [
        _heading(outcome),
        lift.variant,
        _with_interval(_number, lift.difference, lift.low, lift.high),
        _with_interval(_per_cent, lift.relative, lift.relative_low, lift.relative_high),
        p_value(lift.p),
        GridCell(p_value(lift.p_adjusted), strong=analysis.is_significant(lift)),
        _number(lift.detectable),
    ]


def _lifts_grid(analysis: ABAnalysis) -> Grid:
    header = ["outcome", "variant", "lift", "relative lift", "p", "Holm's p", "detectable"]
    rows = [_lift_row(analysis, outcome, lift) for outcome, lift in analysis.lifts]
    notes = [
        "Intervals and p take each outcome alone. Holm's p allows for testing them all, so an interval can exclude 0 "
        f"beside a Holm's p that is not significant. Bold is a Holm's p below {analysis.alpha:g}.",
        f"detectable is the smallest lift that this sample would find {analysis.power:.0%} of the time.",
    ]
    return Grid(f"Lifts over {analysis.control}", header, rows, notes, labels=2)
