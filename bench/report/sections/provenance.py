"""The page's last section: the data, versions and hardware behind its numbers."""

from collections import defaultdict
from collections.abc import Sequence

from bench.report.grid import Grid
from bench.report.sections.section import Section
from bench.report.sections.titles import time_of
from bench.support.labels import short_label
from bench.tracking.records import StoredRun


def _split_name(evaluation: StoredRun) -> str:
    if "split.name" in evaluation.params:
        return evaluation.params["split.name"]
    return "held-out edges" if "embedding.window" in evaluation.params else "given files"


def _data_grid(evaluations: Sequence[StoredRun]) -> Grid:
    rows = {(run.tags["dataset"], _split_name(run), run.params["data_digest"][:16]) for run in evaluations}
    return Grid("Data", ["data set", "split", "digest"], sorted(rows), labels=3)


def _environment_grid(evaluations: Sequence[StoredRun]) -> Grid:
    values_by_name = defaultdict(set)
    for evaluation in evaluations:
        for tag, value in evaluation.tags.items():
            if tag.startswith("version.") or tag in ("hardware", "mlflow.source.git.commit"):
                values_by_name[tag.rpartition(".")[2]].add(value[:12] if tag.endswith("commit") else value)
    rows = [[name, "; ".join(sorted(values))] for name, values in sorted(values_by_name.items())]
    return Grid("Versions and hardware", ["", "as recorded with the runs"], rows, labels=2)


def _code_grid(evaluations: Sequence[StoredRun]) -> Grid:
    first_use: dict[tuple[str, str], str] = {}
    for run in sorted(evaluations, key=lambda run: run.started):
        if "code" in run.tags:
            first_use.setdefault((short_label(run.tags["algorithm"]), run.tags["code"]), time_of(run))
    notes = ["The digest changes with every edit to the plug-in, or to a module that it imports."]
    return Grid("Plug-ins", ["class", "code", "first run"], [[*key, time] for key, time in first_use.items()], notes, 3)


def provenance_section(sections: Sequence[Section]) -> Section:
    """Of the evaluations that these sections show."""
    evaluations = [evaluation for section in sections for evaluation in section.evaluations]
    grids = [_data_grid(evaluations), _code_grid(evaluations), _environment_grid(evaluations)]
    return Section("provenance", "Data, versions and hardware", [grid for grid in grids if grid.rows])
