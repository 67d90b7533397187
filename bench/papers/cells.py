"""A table's cells with their verdicts, built from the evaluations that MLflow holds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from statistics import fmean, stdev

from bench.papers.paper import Paper, PaperTable, Printed, TableRun
from bench.tracking.records import StoredRun

VERDICTS = ("exact", "within-noise", "differs", "not-comparable", "not-run")
FAILED = "the run failed"
NOT_ASKED_FOR = "Left out"
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Cell:
    """A printed value beside ours.

    Attributes:
        value: ours, in the table's convention. It is the mean over seeds and splits.
        verdict: one of VERDICTS, or None where the paper has a dash.
        reason: why it was not run, or is not comparable.
        standard: ours in the standard convention.
        run_id: of its first evaluation.
        full_ranking: with sampled candidates, ours among all items.
        gap: ours less the printed value.
    """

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
    gap: float | None = None


@dataclass
class JudgedTable:
    """A table with the verdicts on the runs that were asked for.

    Attributes:
        cells: by run and metric.
        evaluations: each run's evaluations in the table's convention, one for each split and seed.
        standard: the same in the standard convention.
        other_versions: a phrase for each library whose version is not the one that the paper's file records.
    """

    printed: PaperTable
    runs: list[TableRun]
    cells: dict[tuple[TableRun, str], Cell] = field(default_factory=dict)
    evaluations: dict[TableRun, list[StoredRun]] = field(default_factory=dict)
    standard: dict[TableRun, list[StoredRun]] = field(default_factory=dict)
    other_versions: list[str] = field(default_factory=list)

    @property
    def convention(self) -> str:
        return str(self.printed.study.get("convention", "standard"))


def verdict(value: float, printed: Printed, allowed: float) -> str:
    """`exact`, `within-noise` or `differs`, where `allowed` is the tolerance. NaN differs."""
    gap = abs(value - (printed.value or 0)) - _ROUNDING
    if gap <= printed.unit:
        return "exact"
    return "within-noise" if gap <= allowed else "differs"


def tolerance(printed: Printed, values: list[float], device: str = "cpu") -> float:
    """The stated one. Without it, three deviations of one more draw from our mean, but never enough to admit 0."""
    if device != "cpu" and printed.gpu_tolerance:
        return printed.gpu_tolerance
    if printed.tolerance is not None:
        return printed.tolerance
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return printed.unit
    spread = 3 * stdev(values) * math.sqrt(1 + 1 / len(values))
    return max(printed.unit, min(spread, abs(printed.value or 0) / 2))


def _values(evaluations: list[StoredRun], name: str) -> list[float]:
    """Each evaluation's, or none if one lacks it."""
    if all(name in evaluation.values for evaluation in evaluations):
        return [evaluation.values[name] for evaluation in evaluations]
    return []


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _cell(judged: JudgedTable, printed: Printed, why_missing: str) -> Cell:
    table = judged.printed
    evaluations = judged.evaluations.get(printed.run, [])
    # One evaluation holds the AUC of every similarity measure.
    suffix = f"_{printed.subject}" if table.similarity and printed.metric == "auc" else ""
    values = _values(evaluations, table.computed(printed) + suffix)
    cell = Cell(table.table, printed.dataset, printed.subject, printed.metric, printed.value, _mean(values))

    if printed.value is not None:
        device = evaluations[0].params.get("device", "cpu") if evaluations else "cpu"
        allowed = tolerance(printed, values, device)
        cell = replace(cell, tolerance=allowed, provisional=printed.provisional)
        if cell.value is None:
            return replace(cell, verdict="not-run", reason=why_missing)
        reason = evaluations[0].tags.get("not_comparable")
        its_verdict = "not-comparable" if reason else verdict(cell.value, printed, allowed)
        cell = replace(cell, verdict=its_verdict, reason=reason, gap=cell.value - printed.value)
    return replace(
        cell,
        standard=_mean(_values(judged.standard.get(printed.run, []), printed.metric + suffix)),
        run_id=evaluations[0].run_id if evaluations else None,
        full_ranking=_mean(_values(evaluations, f"full_ranking/{table.computed(printed)}")),
    )


def _latest_whole_set(evaluations: list[StoredRun], convention: str) -> list[StoredRun]:
    """Of the set of splits and seeds that was used last, each one's latest evaluation. Nothing if one is lacking.

    The evaluations come oldest first. Those of one set share the tag `inputs`, and `draw` numbers them, as in 2/5.
    """
    evaluations = [evaluation for evaluation in evaluations if evaluation.tags["convention"] == convention]
    if not evaluations:
        return []
    latest = evaluations[-1]
    by_draw = {
        evaluation.tags.get("draw", "1/1"): evaluation
        for evaluation in evaluations
        if evaluation.tags.get("inputs") == latest.tags.get("inputs")
    }
    count = int(latest.tags.get("draw", "1/1").partition("/")[2])
    draws = [f"{number}/{count}" for number in range(1, count + 1)]
    return [by_draw[draw] for draw in draws] if by_draw.keys() >= set(draws) else []


def _is_of_run(evaluation: StoredRun, run: TableRun) -> bool:
    """An evaluation without a subject is that of an embedding, and serves every similarity measure."""
    dataset, subject = run
    return evaluation.tags["dataset"] == dataset and evaluation.tags.get("subject", subject) == subject


def _other_versions(paper: Paper, judged: JudgedTable) -> list[str]:
    differences = set()
    for evaluation in chain.from_iterable(judged.evaluations.values()):
        for library, theirs in paper.versions.items():
            ours = evaluation.tags.get(f"version.{library}", theirs)
            if ours != theirs:
                differences.add(f"{library} {ours} here and {theirs} there")
    return sorted(differences)


def judge_table(
    paper: Paper,
    table: PaperTable,
    runs: Iterable[TableRun],
    evaluations: Iterable[StoredRun],
    missing: Mapping[TableRun, str],
) -> JudgedTable:
    """Give each cell of these runs its verdict.

    Args:
        evaluations: the paper's evaluations, of any table.
        missing: why a run has none.
    """
    judged = JudgedTable(table, list(runs))
    plan = paper.plan_of(table)
    of_table = [
        evaluation
        for evaluation in evaluations
        if evaluation.tags.get("table") == table.name and evaluation.tags.get("plan", "") == plan
    ]
    of_table.sort(key=lambda evaluation: evaluation.used_at)
    for run in judged.runs:
        why_missing = missing.get(run, f"this workspace has no such run; `{paper.command}` makes it")
        if not why_missing.startswith(FAILED):  # after a failure, older evaluations were of other code
            of_run = [evaluation for evaluation in of_table if _is_of_run(evaluation, run)]
            if latest := _latest_whole_set(of_run, judged.convention):
                judged.evaluations[run] = latest
            if latest := _latest_whole_set(of_run, "standard"):
                judged.standard[run] = latest
        for printed in table.judged(run):
            judged.cells[run, printed.metric] = _cell(judged, printed, why_missing)
    judged.other_versions = _other_versions(paper, judged)
    return judged


def count_verdicts(tables: Iterable[JudgedTable]) -> dict[str, int]:
    """The number of cells with each of VERDICTS."""
    counts = Counter(cell.verdict for table in tables for cell in table.cells.values())
    return {name: counts[name] for name in VERDICTS}
