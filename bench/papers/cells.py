"""A table's cells with their verdicts, built from the evaluations that MLflow holds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean, stdev

from bench.papers.paper import Paper, PaperTable, Printed, TableRun
from bench.tracking.records import StoredRun

VERDICTS = ("exact", "within-noise", "differs", "not-comparable", "not-run")
FAILED = "the run failed"
_ROUNDING = 1e-12
_NO_RUN = "this workspace has no such run; `recsys-bench reproduce` makes it"


@dataclass(frozen=True)
class Cell:
    """`value` is in the table's convention. Where the paper has a dash, there is no verdict."""

    table: int | str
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
    full_ranking: float | None = None


@dataclass
class JudgedTable:
    """Each run has an evaluation for each split and seed: `records` in the table's convention, and `standard`."""

    printed: PaperTable
    runs: list[TableRun]
    cells: dict[tuple[TableRun, str], Cell] = field(default_factory=dict)
    records: dict[TableRun, list[StoredRun]] = field(default_factory=dict)
    standard: dict[TableRun, list[StoredRun]] = field(default_factory=dict)
    other_versions: list[str] = field(default_factory=list)

    @property
    def convention(self) -> str:
        return str(self.printed.study.get("convention", "standard"))


def verdict(value: float, printed: Printed, allowed: float) -> str:
    gap = abs(value - (printed.value or 0)) - _ROUNDING
    return "exact" if gap <= printed.unit else "within-noise" if gap <= allowed else "differs"


def tolerance(printed: Printed, values: list[float], device: str = "cpu") -> float:
    """The stated one. Without it, three deviations of one more draw from our mean, but never enough to admit 0."""
    if (stated := printed.tolerance if device == "cpu" else printed.gpu_tolerance or printed.tolerance) is not None:
        return stated
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return printed.unit
    return max(printed.unit, min(3 * stdev(values) * math.sqrt(1 + 1 / len(values)), abs(printed.value or 0) / 2))


def _values(records: list[StoredRun], name: str) -> list[float]:
    return [record.values[name] for record in records] if all(name in record.values for record in records) else []


def _cell(judged: JudgedTable, printed: Printed, missing: str) -> Cell:
    table, run = judged.printed, (printed.dataset, printed.subject)
    records, suffix = (
        judged.records.get(run, []),
        f"_{printed.subject}" if table.similarity and printed.metric == "auc" else "",
    )
    values, standard, full = (
        _values(records, table.computed(printed) + suffix),
        _values(judged.standard.get(run, []), printed.metric + suffix),
        _values(records, f"full_ranking/{table.computed(printed)}"),
    )
    value, run_id = fmean(values) if values else None, records[0].run_id if records else None
    place = (table.table, *run, printed.metric, printed.value, value)
    beside = (fmean(standard) if standard else None, run_id, fmean(full) if full else None)
    if printed.value is None:
        return Cell(*place, None, None, False, None, *beside)
    allowed = tolerance(printed, values, records[0].params.get("device", "cpu") if records else "cpu")
    if value is None:
        return Cell(*place, allowed, "not-run", printed.provisional, missing)
    reason = records[0].tags.get("not_comparable")
    found = "not-comparable" if reason else "differs" if math.isnan(value) else verdict(value, printed, allowed)
    return Cell(*place, allowed, found, printed.provisional, reason, *beside)


def _latest_whole(records: list[StoredRun]) -> list[StoredRun]:
    """Of the set of splits and seeds that was used last, each one's latest. Nothing if one is lacking."""
    alike = [own for own in records if own.tags.get("inputs") == records[-1].tags.get("inputs")]
    draws = {own.tags.get("draw", "1/1"): own for own in alike}
    count = int(alike[-1].tags.get("draw", "1/1").partition("/")[2]) if alike else 0
    wanted = [f"{number}/{count}" for number in range(1, count + 1)]
    return [draws[own] for own in wanted] if draws.keys() >= set(wanted) else []


def judge_table(
    paper: Paper,
    table: PaperTable,
    runs: Iterable[TableRun],
    records: Iterable[StoredRun],
    missing: Mapping[TableRun, str],
) -> JudgedTable:
    """`records` are the paper's evaluations. `missing` says why a run has none."""
    judged = JudgedTable(table, list(runs))
    own = [
        record
        for record in records
        if (record.tags.get("table"), record.tags.get("plan", "")) == (table.name, paper.plan_of(table))
    ]
    own.sort(key=lambda record: record.used_at)
    for run in judged.runs:
        found = [one for one in own if (one.tags["dataset"], one.tags.get("subject", run[1])) == run]
        found = [] if missing.get(run, "").startswith(FAILED) else found  # older runs were of other code
        for convention, kept in ((judged.convention, judged.records), ("standard", judged.standard)):
            if whole := _latest_whole([one for one in found if one.tags["convention"] == convention]):
                kept[run] = whole
        judged.cells |= {
            (run, cell.metric): _cell(judged, cell, missing.get(run, _NO_RUN)) for cell in table.judged(run)
        }
    tags = {item for records in judged.records.values() for record in records for item in record.tags.items()}
    judged.other_versions = sorted(
        f"{name} {ours} here and {theirs} there"
        for name, theirs in paper.versions.items()
        for tag, ours in tags
        if tag == f"version.{name}" and ours != theirs
    )
    return judged


def count_verdicts(tables: Iterable[JudgedTable]) -> dict[str, int]:
    counts = Counter(cell.verdict for table in tables for cell in table.cells.values())
    return {name: counts[name] for name in VERDICTS}
