"""A tuning's trials as a table."""

from collections.abc import Mapping, Sequence

from bench.report.grid import Grid, GridCell, figure
from bench.studies.trials import Trial, settings_text


def _outcome(trial: Trial) -> str:
    if trial.is_pruned:
        return f"pruned at {figure(trial.pruned_at)}"
    return "failed" if trial.value is None else figure(trial.value)


def trials_grid(
    trials: Sequence[Trial], objective: GridCell, best: Trial | None, notes: list[str], links: Mapping[int, str]
) -> Grid:
    """A row for each trial, with its value of the metric `objective`. `links` lead to the trials' runs, by number."""
    rows: list[list[str | GridCell]] = []
    for trial in trials:
        number = f"{trial.number} (best)" if trial is best else str(trial.number)
        outcome = GridCell(_outcome(trial), strong=trial is best, link=links.get(trial.number))
        rows.append([number, settings_text(trial.settings), outcome])
    return Grid("Trials, on the validation part", ["trial", "settings", objective], rows, notes, labels=2, names=1)
