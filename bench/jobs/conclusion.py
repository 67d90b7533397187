"""The result of a comparison, whether of algorithms or of files, and how it is saved."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bench.atomic import replacing, write_whole
from bench.config.settings import Testing
from bench.documents import plain, to_json
from bench.fitting.task import Computed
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
from bench.running.judgement import warn_of_ties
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

    def __str__(self) -> str:
        paper = self.folder / "paper.yaml"
        return (
            f"{comparison_text(self._comparison, whole=False)}\n"
            f"Every metric and test: {self.folder}\nReport: {self.folder.parents[1] / 'report.html'}\n"
            + (f"Check it anywhere: recsys-bench reproduce paper={paper}\n" if paper.exists() else "")
            + f"MLflow run {self.run_id}.\n"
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


def stored_comparison(store: Store, key: str) -> Comparison | None:
    """An earlier comparison of the same things, if it had no failure and all of it is still there."""
    for record in store.search(key=key, limit=1):
        found, folder = store.artifacts(record, "comparison.json"), _folder(store, record.run_id)
        comparison: Any = found and json.loads(found["comparison.json"])
        if (
            not comparison
            or comparison["errors"]
            or not all((folder / name).is_file() for name in json.loads(record.tags["files"]))
        ):
            return None
        evaluations = {
            own.run_id: own for own in store.search("FINISHED", None, None, **{"mlflow.parentRunId": record.run_id})
        }
        if not evaluations.keys() >= {run_id for own in comparison["algorithms"] for run_id in own["run_ids"]}:
            return None
        say("The same comparison is stored, so nothing is computed. force=true makes it anew.")
        for own in comparison["algorithms"]:
            if evaluations[own["run_ids"][0]].params.get("ties") == "id":
                warn_of_ties(own["algorithm"], own["counts"].get("tied_lists", 0), own["counts"]["users"])
        if not (store.workspace.folder / "report.html").exists():
            write_page(store)
        return Comparison(record.run_id, folder, comparison)
    return None


def conclude(
    store: Store,
    run_id: str,
    lineups: Sequence[Lineup],
    metrics: Sequence[PlannedMetric],
    settings: Testing,
    failed: list[dict[str, str]],
    handover: Callable[[dict[str, Any]], dict[str, bytes | Path]] | None = None,
) -> Comparison:
    """Test the entrants of each data set, finish the parent run, and write the files and the report."""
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
    files = {f"{name}.csv": records_as_csv(comparison[name]).encode() for name in _TABLES}
    files["comparison.md"] = comparison_text(comparison, whole=True).encode()
    if comparison["results"]:
        files["table.tex"] = study_table(comparison, StudyTable(), run_id).encode()
    handed = handover(comparison) if handover and comparison["results"] else {}
    files |= {
        name: content
        for name, content in handed.items()
        if name in ("paper.yaml", "published.csv") and isinstance(content, bytes)
    }
    plots = {
        f"{plot.name}-{number}.png": as_image(plot, "png") for number, plot in enumerate(interval_plots(comparison), 1)
    }
    headline = {
        f"{row['metric']}/{row['dataset']}/{row['algorithm']}": row["mean"]
        for row in comparison["results"]
        if row["metric"] == metrics[0].label
    }
    artifacts, error = (
        files | plots | {"comparison.json": to_json(comparison)},
        None if comparison["results"] else " ".join(errors),
    )
    store.finish(run_id, Computed(headline, artifacts=artifacts, error=error, tags={"files": json.dumps(list(files))}))
    for name, content in (handed | files).items():
        if isinstance(content, Path):
            with replacing(_folder(store, run_id) / name) as scratch:
                shutil.copyfile(content, scratch)
        else:
            write_whole(_folder(store, run_id) / name, content)
    write_page(store)
    return Comparison(run_id, _folder(store, run_id), comparison)
