"""A section for each table of each paper that was run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from bench.papers.cells import JudgedTable
from bench.papers.stored import JudgedPaper
from bench.report.drawing import PlotSet
from bench.report.grid import Grid, GridCell
from bench.report.paper_tables import paper_grid
from bench.report.plots import model_plots
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.run_tables import RunLinks, sample_grids
from bench.report.sections.section import Section
from bench.report.sections.titles import evaluated_on
from bench.tracking.records import StoredRun
from bench.tracking.store import Store


def table_anchor(judged: JudgedPaper, table: JudgedTable) -> str:
    """The name of the table's section."""
    return table.printed.stem if judged.is_default else f"{judged.paper.name}-{table.printed.stem}"


def _plots(store: Store, table: JudgedTable) -> list[PlotSet]:
    """For each data set on which lists were ranked, in the standard convention."""
    plots = []
    for dataset in dict.fromkeys(dataset for dataset, _ in table.standard):
        by_subject = {
            subject: runs for (run_dataset, subject), runs in table.standard.items() if run_dataset == dataset
        }
        firsts = [runs[0] for runs in by_subject.values()]
        if any(label.startswith("ndcg@") for run in firsts for label in run.metrics):
            plots.append(model_plots(store, by_subject, evaluated_on(firsts[0])))
    return plots


def _samples(runs: ReportedRuns, table: JudgedTable) -> list[Grid]:
    by_dataset: dict[str, dict[str, StoredRun]] = defaultdict(dict)
    for (dataset, subject), evaluations in table.evaluations.items():
        by_dataset[dataset][subject] = evaluations[0]
    return [grid for dataset, by_subject in by_dataset.items() for grid in sample_grids(runs, by_subject, dataset)]


def paper_sections(runs: ReportedRuns) -> Iterator[Section]:
    """A table without any run is folded, and shows the printed values."""
    for judged in runs.papers:
        for table in judged.tables:
            name = table_anchor(judged, table)
            links = RunLinks(runs, name)
            grid = paper_grid(table, links.link)
            metrics = list(
                dict.fromkeys(table.printed.computed(cell) for cell in table.printed.cells if not cell.is_time)
            )
            title = grid.title if judged.is_default else f"{judged.paper.name}, {grid.title}"
            yield Section(
                name=name,
                stem=name,
                keywords=[word for run in table.runs for word in run],
                details=[*links.grids(metrics, GridCell), *_samples(runs, table)],
                title=title,
                grids=[replace(grid, title=title)] if table.evaluations else [],
                folded=[] if table.evaluations else [grid],
                plot_sets=_plots(runs.store, table),
                evaluations=[run for evaluations in table.evaluations.values() for run in evaluations],
            )
