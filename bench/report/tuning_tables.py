"""A tuning's trials as a table."""

from collections.abc import Sequence

from bench.report.grid import Grid, figure
from bench.studies.trials import Trial, settings_text


def _outcome(trial: Trial) -> str:
    if trial.is_pruned:
        return f"pruned at {figure(trial.pruned_at)}"
    return "failed" if trial.value is None else figure(trial.value)


def trials_grid(trials: Sequence[Trial], objective: str, notes: list[str]) -> Grid:
    """A row for each trial, with its value of the metric `objective`."""
    rows = [[str(trial.number), settings_text(trial.settings), _outcome(trial)] for trial in trials]
    return Grid("Trials, on the validation part", ["trial", "settings", objective], rows, notes, labels=2)
