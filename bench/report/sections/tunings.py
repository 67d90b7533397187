"""A section for each run of `tune`. Its kind is stored as `study`, which is Optuna's word."""

from collections.abc import Iterator

from bench.metrics.registry import lookup
from bench.report.definitions import metric_heading
from bench.report.grid import GridCell, figure
from bench.report.plots import tuning_plots
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.run_tables import RunLinks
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


def _evaluations(trials: list[Trial], tuning: StoredRun, runs: ReportedRuns) -> dict[int, list[StoredRun]]:
    """By number, those of each trial that has any left. With `validation_folds`, a trial has one for each fold."""
    children = [run for run in runs.by_id.values() if run.tags.get(PARENT) == tuning.run_id]
    by_number = {}
    for trial in trials:
        tag = f"{trial.number} (early)" if trial.is_pruned else str(trial.number)
        if evaluations := {run.name: run for run in reversed(children) if run.tags.get("trial") == tag}:
            by_number[trial.number] = list(evaluations.values())
    return by_number


def _has_failed(trial: Trial) -> bool:
    return trial.value is None and not trial.is_pruned


def _tested_run(tuning: StoredRun, runs: ReportedRuns) -> dict[str, str]:
    """A link to the latest test of its best settings, if there is one."""
    tested = next((run for run in runs.finished if run.tags.get("study_run_id") == tuning.run_id), None)
    return {"The test of its best settings": runs.link(tested)} if tested else {}


def tuning_sections(runs: ReportedRuns) -> Iterator[Section]:
    """The best trial is chosen anew among those that were not deleted."""
    for position, document in enumerate(runs.documents("study")):
        tuning = document.run
        objective = next(iter(tuning.section("validation")))
        higher_is_better = _higher_is_better(tuning, objective)
        all_trials = [Trial(**stored) for stored in document.content["trials"]]
        evaluations = _evaluations(all_trials, tuning, runs)
        trials = [trial for trial in all_trials if trial.number in evaluations or _has_failed(trial)]
        best, name = best_trial(trials, higher_is_better), f"study-{tuning.run_id[:12]}"
        run_links = RunLinks(runs, name)
        links = {number: run_links.link(of_the_trial) for number, of_the_trial in evaluations.items()}
        heading = metric_heading(objective, tuning.params.get("convention", "standard"))
        notes = [f"{tuning.tags['protocol']}."] if "protocol" in tuning.tags else []
        section = Section(
            name=name,
            title=f"Tuning: {document.name}",
            grids=[trials_grid(trials, heading, best, notes, links)],
            details=run_links.grids([objective], GridCell),
            links=runs.links_of(tuning) | _tested_run(tuning, runs),
            is_open=position < OPEN_SECTIONS,
        )
        if best:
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
