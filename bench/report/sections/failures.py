"""A section for the fits and evaluations that failed, which would otherwise be on the page by their absence alone."""

from collections.abc import Iterator

from bench.report.grid import Grid, GridCell
from bench.report.sections.reported_runs import ReportedRuns
from bench.report.sections.section import Section
from bench.report.sections.titles import time_of
from bench.studies.local_paths import without_folders
from bench.tracking.records import StoredRun

_MAX_ROWS = 20
_LONGEST_ERROR = 200


def _last_line_of_error(runs: ReportedRuns, run: StoredRun) -> str:
    stored = runs.store.artifacts(run, "error.txt") if "error.txt" in run.checksums else None
    lines = stored["error.txt"].decode().strip().splitlines() if stored else []
    return without_folders(lines[-1])[:_LONGEST_ERROR] if lines else "It was stopped."


def failure_sections(runs: ReportedRuns) -> Iterator[Section]:
    evaluations = [run for run in runs.by_id.values() if run.status == "FAILED" and run.kind == "evaluation"]
    failed = sorted([*runs.store.search("FAILED", "fits"), *evaluations], key=lambda run: -run.started)
    if not failed:
        return
    rows: list[list[str | GridCell]] = [
        [GridCell(run.name, link=runs.link(run)), time_of(run), _last_line_of_error(runs, run)]
        for run in failed[:_MAX_ROWS]
    ]
    notes = ["`recsys-bench runs status=failed` lists them all, and deletes them with delete=true."]
    grid = Grid("Runs that failed", ["run", "when", "error"], rows, notes, labels=3, names=1)
    lead = f"{len(failed)} {'run' if len(failed) == 1 else 'runs'} failed. The latest was {failed[0].name}."
    yield Section("failures", grid.title, [grid], lead=[lead])
