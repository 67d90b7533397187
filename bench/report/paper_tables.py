"""A judged table in the paper's layout: our value, the printed one and a verdict for each cell."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from bench.papers.cells import Cell, JudgedTable
from bench.papers.paper import TIME_SUFFIX, Printed, TableRun
from bench.protocols.wording import over_splits
from bench.report.definitions import metric_heading
from bench.report.grid import Grid, GridCell, figure
from bench.report.order_sentences import order_sentences
from bench.tracking.records import StoredRun

# What is shown for one printed cell, by the names in _LINES. They are set one above the other.
Stack = dict[str, GridCell]
Link = Callable[[list[StoredRun]], str]
_LINES = ("ours", "really", "printed", "gap", "tolerance", "verdict", "standard", "full ranking")


def _rests_on_provisional_tolerance(cell: Cell) -> bool:
    return cell.provisional and cell.verdict in ("within-noise", "differs")


def _time_stack(printed: Printed, evaluations: list[StoredRun]) -> Stack:
    name = f"time/{printed.metric}"
    times = [evaluation.values[name] for evaluation in evaluations if name in evaluation.values]
    return {
        "ours": GridCell(figure(fmean(times) if times else None, 2)),
        "printed": GridCell(figure(printed.value, 2), kind="quiet"),
    }


def _stack(table: JudgedTable, printed: Printed, link: Link | None) -> Stack:
    evaluations = table.evaluations.get(printed.run, [])
    if printed.is_time:
        return _time_stack(printed, evaluations)
    cell = table.cells[printed.run, printed.metric]
    printed_places = max(0, -round(math.log10(printed.unit)))
    places = max(printed_places, 4)
    url = link(evaluations) if link and evaluations else None
    stack = {
        "ours": GridCell(figure(cell.value, places), kind="ours", link=url),
        "printed": GridCell(figure(cell.published, printed_places), kind="quiet"),
    }
    if cell.verdict:
        text = f"{cell.verdict} (p)" if _rests_on_provisional_tolerance(cell) else cell.verdict
        stack["verdict"] = GridCell(text, kind=f"verdict {cell.verdict}", hint=cell.reason)
    if cell.gap is not None and math.isfinite(cell.gap):
        stack["gap"] = GridCell(f"{cell.gap:+z.{places}f}", kind="quiet")
    if cell.verdict in ("exact", "within-noise", "differs"):
        stack["tolerance"] = GridCell(figure(max(cell.tolerance or 0, printed.unit), places), kind="quiet")
    if cell.value is not None and figure(cell.standard, places) != figure(cell.value, places):
        text = "no run" if cell.standard is None else figure(cell.standard, places)
        standard_url = link(table.standard[printed.run]) if link and cell.standard is not None else None
        stack["standard"] = GridCell(text, kind="quiet", link=standard_url)
    if cell.value is not None and table.printed.computed(printed) != printed.metric:
        stack["really"] = metric_heading(table.printed.computed(printed), table.convention)
    if cell.full_ranking is not None:
        stack["full ranking"] = GridCell(figure(cell.full_ranking, places), kind="quiet")
    return stack


def _rows(label: GridCell, stacks: list[Stack]) -> list[list[str | GridCell]]:
    """The stacks side by side, with a row for each line that any of them has."""
    lines = [line for line in _LINES if any(line in stack for stack in stacks)]
    return [
        [label if line == lines[0] else "", GridCell(line, kind="quiet"), *(stack.get(line, "") for stack in stacks)]
        for line in lines
    ]


def _run_name(table: JudgedTable, run: TableRun) -> str:
    """Its data set and its subject, less what the whole table shares."""
    dataset, subject = run
    if len({cell.dataset for cell in table.printed.cells}) == 1:
        return subject
    if len({cell.subject for cell in table.printed.cells}) == 1:
        return dataset
    return f"{dataset} {subject}"


def _reason_notes(table: JudgedTable) -> list[str]:
    """Each reason for a verdict once, with the runs that it holds for."""
    names_by_reason: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for (run, _), cell in table.cells.items():
        if cell.reason:
            names = names_by_reason[cell.verdict, cell.reason]
            name = _run_name(table, run)
            if name not in names:
                names.append(name)
    notes = []
    for (verdict, reason), names in names_by_reason.items():
        which = "all" if len(names) == len(table.runs) else ", ".join(names)
        notes.append(f"{verdict} ({which}): {reason.rstrip('.')}.")
    return notes


def _protocol_notes(table: JudgedTable) -> list[str]:
    """One for each data set, or a single one if they agree."""
    protocols = {}
    for (dataset, _), evaluations in table.evaluations.items():
        if "protocol" in evaluations[0].tags:
            protocols[dataset] = over_splits(list(dict.fromkeys(run.tags["protocol"] for run in evaluations)))
    distinct = set(protocols.values())
    if len(distinct) == 1:
        return [f"{distinct.pop()}."]
    return [f"{dataset}: {protocol}." for dataset, protocol in protocols.items()]


def _notes(table: JudgedTable) -> list[str]:
    notes = _reason_notes(table)
    if not table.evaluations:
        return notes
    notes = [*order_sentences(table), *notes, *_protocol_notes(table)]
    most_evaluations = max(map(len, table.evaluations.values()))
    if most_evaluations > 1:
        notes.append(f"ours is the mean of up to {most_evaluations} runs, over seeds and splits.")
    if table.other_versions:
        notes.append(f"Versions differ from those that the paper's file records: {'; '.join(table.other_versions)}.")
    if table.convention != "standard":
        notes.append(
            f"The line `ours` follows convention={table.convention}. Where the usual formula gives another value, "
            "the line `standard` has it."
        )
    if any(
        table.printed.computed(cell) != cell.metric for cell in table.printed.cells if cell.run in table.evaluations
    ):
        notes.append("The line `really` names the metric that the paper printed there by mistake, and that we follow.")
    if any(cell.full_ranking is not None for cell in table.cells.values()):
        notes.append("full ranking is the same fit among all items.")
    if any(map(_rests_on_provisional_tolerance, table.cells.values())):
        notes.append("(p): the tolerance is provisional, as it was not measured on this data set.")
    if any(cell.is_time for cell in table.printed.cells):
        notes.append("Times come from different machines, and are not judged.")
    return [*notes, *table.printed.errata]


def _heading(name: str, convention: str | None) -> GridCell:
    """With a convention, it links to the formula that this has for it."""
    if name.endswith(TIME_SUFFIX):
        return GridCell(f"{name.removesuffix(TIME_SUFFIX)} time (s)")
    return metric_heading(name, convention) if convention else GridCell(name)


def paper_grid(table: JudgedTable, link: Link | None = None) -> Grid:
    """With `link`, which gives the address of some evaluations, each of our values leads to its own."""
    printed = table.printed
    stacks = {(cell.run, cell.metric): _stack(table, cell, link) for cell in printed.cells if cell.run in table.runs}
    # In a table of similarity measures it is the subjects that have a definition.
    runs = {
        run: _heading(_run_name(table, run), table.convention if printed.similarity else None) for run in table.runs
    }
    metrics = {metric: _heading(metric, None if printed.similarity else table.convention) for _, metric in stacks}
    rows = []
    if printed.layout == "rows":
        header = list(metrics.values())
        for run, label in runs.items():
            rows += _rows(label, [stacks.get((run, metric), {}) for metric in metrics])
    else:
        header = list(runs.values())
        for metric, label in metrics.items():
            rows += _rows(label, [stacks.get((run, metric), {}) for run in runs])
    return Grid(printed.heading, ["", "", *header], rows, _notes(table), labels=2)
