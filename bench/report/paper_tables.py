"""A judged table in the paper's layout: our value, the printed one and a verdict for each cell."""

from collections import defaultdict
from collections.abc import Callable

from bench.papers.cells import Cell, JudgedTable
from bench.papers.errata import ERRATA
from bench.papers.published import SIMILARITY_TABLES, Run
from bench.report.grid import Entry, Grid, figure
from bench.tracking.store import Record

Stack = dict[str, Entry]
Link = Callable[[Record], str | None]
_LINES = ("ours", "printed", "verdict", "standard")


def _stack(cell: Cell, link: str | None) -> Stack:
    stack = {
        "ours": Entry(figure(cell.value), strong=True, link=link),
        "printed": Entry(figure(cell.published), kind="quiet"),
    }
    if cell.verdict:
        is_provisional = cell.provisional and cell.verdict in ("within-noise", "differs")
        hint = cell.reason or f"tolerance {cell.tolerance:g}"
        stack["verdict"] = Entry(cell.verdict + " (p)" * is_provisional, kind=f"verdict {cell.verdict}", hint=hint)
    if cell.standard is not None and figure(cell.standard) != figure(cell.value):
        stack["standard"] = Entry(figure(cell.standard), kind="quiet")
    return stack


def _stacks(table: JudgedTable, run: Run, link: Link | None) -> dict[str, Stack]:
    record = table.records.get(run)
    times = record.section("time") if record else {}
    return {
        **{
            f"{phase} time (s)": {
                "ours": Entry(figure(times.get(f"{phase}_seconds"), 2)),
                "printed": Entry(figure(table.printed.values[run][phase], 2), kind="quiet"),
            }
            for phase in table.printed.times
        },
        **{
            metric: _stack(table.cells[run, metric], link(record) if link and record else None)
            for metric in table.printed.metrics
        },
    }


def _lines(label: str | Entry, stacks: list[Stack]) -> list[list[str | Entry]]:
    names = [name for name in _LINES if any(name in stack for stack in stacks)]
    return [
        [
            label if name == names[0] else "",
            Entry(name, kind="quiet"),
            *(stack.get(name, "") for stack in stacks),
        ]
        for name in names
    ]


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
    notes.append("ours is in the paper's convention. standard, the printed formula, is shown where it differs.")
    if any(cell.provisional and cell.verdict in ("within-noise", "differs") for cell in table.cells.values()):
        notes.append("(p): the tolerance is provisional, as it was not measured on this data set.")
    if table.printed.times:
        notes.append("Times come from different machines, and are not judged.")
    for (_, subject), record in table.records.items():
        if subject == "bivae":
            own = record.tags["algorithm"] == "bivae"
            notes.append(
                f"bivae ran as {'our own torch code (bivae)' if own else 'the code of cornac (bivae_cornac)'}."
            )
    return [*notes, *ERRATA[table.printed.number]]


def _name(table: JudgedTable, run: Run) -> str:
    return {7: run[0], 8: f"{run[0]} {run[1]}"}.get(table.printed.number, run[1])


def _defined(name: str) -> Entry:
    return Entry(name, link=None if name.endswith("(s)") else f"#metric-{name.partition('@')[0]}")


def paper_grid(table: JudgedTable, link: Link | None = None) -> Grid:
    number = table.printed.number
    is_similarity = number in SIMILARITY_TABLES
    by_run = [_stacks(table, run, link) for run in table.runs]
    runs = [_defined(run[1]) if is_similarity else Entry(_name(table, run)) for run in table.runs]
    metrics = [Entry(name) if is_similarity else _defined(name) for name in by_run[0]]
    if is_similarity or number == 7:  # the paper gives these a row for each run
        header, blocks = (
            metrics,
            [_lines(run, list(stacks.values())) for run, stacks in zip(runs, by_run, strict=True)],
        )
    else:
        header, blocks = (
            runs,
            [_lines(metric, [stacks[metric.text] for stacks in by_run]) for metric in metrics],
        )
    rows = [row for block in blocks for row in block]
    return Grid(f"Table {number}: {table.printed.title}", ["", "", *header], rows, _notes(table), labels=2)
