"""A table's cells with their verdicts, built from the evaluations that MLflow holds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from bench.papers.errata import computed_as
from bench.papers.published import SIMILARITY_TABLES, PrintedTable, Run
from bench.papers.tolerances import EXACT, tolerance
from bench.tracking.store import Record

VERDICTS = ("exact", "within-noise", "differs", "not-comparable", "not-run")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Cell:
    """`value` is in the paper's convention. Where the paper has a dash, there is no verdict."""

    table: int
    dataset: str
    subject: str
    metric: str
    published: float | None
    value: float | None = None
    tolerance: float | None = None
    verdict: str | None = None
    provisional: bool = False
    reason: str | None = None
    standard: float | None = None
    run_id: str | None = None


@dataclass
class JudgedTable:
    """`records` has each run's evaluation in the paper's convention, and `standard` the other."""

    printed: PrintedTable
    runs: list[Run]
    cells: dict[tuple[Run, str], Cell] = field(default_factory=dict)
    records: dict[Run, Record] = field(default_factory=dict)
    standard: dict[Run, Record] = field(default_factory=dict)


def verdict(value: float, printed: float, allowed: float) -> str:
    gap = abs(value - printed) - _ROUNDING
    return "exact" if gap <= EXACT else "within-noise" if gap <= allowed else "differs"


def _stored(record: Record | None, table: int, subject: str, metric: str) -> float | None:
    name = f"auc_{subject}" if table in SIMILARITY_TABLES and metric == "auc" else metric
    return None if record is None else record.metrics.get(name)


def _cell(table: PrintedTable, run: Run, metric: str, found: Mapping[str, Record], missing: str) -> Cell:
    (dataset, subject), printed, record = run, table.values[run][metric], found.get("paper")
    value = _stored(record, table.number, subject, computed_as(subject, metric))
    place = (table.number, dataset, subject, metric, printed, value)
    standard, run_id = _stored(found.get("standard"), table.number, subject, metric), record.run_id if record else None
    if printed is None:
        return Cell(*place, standard=standard, run_id=run_id)
    device = record.params.get("device", "cpu") if record else "cpu"
    allowed = tolerance(table.number, dataset, subject, metric, printed, device)
    if record is None or value is None:
        return Cell(*place, allowed.value, "not-run", allowed.provisional, missing)
    reason = record.tags.get("not_comparable")
    judged = "not-comparable" if reason else "differs" if math.isnan(value) else verdict(value, printed, allowed.value)
    return Cell(*place, allowed.value, judged, allowed.provisional, reason, standard, run_id)


def judge_table(
    table: PrintedTable, runs: Iterable[Run], records: Iterable[Record], missing: Mapping[Run, str]
) -> JudgedTable:
    """Each run takes the evaluations that were used last. `missing` says why a run has none."""
    judged = JudgedTable(table, list(runs))
    own = [record for record in records if record.tags.get("table") == str(table.number)]
    own.sort(key=lambda record: float(record.tags["used_at"]))
    for run in judged.runs:
        dataset, subject = run
        found = {
            record.tags["convention"]: record
            for record in own
            if record.tags["dataset"] == dataset and record.tags.get("subject", subject) == subject
        }
        for convention, kept in (("paper", judged.records), ("standard", judged.standard)):
            if convention in found:
                kept[run] = found[convention]
        reason = missing.get(run, "this workspace has no such run; `recsys-bench reproduce` makes it")
        judged.cells |= {(run, metric): _cell(table, run, metric, found, reason) for metric in table.metrics}
    return judged


def count_verdicts(tables: Iterable[JudgedTable]) -> dict[str, int]:
    counts = Counter(cell.verdict for table in tables for cell in table.cells.values())
    return {name: counts[name] for name in VERDICTS}
