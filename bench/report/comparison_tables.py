"""A comparison as tables: means with marks, paired tests, breakdowns and budgets."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from bench.report.grid import Entry, Grid, figure, interval, p_value

Row = dict[str, Any]
_METRICS_IN_A_TABLE = 4


def _where(rows: list[Row], **values: Any) -> list[Row]:
    return [row for row in rows if all(row[name] == value for name, value in values.items())]


def _letter(number: int) -> str:
    return ascii_lowercase[number % 26] + (str(number // 26) if number >= 26 else "")


def _means(comparison: Row, dataset: str, metrics: Sequence[str], explain: bool) -> Grid:
    entrants = _where(comparison["algorithms"], dataset=dataset)
    letters = {entrant["algorithm"]: _letter(number) for number, entrant in enumerate(entrants)}
    some_tuned = any(entrant.get("budget") for entrant in entrants)

    def entry(label: str, metric: str) -> Entry:
        results = _where(comparison["results"], dataset=dataset, metric=metric)
        if not (own := _where(results, algorithm=label)):
            return Entry("-")
        won = _where(comparison["tests"], dataset=dataset, metric=metric, better=label)
        marks = "".join(sorted(letters[test["a"] if test["b"] == label else test["b"]] for test in won))
        best = (max if comparison["higher_is_better"][metric] else min)(row["mean"] for row in results)
        text = f"{figure(own[0]['mean'])} {interval(own[0]['low'], own[0]['high'])}"
        return Entry(text, marks, strong=own[0]["mean"] == best)

    rows: list[list[str | Entry]] = [
        [
            letters[label := entrant["algorithm"]],
            label + " (untuned)" * (some_tuned and not entrant.get("budget")),
            *(entry(label, metric) for metric in metrics),
        ]
        for entrant in entrants
    ]
    alpha = comparison["alpha"]
    has_seeds = any(entrant.get("seeds", 1) > 1 for entrant in entrants)
    notes = [
        f"Means with {1 - alpha:.0%} intervals, which cover the sampling of users"
        + (" and the noise between seeds." if has_seeds else " only, as each row is a single run."),
        f"Letters after a value name the rows that it beats at p < {alpha:g}, after Holm's correction in the column."
        + (f" Only tests against {comparison['reference']} were made." if comparison["reference"] else ""),
    ]
    title = f"Means on {dataset}" + ("" if explain else ", continued")
    return Grid(title, ["", "algorithm", *metrics], rows, notes if explain else [], labels=2)


def _tests(comparison: Row, dataset: str, metric: str) -> Grid:
    header = ["first", "second", "difference", "interval", "p", "Holm's p", "effect size", "win/tie/loss"]
    rows = [
        [
            *(test["a"], test["b"], figure(test["difference"]), interval(test["low"], test["high"])),
            *(p_value(test["p"]), p_value(test["p_adjusted"]), figure(test["effect_size"], 2)),
            f"{test['wins']}/{test['ties']}/{test['losses']}",
        ]
        for test in _where(comparison["tests"], dataset=dataset, metric=metric)
    ]
    return Grid(f"Paired tests of {metric} on {dataset}", header, rows, labels=2)


def _breakdowns(comparison: Row, dataset: str) -> Grid:
    found = _where(comparison["breakdowns"], dataset=dataset)
    groups = list(dict.fromkeys((row["metric"], row["group"]) for row in found))
    means = {(row["algorithm"], row["metric"], row["group"]): row["mean"] for row in found}
    labels = dict.fromkeys(row["algorithm"] for row in found)
    rows = [[label, *(figure(means.get((label, *group))) for group in groups)] for label in labels]
    header = ["algorithm", *(f"{metric}, {group}" for metric, group in groups)]
    return Grid(f"By user activity and item popularity on {dataset}", header, rows)


def settings_text(settings: Row) -> str:
    return ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}" for name, value in settings.items()
    )


def _entrants(comparison: Row, dataset: str) -> Grid:
    entrants = _where(comparison["algorithms"], dataset=dataset)
    if "settings" not in entrants[0]:
        names = list(dict.fromkeys(name for entrant in entrants for name in entrant["counts"]))
        rows = [
            [entrant["algorithm"], *(str(entrant["counts"].get(name, "-")) for name in names)] for entrant in entrants
        ]
        return Grid("Counts", ["algorithm", *(name.replace("_", " ") for name in names)], rows)
    rows = [
        [
            *(
                entrant["algorithm"],
                settings_text(entrant["settings"]),
                str(entrant["budget"]),
                str(entrant["seeds"]),
            ),
            *(figure(entrant["costs"]["train_seconds"], 2), figure(entrant["costs"]["recommend_seconds"], 2)),
        ]
        for entrant in entrants
    ]
    counts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in entrants[0]["counts"].items() if count)
    header = ["algorithm", "settings", "tuning trials", "seeds", "train (s)", "recommend (s)"]
    return Grid(f"Settings and budgets on {dataset}", header, rows, [f"Test part: {counts}."], labels=2)


def comparison_grids(comparison: Row, whole: bool) -> list[Grid]:
    """Unless `whole`, only the first few metrics' means and the first metric's tests."""
    grids = []
    for dataset in dict.fromkeys(row["dataset"] for row in comparison["results"]):
        metrics = list(dict.fromkeys(row["metric"] for row in _where(comparison["results"], dataset=dataset)))
        for first in range(0, len(metrics) if whole else 1, _METRICS_IN_A_TABLE):
            grids.append(_means(comparison, dataset, metrics[first : first + _METRICS_IN_A_TABLE], first == 0))
        grids += [
            _tests(comparison, dataset, metrics[0]),
            _breakdowns(comparison, dataset),
            _entrants(comparison, dataset),
        ]
    return [grid for grid in grids if grid.rows]
