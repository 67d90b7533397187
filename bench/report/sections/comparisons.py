"""A section for each comparison."""

from collections.abc import Iterator
from functools import partial

from bench.report.comparison_tables import comparison_grids, verdicts
from bench.report.comparison_view import Links, dataset_views
from bench.report.definitions import metric_heading
from bench.report.plots import interval_plots, model_plots
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.run_tables import RunLinks, sample_grids
from bench.report.sections.section import OPEN_SECTIONS, SECTIONS_WITH_ALL_PLOTS, Section
from bench.studies.comparison import ComparedModel, Comparison
from bench.studies.stored_comparisons import comparison_folder
from bench.support.labels import short_label
from bench.tracking.records import StoredRun

_MAX_UNFOLDED_ROWS = 28


def _without_deleted(comparison: Comparison, runs: ReportedRuns) -> tuple[Comparison, list[str]]:
    """A model that lost a run goes whole, since its mean and its tests hold that run's numbers. A note says so."""
    gone = {
        (model.dataset, model.algorithm)
        for model in comparison.algorithms
        if not all(run_id in runs.by_id for run_id in model.run_ids)
    }
    notes = [
        f"{short_label(label)} on {dataset} is left out, as a run of it was deleted." for dataset, label in sorted(gone)
    ]
    return comparison.without(gone), notes


def _file_links(runs: ReportedRuns, run: StoredRun) -> dict[str, str]:
    """To the tables in its folder, counted from the page, which lies in the workspace too."""
    files = sorted(comparison_folder(runs.store, run.run_id).glob("*"))
    tables = [file for file in files if file.suffix in (".csv", ".tex") and file.name in run.checksums]
    return {file.name: file.relative_to(runs.store.workspace.folder).as_posix() for file in tables}


def _evaluations(runs: ReportedRuns, model: ComparedModel) -> list[StoredRun]:
    return [runs.by_id[run_id] for run_id in model.run_ids]


def _section(runs: ReportedRuns, run: StoredRun, title: str, comparison: Comparison) -> Section:
    """The tables that the command prints are shown, and the others folded."""
    name = f"comparison-{run.run_id[:12]}"
    run_links = RunLinks(runs, name)
    evaluations = [evaluation for model in comparison.algorithms for evaluation in _evaluations(runs, model)]
    convention = evaluations[0].tags["convention"] if evaluations else "standard"
    heading = partial(metric_heading, convention=convention)
    links = Links(lambda model: run_links.link(_evaluations(runs, model)), heading)
    grids = [grid for grid in comparison_grids(comparison, False, links) if len(grid.rows) <= _MAX_UNFOLDED_ROWS]
    shown_titles = {grid.title for grid in grids}
    return Section(
        name=name,
        title=title,
        grids=grids,
        folded=[grid for grid in comparison_grids(comparison, True, links) if grid.title not in shown_titles],
        details=run_links.grids(comparison.metrics, heading),
        links=runs.links_of(run) | _file_links(runs, run),
        lead=verdicts(comparison),
        comparison=comparison,
    )


def comparison_sections(runs: ReportedRuns) -> Iterator[Section]:
    for position, document in enumerate(runs.documents("comparison")):
        comparison, deletion_notes = _without_deleted(Comparison.model_validate(document.content), runs)
        section = _section(runs, document.run, f"Comparison: {document.name}", comparison)
        section.lead += deletion_notes
        section.is_open = position < OPEN_SECTIONS
        if section.is_open:
            section.plots += interval_plots(comparison)
        for view in dataset_views(comparison):
            by_model = {view.names[model.algorithm]: _evaluations(runs, model) for model in view.rows.algorithms}
            firsts = {name: evaluations[0] for name, evaluations in by_model.items()}
            section.evaluations += firsts.values()
            if position < SECTIONS_WITH_ALL_PLOTS:
                section.plot_sets.append(model_plots(runs.store, by_model, view.where))
                section.details += sample_grids(runs, firsts, view.where)
        yield section
