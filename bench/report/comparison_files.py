"""Saving a comparison: its run in MLflow, and its folder of tables."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from bench.fitting.task import RunContents
from bench.report.command_results import ComparisonResult
from bench.report.comparison_tables import comparison_text
from bench.report.comparison_view import dataset_views
from bench.report.drawing import as_image
from bench.report.grid import records_as_csv, rows_as_csv
from bench.report.latex_comparison import LatexOptions, comparison_table
from bench.report.plots import interval_plots
from bench.report.writing import write_report
from bench.studies.comparison import Comparison
from bench.studies.local_paths import shareable
from bench.studies.paper_export import ExportedPaper
from bench.studies.stored_comparisons import COMPARISON_FILE, comparison_folder
from bench.studies.study_files import authors_paths
from bench.support.atomic import replacing, write_whole
from bench.support.documents import to_json
from bench.tracking.store import Store

_WRITTEN_IF_ANY = ("segments", "segment_tests", "gaps", "windows", "leaders", "gate")


def _tables(comparison: Comparison, run_id: str) -> dict[str, bytes]:
    rows = comparison.to_dict()
    tables = {f"{name}.csv": records_as_csv(rows[name]) for name in ("results", "tests", "breakdowns")}
    tables |= {f"{name}.csv": records_as_csv(rows[name]) for name in _WRITTEN_IF_ANY if rows[name]}
    tables["comparison.md"] = comparison_text(comparison, whole=True)
    if comparison.results:
        tables["table.tex"] = comparison_table(comparison, LatexOptions(), run_id)
    return {name: text.encode() for name, text in tables.items()}


def _write_folder(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    for name, content in files.items():
        if isinstance(content, Path):
            with replacing(folder / name) as scratch:
                shutil.copyfile(content, scratch)
        else:
            write_whole(folder / name, content)


def save_comparison(
    store: Store,
    run_id: str,
    comparison: Comparison,
    paper: ExportedPaper | None = None,
    grounds: Mapping[str, bytes] | None = None,
) -> ComparisonResult:
    """Finish the comparison's run, and write its folder and the report.

    Args:
        paper: the paper file that reproduces it.
        grounds: further artifacts, which say what it rests on.
    """
    folder, files = comparison_folder(store, run_id), _tables(shareable(comparison), run_id)
    if paper:
        files |= {"paper.yaml": paper.text.encode(), "published.csv": rows_as_csv(paper.rows).encode()}
        contents = {"not_copied": sorted(set(paper.bundle.lacking)), "copied": sorted(set(paper.bundle.inputs))}
        comparison = comparison.model_copy(update=contents)
        if paper.bundle.left_out:
            write_whole(authors_paths(folder), to_json(paper.bundle.left_out))
    artifacts = files | dict(grounds or {}) | {COMPARISON_FILE: to_json(comparison.to_dict())}
    for number, plot in enumerate(interval_plots(comparison), 1):
        artifacts[f"{plot.name}-{number}.png"] = as_image(plot, "png")
    first_metric = next(iter(comparison.higher_is_better))
    means = {
        f"{first_metric}/{view.where}/{view.names[estimate.algorithm]}": estimate.mean
        for view in dataset_views(comparison)
        for estimate in view.ranked(first_metric)
    }
    error = None if comparison.results else " ".join(comparison.errors)
    store.finish(run_id, RunContents(means, artifacts=artifacts, error=error, tags={"files": json.dumps(list(files))}))
    _write_folder(folder, (paper.bundle.copies if paper else {}) | files)
    write_report(store)
    return ComparisonResult(run_id, folder, comparison)
