"""Sections for the evaluations that are no part of another run: those of `run`, `evaluate` and `similarity`."""

from collections import defaultdict
from collections.abc import Iterator

from bench.report.definitions import metric_heading
from bench.report.grid import Grid, GridCell, figure
from bench.report.plots import model_plots
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.run_tables import sample_grids
from bench.report.sections.section import OPEN_SECTIONS, SECTIONS_WITH_ALL_PLOTS, Section
from bench.report.sections.titles import distinct_names, evaluated_on
from bench.tracking.records import StoredRun
from bench.tracking.run_tags import PARENT

_USUAL_METRICS = ("ndcg", "recall", "precision", "map", "rmse", "catalog_coverage", "novelty")
_MAX_COLUMNS = 8
_PROTOCOL_SETTINGS = ("dataset.", "split.", "candidates.", "refit", "ties", "exclude_seen", "propensities")


def _value_text(evaluation: StoredRun, label: str) -> str:
    text = figure(evaluation.metrics.get(label))
    among_all_items = evaluation.values.get(f"full_ranking/{label}")
    return text if among_all_items is None else f"{text} ({figure(among_all_items)})"


def _row_names(evaluations: list[StoredRun]) -> list[str]:
    return distinct_names([evaluation.name for evaluation in evaluations], evaluations)


def _grid(runs: ReportedRuns, title: str, evaluations: list[StoredRun], labels: list[str]) -> Grid:
    """A row for each evaluation, and a column for each metric's label."""
    header = [metric_heading(label, evaluations[0].tags.get("convention", "standard")) for label in labels]
    names = _row_names(evaluations)
    rows: list[list[str | GridCell]] = []
    for evaluation, name in zip(evaluations, names, strict=True):
        values = [_value_text(evaluation, label) for label in labels]
        fit_run_id = evaluation.tags.get("fit_run_id")
        fit = GridCell("") if fit_run_id is None else GridCell("fit", link=runs.link_to_fit(fit_run_id))
        rows.append([GridCell(name, link=runs.link(evaluation)), *values, fit])
    notes = []
    if "protocol" in evaluations[0].tags:
        notes.append(f"{evaluations[0].tags['protocol']}.")
    if evaluations[0].section("full_ranking"):
        notes.append("In brackets: the same fit among all items.")
    return Grid(title, ["run", *header, ""], rows, notes)


def _comparable_groups(runs: ReportedRuns) -> list[list[StoredRun]]:
    """Those of `run` and `evaluate`, and of deleted comparisons, by their data and protocol. The newest come first."""
    groups = defaultdict(list)
    for run in runs.finished:
        is_shown_elsewhere = run.experiment not in ("run", "evaluate", "compare") or run.tags.get(PARENT) in runs.by_id
        if run.kind == "evaluation" and not is_shown_elsewhere:
            groups[evaluated_on(run), run.params["data_digest"], run.tags.get("protocol")].append(run)
    return list(groups.values())


def _title(evaluation: StoredRun) -> str:
    split = f", split {evaluation.params['split.name']}" if "split.name" in evaluation.params else ""
    return f"Runs on {evaluated_on(evaluation)}{split}"


def _columns(evaluations: list[StoredRun]) -> list[str]:
    """The labels of the usual metrics or, if the evaluations have none of those, of any."""
    labels = sorted({label for evaluation in evaluations for label in evaluation.metrics})
    usual = [label for name in _USUAL_METRICS for label in labels if label.partition("@")[0] == name]
    return (usual or labels)[:_MAX_COLUMNS]


def evaluation_sections(runs: ReportedRuns) -> Iterator[Section]:
    """One for each data set and protocol, and one for all the similarity measures."""
    groups = _comparable_groups(runs)
    newest = [evaluations[0] for evaluations in groups]
    titles = distinct_names([_title(evaluation) for evaluation in newest], newest, _PROTOCOL_SETTINGS)
    for position, (title, evaluations) in enumerate(zip(titles, groups, strict=True)):
        section = Section(
            name=f"runs-{position + 1}-{evaluations[0].params['data_digest'][:8]}",
            title=title,
            grids=[_grid(runs, title, evaluations, _columns(evaluations))],
            is_open=position < OPEN_SECTIONS,
            evaluations=evaluations,
        )
        if orphans := sum(PARENT in run.tags for run in evaluations):
            section.lead.append(
                f"A comparison was deleted, and {orphans} of its runs are left on {title.removeprefix('Runs on ')}."
            )
        if position < SECTIONS_WITH_ALL_PLOTS:
            on_dataset, where = f" on {evaluations[0].tags['dataset']}", evaluated_on(evaluations[0])
            by_name = dict(zip(_row_names(evaluations), evaluations, strict=True))
            by_name = {name.replace(on_dataset, "", 1): run for name, run in by_name.items()}
            section.plot_sets = [model_plots(runs.store, {name: [run] for name, run in by_name.items()}, where)]
            section.details = sample_grids(runs, by_name, where)
        yield section
    if evaluations := runs.of_command("similarity"):
        grid = _grid(runs, "Similarity measures", evaluations, sorted(evaluations[0].metrics))
        yield Section("similarity", grid.title, [grid], evaluations=evaluations)
