"""An A/B analysis as tables."""

from typing import Any

from bench.report.grid import Entry, Grid, p_value


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def _per_cent(value: float | None) -> str:
    return "-" if value is None else f"{value:+.1%}"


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
        low, high = outcome["intervals"][variant]
        return f"{_number(outcome['means'][variant])} [{_number(low)}, {_number(high)}]"

    rows = [[outcome["name"], *(mean(outcome, variant) for variant in variants)] for outcome in analysis["outcomes"]]
    means = Grid(
        f"{analysis['log']}: means with {1 - alpha:.0%} intervals",
        ["outcome", *variants],
        rows,
        _notes(analysis),
    )
    lifts: list[list[str | Entry]] = [
        [
            outcome["name"],
            test["variant"],
            f"{_number(test['difference'])} [{_number(test['low'])}, {_number(test['high'])}]",
            f"{_per_cent(test['relative'])} [{_per_cent(test['relative_low'])}, {_per_cent(test['relative_high'])}]",
            p_value(test["p"]),
            Entry(
                p_value(test["p_adjusted"]),
                strong=test["p_adjusted"] is not None and test["p_adjusted"] < alpha,
            ),
            _number(test["detectable"]),
        ]
        for outcome in analysis["outcomes"]
        for test in outcome["lifts"]
    ]
    header = ["outcome", "variant", "lift", "relative lift", "p", "Holm's p", "detectable"]
    notes = [f"detectable is the smallest lift that this sample would find {analysis['power']:.0%} of the time."]
    return [
        means,
        *([Grid(f"Lifts over {analysis['control']}", header, lifts, notes, labels=2)] if lifts else []),
    ]
