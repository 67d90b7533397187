"""The result of a comparison, whether of algorithms or of files, and how it is saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bench.atomic import write_whole
from bench.config.settings import Testing
from bench.fitting.artifacts import plain, to_json
from bench.fitting.task import Computed
from bench.jobs.report import write_page
from bench.jobs.result import Result
from bench.metrics.suites import Wanted
from bench.report.comparison_tables import comparison_grids
from bench.report.grid import as_markdown, records_as_csv
from bench.report.plots import as_image, interval_plots
from bench.running.contrasts import Entrant, compare_entrants
from bench.tracking.store import Store

_TABLES = ("results", "tests", "breakdowns")


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """`run_id` is the parent run in MLflow, and `folder` holds the tables as Markdown and CSV."""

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
        return (
            f"{as_markdown(*comparison_grids(self._comparison, whole=False))}\n"
            f"Every metric and test: {self.folder}\nReport: {self.folder.parents[1] / 'report.html'}\n"
            f"MLflow run {self.run_id}.\n"
        )


def conclude(
    store: Store,
    run_id: str,
    entrants: Mapping[str, Sequence[Entrant]],
    metrics: Sequence[Wanted],
    settings: Testing,
    errors: list[str],
) -> Comparison:
    """Test the entrants of each data set, finish the parent run, and write the files and the report."""
    parts = [compare_entrants(name, own, metrics, settings.reference, settings.alpha) for name, own in entrants.items()]
    comparison = plain({name: [row for part in parts for row in part[name]] for name in parts[0]})
    comparison |= {"reference": settings.reference, "alpha": settings.alpha, "errors": errors}
    comparison["higher_is_better"] = {metric.label: metric.higher_is_better for metric in metrics}
    files = {f"{name}.csv": records_as_csv(comparison[name]).encode() for name in _TABLES}
    files["comparison.md"] = as_markdown(*comparison_grids(comparison, whole=True)).encode()
    plots = {
        f"{plot.name}-{number}.png": as_image(plot, "png") for number, plot in enumerate(interval_plots(comparison), 1)
    }
    headline = {
        f"{row['metric']}/{row['dataset']}/{row['algorithm']}": row["mean"]
        for row in comparison["results"]
        if row["metric"] == metrics[0].label
    }
    artifacts = files | plots | {"comparison.json": to_json(comparison)}
    store.finish(
        run_id,
        Computed(headline, artifacts=artifacts, error=None if comparison["results"] else " ".join(errors)),
    )
    folder = store.workspace.folder / "comparisons" / run_id[:12]
    for name, content in files.items():
        write_whole(folder / name, content)
    write_page(store)
    return Comparison(run_id, folder, comparison)
