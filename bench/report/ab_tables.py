"""An A/B analysis as tables."""

from collections.abc import Callable
from typing import Any

from bench.metrics.registry import lookup
from bench.report.grid import Grid, GridCell, as_markdown, p_value


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def _per_cent(value: float | None) -> str:
    return "-" if value is None else f"{value:+.1%}"


def _with_interval(
    show: Callable[[float | None], str], value: float | None, low: float | None, high: float | None
) -> str:
    return show(value) + ("" if low is None or high is None else f" [{show(low)}, {show(high)}]")


def ab_title(analysis: dict[str, Any]) -> str:
    if analysis.get("change_date") or list(analysis["sizes"]) == ["before", "after"]:
        return f"Before and after {analysis.get('change_date') or 'a change'}: {analysis['log']}"
    return f"{'A/B test' if len(analysis['sizes']) > 1 else 'Event log'}: {analysis['log']}"


def ab_opening(analysis: dict[str, Any]) -> list[str]:
    """Which variant is ahead and how surely, and what should make a reader careful."""
    lifts = [(outcome["name"], lift) for outcome in analysis["outcomes"] for lift in outcome["lifts"]]
    clear = [
        f"{lift['variant']} is {'higher' if lift['difference'] > 0 else 'lower'} than {analysis['control']} on {name} "
        f"({_per_cent(lift['relative'])}, corrected p {p_value(lift['p_adjusted'])})"
        for name, lift in lifts
        if lift["p_adjusted"] is not None and lift["p_adjusted"] < analysis["alpha"]
    ]
    none = f"Nobody is clearly ahead: no outcome differs from {analysis['control']} after Holm's correction."
    sentences = [f"{'; '.join(clear)}." if clear else none] if lifts else []
    if analysis.get("change_date"):
        sentences.append("This is no experiment: whatever else changed at that time is in these lifts too.")
    return sentences + [
        f"{few['units']} {analysis['unit']}{' makes' if few['units'] == 1 else 's make'} {few['share']:.0%} "
        f"of the lift "
        f"of {lift['variant']} in {name}."
        for name, lift in lifts
        if (few := lift.get("made_by_few"))
    ]


def _meaning(name: str) -> str:
    if (metric := lookup(name.lower())) is None:
        return f"{name}: the mean of that column. Only you know whether higher is better."
    direction = "" if metric.better == "neither" else f" {metric.better.capitalize()} is better."
    return f"{name}: {metric.formula}.{direction}"


def ab_text(analysis: dict[str, Any]) -> str:
    return as_markdown(Grid(ab_title(analysis), [], [], ab_opening(analysis)), *ab_grids(analysis))


def _notes(analysis: dict[str, Any]) -> list[str]:
    sizes = ", ".join(f"{name} {size:,}" for name, size in analysis["sizes"].items())
    notes = [
        f"The unit is the user: {sizes}."
        if analysis["unit"] == "user"
        else f"There is no user column, so rows are taken as independent: {sizes}."
    ]
    if check := analysis["sample_ratio"]:
        verdict = (
            "a mismatch; check how units were assigned and logged" if check["mismatch"] else "no sign of a mismatch"
        )
        notes.append(f"Sample ratio against the planned allocation: p = {p_value(check['p'])}, {verdict}.")
    if count := analysis["users_in_several_variants"]:
        notes.append(f"Users in more than one variant, who were left out: {count:,}.")
    if count := analysis["users_without_events"]:
        notes.append(f"Assigned users without events: {count:,}.")
    if left_out := [
        f"{outcome['name']} {count:,}"
        for outcome in analysis["outcomes"]
        if (count := sum(outcome["left_out"].values()))
    ]:
        notes.append(f"Units left out, as the outcome is undefined for them: {', '.join(left_out)}.")
    return notes


def ab_grids(analysis: dict[str, Any]) -> list[Grid]:
    variants, alpha = list(analysis["sizes"]), analysis["alpha"]

    def mean(outcome: dict[str, Any], variant: str) -> str:
        return _with_interval(_number, outcome["means"][variant], *outcome["intervals"][variant])

    rows = [[outcome["name"], *(mean(outcome, variant) for variant in variants)] for outcome in analysis["outcomes"]]
    means = Grid(
        f"{analysis['log']}: means with {1 - alpha:.0%} intervals",
        ["outcome", *variants],
        rows,
        [*_notes(analysis), *(_meaning(outcome["name"]) for outcome in analysis["outcomes"])],
    )
    lifts: list[list[str | GridCell]] = [
        [
            outcome["name"],
            test["variant"],
            _with_interval(_number, test["difference"], test["low"], test["high"]),
            _with_interval(_per_cent, test["relative"], test["relative_low"], test["relative_high"]),
            p_value(test["p"]),
            GridCell(
                p_value(test["p_adjusted"]),
                strong=test["p_adjusted"] is not None and test["p_adjusted"] < alpha,
            ),
            _number(test["detectable"]),
        ]
        for outcome in analysis["outcomes"]
        for test in outcome["lifts"]
    ]
    header = ["outcome", "variant", "lift", "relative lift", "p", "Holm's p", "detectable"]
    notes = [
        "Intervals and p take each outcome alone. Holm's p allows for testing them all, so an interval can exclude 0 "
        f"beside a Holm's p that is not significant. Bold is a Holm's p below {alpha:g}.",
        f"detectable is the smallest lift that this sample would find {analysis['power']:.0%} of the time.",
    ]
    return [
        means,
        *([Grid(f"Lifts over {analysis['control']}", header, lifts, notes, labels=2)] if lifts else []),
    ]
