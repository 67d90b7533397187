"""A judged table in the paper's layout: our value, the printed one and a verdict for each cell."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from bench.metrics.registry import lookup
from bench.papers.cells import JudgedTable
from bench.papers.paper import TIME_SUFFIX, Printed, TableRun
from bench.report.grid import Grid, GridCell, figure
from bench.tracking.records import StoredRun

Stack = dict[str, GridCell]
Link = Callable[[StoredRun], str | None]
_LINES = ("ours", "printed", "verdict", "standard", "full ranking")


def _stack(table: JudgedTable, printed: Printed, link: Link | None) -> Stack:
    run = printed.dataset, printed.subject
    records = table.records.get(run, [])
    if printed.metric.endswith(TIME_SUFFIX):
        times = [
            record.values[f"time/{printed.metric}"] for record in records if f"time/{printed.metric}" in record.values
        ]
        return {
            "ours": GridCell(figure(fmean(times) if times else None, 2)),
            "printed": GridCell(figure(printed.value, 2), kind="quiet"),
        }
    cell, places = table.cells[run, printed.metric], max(0, -round(math.log10(printed.unit)))
    ours = max(places, 4)
    stack = {
        "ours": GridCell(figure(cell.value, ours), strong=True, link=link(records[0]) if link and records else None),
        "printed": GridCell(figure(cell.published, places), kind="quiet"),
    }
    if cell.verdict:
        is_provisional = cell.provisional and cell.verdict in ("within-noise", "differs")
        hint = cell.reason or f"tolerance {cell.tolerance:g}"
        stack["verdict"] = GridCell(cell.verdict + " (p)" * is_provisional, kind=f"verdict {cell.verdict}", hint=hint)
    if cell.value is not None and figure(cell.standard, ours) != figure(cell.value, ours):
        stack["standard"] = GridCell("no run" if cell.standard is None else figure(cell.standard, ours), kind="quiet")
    if cell.full_ranking is not None:
        stack["full ranking"] = GridCell(figure(cell.full_ranking, ours), kind="quiet")
    return stack


def _lines(label: str | GridCell, stacks: list[Stack]) -> list[list[str | GridCell]]:
    names = [name for name in _LINES if any(name in stack for stack in stacks)]
    return [
        [label if name == names[0] else "", GridCell(name, kind="quiet"), *(stack.get(name, "") for stack in stacks)]
        for name in names
    ]


def _protocol(records: list[StoredRun]) -> str:
    splits = sorted({record.tags["protocol"] for record in records})
    return splits[0] + (f"; the mean of {len(splits)} such splits" if len(splits) > 1 else "")


def _notes(table: JudgedTable) -> list[str]:
    runs_by_reason: dict[tuple[str | None, str], dict[str, None]] = defaultdict(dict)
    for (run, _), cell in table.cells.items():
        if cell.reason:
            runs_by_reason[cell.verdict, cell.reason][_name(table, run)] = None
    notes = [
        f"{verdict} ({'all' if len(runs) == len(table.runs) else ', '.join(runs)}): {reason.rstrip('.')}."
        for (verdict, reason), runs in runs_by_reason.items()
    ]
    if not table.records:
        return notes
    protocols = {run[0]: _protocol(own) for run, own in table.records.items() if "protocol" in own[0].tags}
    is_shared = len(set(protocols.values())) == 1
    notes += dict.fromkeys(f"{own}." if is_shared else f"{dataset}: {own}." for dataset, own in protocols.items())
    if (most := max(map(len, table.records.values()))) > 1:
        notes.append(f"ours is the mean of up to {most} runs, over seeds and splits.")
    if table.other_versions:
        notes.append(f"Versions differ from those that the paper's file records: {'; '.join(table.other_versions)}.")
    if table.convention != "standard":
        notes.append(
            f"ours is in the convention {table.convention}. standard, the printed formula, is shown where it differs."
        )
    if any(cell.full_ranking is not None for cell in table.cells.values()):
        notes.append("full ranking is the same fit among all items.")
    if any(cell.provisional and cell.verdict in ("within-noise", "differs") for cell in table.cells.values()):
        notes.append("(p): the tolerance is provisional, as it was not measured on this data set.")
    if any(cell.metric.endswith(TIME_SUFFIX) for cell in table.printed.cells):
        notes.append("Times come from different machines, and are not judged.")
    return [*notes, *table.printed.errata]


def _name(table: JudgedTable, run: TableRun) -> str:
    datasets, subjects = map(set, zip(*table.printed.runs, strict=True))
    return run[1] if len(datasets) == 1 else run[0] if len(subjects) == 1 else f"{run[0]} {run[1]}"


def _defined(name: str, is_linked: bool) -> GridCell:
    if name.endswith(TIME_SUFFIX):
        return GridCell(f"{name.removesuffix(TIME_SUFFIX)} time (s)")
    return GridCell(name, link=f"#metric-{name.partition('@')[0]}" if is_linked and lookup(name) else None)


def paper_grid(table: JudgedTable, link: Link | None = None) -> Grid:
    printed = table.printed
    stacks = {
        ((cell.dataset, cell.subject), cell.metric): _stack(table, cell, link)
        for cell in printed.cells
        if (cell.dataset, cell.subject) in table.runs
    }
    runs = {run: _defined(_name(table, run), printed.similarity) for run in table.runs}
    metrics = {metric: _defined(metric, not printed.similarity) for _, metric in stacks}
    if printed.layout == "rows":
        header, blocks = (
            [*metrics.values()],
            [_lines(runs[run], [stacks.get((run, own), {}) for own in metrics]) for run in runs],
        )
    else:
        header, blocks = (
            [*runs.values()],
            [_lines(metrics[own], [stacks.get((run, own), {}) for run in runs]) for own in metrics],
        )
    return Grid(printed.heading, ["", "", *header], [row for block in blocks for row in block], _notes(table), labels=2)
