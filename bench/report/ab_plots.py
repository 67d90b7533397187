"""An A/B analysis as a plot."""

from bench.online.results import ABAnalysis
from bench.report.drawing import Plot, interval_plot
from bench.report.grid import p_is

_MAX_LIFTS = 100


def _in_per_cent(fraction: float | None) -> float | None:
    return None if fraction is None else 100 * fraction


def lift_plots(analysis: ABAnalysis) -> list[Plot]:
    """One plot of the relative lifts with their intervals, or none if no lift has a relative size."""
    rows = []
    for outcome, lift in analysis.lifts:
        if lift.relative is None:
            continue
        name = f"{outcome.name}, {lift.variant}" if len(outcome.lifts) > 1 else outcome.name
        label = f"{name} ({p_is(lift.p_adjusted)})"
        rows.append((label, 100 * lift.relative, _in_per_cent(lift.relative_low), _in_per_cent(lift.relative_high)))
    title = (
        f"Relative lift over {analysis.control} in {analysis.log}. The {1 - analysis.alpha:.0%} intervals take "
        "each outcome alone, and p is corrected for testing them all"
    )
    return interval_plot("lifts", title, rows[:_MAX_LIFTS], "per cent", at_zero=True)
