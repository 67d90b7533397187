"""A tuning study's trials as a table."""

from bench.report.grid import Grid, figure
from bench.running.tuning import Trial, settings_text


def _value(trial: Trial) -> str:
    if "pruned_at" in trial:
        return f"pruned at {figure(trial['pruned_at'])}"
    return "failed" if trial["value"] is None else figure(trial["value"])


def trials_grid(trials: list[Trial], objective: str, notes: list[str]) -> Grid:
    rows = [[str(own["number"]), settings_text(own["settings"]), _value(own)] for own in trials]
    return Grid("Trials, on the validation part", ["trial", "settings", objective], rows, notes, labels=2)
