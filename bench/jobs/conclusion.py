"""The result of a comparison, whether of algorithms or of files, and how it is saved."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bench.atomic import replacing, write_whole
from bench.config.settings import Testing
from bench.config.yaml_files import authors_paths
from bench.documents import plain, to_json
from bench.fitting.task import Computed
from bench.jobs.handover import Handover, portable
from bench.jobs.report import write_page
from bench.jobs.result import Result
from bench.messages import say
from bench.metrics.suites import PlannedMetric
from bench.report.comparison_tables import comparison_text
from bench.report.drawing import as_image
from bench.report.grid import records_as_csv
from bench.report.latex import StudyTable, study_table
from bench.report.plots import interval_plots
from bench.running.contrasts import Entrant, Level, compare_entrants
from bench.running.runner import is_current
from bench.tracking.store import Store

_TABLES = ("results", "tests", "breakdowns")


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """`run_id` is the parent run in MLflow, and `folder` holds the tables, and a paper file that reproduces them."""

    run_id: str
    folder: Path
    _comparison: dict[str, Any]

    @property
    def results(self) -> pd.DataFrame:
        """The mean and its interval, for each data set, algorithm and metric."""
        return pd.DataFrame(self._comparison["results"])

    @property
    def tests(self) -> pd.DataFrame:
        return pd.DataFrame(self._comparison["tests"])

    @property
    def breakdowns(self) -> pd.DataFrame:
        return pd.DataFrame(self._comparison["breakdowns"])

    def _document(self) -> dict[str, Any]:
        return self._comparison | {"run_id": self.run_id, "folder": self.folder}

    def _failure(self) -> str | None:
        return " ".join(self._comparison["errors"]) or None

    def _how_to_check(self) -> str:
        paper = self.folder / "paper.yaml"
        if not paper.exists():
            return ""
        lacking, inputs = (", ".join(self._comparison.get(name, [])) for name in ("not_copied", "copied"))
        lines = [f"Check it{'' if lacking else ' anywhere'}: recsys-bench reproduce paper={paper}"]
        if lacking:
            lines.append(f"Elsewhere it also needs these, in that folder: {lacking}. copy_data=true copies your data.")
        if inputs:
            lines.append(f"The folder holds a copy of these files, which the models read: {inputs}.")
        return "\n".join(lines) + "\n"

    def __str__(self) -> str:
        return (
            f"{comparison_text(self._comparison, whole=False)}\n"
            f"Every metric and test: {self.folder}\nReport: {self.folder.parents[1] / 'report.html'}\n"
            f"{self._how_to_check()}MLflow run {self.run_id}.\n"
        )


@dataclass(frozen=True)
class Lineup:
    """The entrants on one data set. `sampled` describes the candidates, unless they are all items."""

    dataset: str
    entrants: Sequence[Entrant]
    protocol: str
    sampled: str | None = None
    overlap: float = 0.0


def _folder(store: Store, run_id: str) -> Path:
    return store.workspace.folder / "comparisons" / run_id[:12]


def _has_newer_fit(store: Store, used: dict[str, str]) -> bool:
    """Whether any of these fits, given by run id with their keys, was trained again since, as force=true does."""
    if all(newest.run_id in used for newest in store.search(kind="fit", limit=1)):
        return False
    newer_keys = set()
    for fit in store.search(kind="fit"):  # newest first
        if fit.run_id not in used:
            newer_keys.add(fit.tags.get("key"))
        elif used[fit.run_id] in newer_keys:
            return True
    return False


def stored_comparison(store: Store, key: str, places: set[str]) -> Comparison | None:
    """The latest comparison with this key, if it had no failure and all that it rests on is there and unchanged."""
    record = next(iter(store.search(key=key, limit=1)), None)
    stored = record and store.artifacts(record, "comparison.json", "fits.json")
    if not (record and stored):
        return None
    comparison, folder = json.loads(stored["comparison.json"]), _folder(store, record.run_id)
    if comparison["errors"] or not all((folder / name).is_file() for name in json.loads(record.tags["files"])):
        return None
    children = store.search("FINISHED", None, None, **{"mlflow.parentRunId": record.run_id})
    evaluations = {run_id for row in comparison["algorithms"] for run_id in row["run_ids"]}
    if not evaluations <= {child.run_id for child in children}:
        return None
    if not is_current(store, record, places) or _has_newer_fit(store, json.loads(stored["fits.json"])):
        return None
    say("The same comparison is stored, so nothing is computed. force=true makes it anew.")
    if not (store.workspace.folder / "report.html").exists():
        write_page(store)
    return Comparison(record.run_id, folder, comparison)


def conclude(
    store: Store,
    run_id: str,
    lineups: Sequence[Lineup],
    metrics: Sequence[PlannedMetric],
    settings: Testing,
    failed: list[dict[str, str]],
    handover: Handover | None = None,
    evidence: Mapping[str, bytes] | None = None,
) -> Comparison:
    """Test the entrants of each data set, finish the parent run, and write the files and the report.

    `evidence` are further artifacts, which say what the comparison rests on.
    """
    parts = [
        compare_entrants(own.dataset, own.entrants, metrics, settings.reference, Level(settings.alpha, own.overlap))
        for own in lineups
    ]
    comparison = plain({name: [row for part in parts for row in part[name]] for name in parts[0]})
    errors = [own["error"] for own in failed] or ["No metric was defined for any model."] * (not comparison["results"])
    comparison |= {"reference": settings.reference, "alpha": settings.alpha, "errors": errors, "failed": failed}
    comparison["higher_is_better"] = {metric.label: metric.higher_is_better for metric in metrics}
    comparison["protocols"] = {own.dataset: own.protocol for own in lineups}
    comparison["sampled"] = {own.dataset: own.sampled for own in lineups if own.sampled}
    shareable, labels = portable(comparison)
    files = {f"{name}.csv": records_as_csv(shareable[name]).encode() for name in _TABLES}
    files["comparison.md"] = comparison_text(shareable, whole=True).encode()
    if comparison["results"]:
        files["table.tex"] = study_table(shareable, StudyTable(), run_id).encode()
    copies: dict[str, bytes | Path] = {}
    if handover and comparison["results"] and (paper_files := handover.paper_files(comparison["results"], labels)):
        files, bundle = files | paper_files, handover.bundle
        copies = bundle.copies
        comparison |= {"not_copied": sorted(set(bundle.lacking)), "copied": sorted(set(bundle.inputs))}
        if bundle.left_out:
            write_whole(authors_paths(_folder(store, run_id)), to_json(bundle.left_out))
    plots = {
        f"{plot.name}-{number}.png": as_image(plot, "png") for number, plot in enumerate(interval_plots(comparison), 1)
    }
    headline = {
        f"{row['metric']}/{row['dataset']}/{row['algorithm']}": row["mean"]
        for row in comparison["results"]
        if row["metric"] == metrics[0].label
    }
    artifacts, error = (
        files | plots | {"comparison.json": to_json(comparison), **(evidence or {})},
        None if comparison["results"] else " ".join(errors),
    )
    store.finish(run_id, Computed(headline, artifacts=artifacts, error=error, tags={"files": json.dumps(list(files))}))
    for name, content in (copies | files).items():
        if isinstance(content, Path):
            with replacing(_folder(store, run_id) / name) as scratch:
                shutil.copyfile(content, scratch)
        else:
            write_whole(_folder(store, run_id) / name, content)
    write_page(store)
    return Comparison(run_id, _folder(store, run_id), comparison)
