"""A section for each run of `tune`. Its kind is stored as `study`, which is Optuna's word."""

from collections.abc import Iterator

from bench.metrics.registry import lookup
from bench.report.grid import figure
from bench.report.plots import tuning_plots
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import OPEN_SECTIONS, Section
from bench.report.tuning_tables import trials_grid
from bench.studies.trials import Trial, best_trial, settings_text
from bench.tracking.records import StoredRun
from bench.tracking.run_tags import PARENT


def _higher_is_better(tuning: StoredRun, objective: str) -> bool:
    if "direction" in tuning.tags:
        return tuning.tags["direction"] == "maximize"
    metric = lookup(objective)
    return metric is None or metric.better == "higher"


def _without_deleted(trials: list[Trial], tuning: StoredRun, runs: ReportedRuns) -> list[Trial]:
    """The trials whose evaluation is still there, and those that failed and so never had one."""
    stored = {run.tags.get("trial") for run in runs.by_id.values() if run.tags.get(PARENT) == tuning.run_id}
    kept = []
    for trial in trials:
        tag = f"{trial.number} (early)" if trial.is_pruned else str(trial.number)
        has_failed = trial.value is None and not trial.is_pruned
        if tag in stored or has_failed:
            kept.append(trial)
    return kept


def tuning_sections(runs: ReportedRuns) -> Iterator[Section]:
    """The best trial is chosen anew among those that were not deleted."""
    for position, document in enumerate(runs.documents("study")):
        tuning = document.run
        objective = next(iter(tuning.section("validation")))
        higher_is_better = _higher_is_better(tuning, objective)
        all_trials = [Trial(**stored) for stored in document.content["trials"]]
        trials = _without_deleted(all_trials, tuning, runs)
        notes = [f"{tuning.tags['protocol']}."] if "protocol" in tuning.tags else []
        section = Section(
            name=f"study-{tuning.run_id[:12]}",
            title=f"Tuning: {document.name}",
            grids=[trials_grid(trials, objective, notes)],
            link=runs.link(tuning),
            is_open=position < OPEN_SECTIONS,
        )
        if best := best_trial(trials, higher_is_better):
            section.lead.append(
                f"The best of {len(trials)} trials is {settings_text(best.settings)}, at {objective} "
                f"{figure(best.value)} on the validation part."
            )
        if len(trials) < len(all_trials):
            section.lead.append(f"{len(all_trials) - len(trials)} deleted trials are left out.")
        if section.is_open:
            plots = tuning_plots(trials, objective, higher_is_better)
            section.plots = [plot.on(tuning.tags["dataset"]) for plot in plots]
        yield section
