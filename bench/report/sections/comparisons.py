"""A section for each comparison."""

from collections.abc import Iterator

from bench.plugins.model import short_label
from bench.report.comparison_tables import comparison_grids, verdicts
from bench.report.comparison_view import dataset_views
from bench.report.plots import interval_plots, model_plots
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import OPEN_SECTIONS, SECTIONS_WITH_ALL_PLOTS, Section
from bench.studies.comparison import Comparison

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


def comparison_sections(runs: ReportedRuns) -> Iterator[Section]:
    """The tables that the command prints are shown, and the others folded."""
    for position, document in enumerate(runs.documents("comparison")):
        comparison, deletion_notes = _without_deleted(Comparison.model_validate(document.content), runs)
        grids = [grid for grid in comparison_grids(comparison, whole=False) if len(grid.rows) <= _MAX_UNFOLDED_ROWS]
        shown_titles = {grid.title for grid in grids}
        section = Section(
            name=f"comparison-{document.run.run_id[:12]}",
            title=f"Comparison: {document.name}",
            grids=grids,
            folded=[grid for grid in comparison_grids(comparison, whole=True) if grid.title not in shown_titles],
            link=runs.link(document.run),
            lead=verdicts(comparison) + deletion_notes,
            is_open=position < OPEN_SECTIONS,
            comparison=comparison,
        )
        if section.is_open:
            section.plots += interval_plots(comparison)
        for view in dataset_views(comparison):
            by_model = {
                view.names[model.algorithm]: [runs.by_id[run_id] for run_id in model.run_ids]
                for model in view.rows.algorithms
            }
            section.evaluations += [evaluations[0] for evaluations in by_model.values()]
            if position < SECTIONS_WITH_ALL_PLOTS:
                section.plot_sets.append(model_plots(runs.store, by_model, view.where))
        yield section
