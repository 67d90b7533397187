"""What the report says, gathered from MLflow alone."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from bench.metrics.registry import lookup
from bench.papers.cells import JudgedTable, judge_table
from bench.papers.published import printed_tables
from bench.report import plots as plotting
from bench.report.ab_tables import ab_grids
from bench.report.comparison_tables import comparison_grids
from bench.report.grid import Entry, Grid, figure
from bench.report.paper_tables import paper_grid
from bench.tracking.store import Record, Store

DEFAULT_UI = "http://127.0.0.1:5000"
# The page shows the newest of each kind. MLflow's UI has all of them.
_MAX_ANALYSES, _MAX_WITH_PLOTS, _MAX_RUNS, _MAX_LINES = 8, 2, 40, 14
_RUN_COLUMNS = ("ndcg", "recall", "precision", "map", "rmse", "catalog_coverage", "novelty")


@dataclass
class Section:
    """`name` is the section's anchor, and the stem of its exported files. `folded` tables open on a click."""

    name: str
    title: str
    grids: list[Grid]
    plots: list[plotting.Plot] = field(default_factory=list)
    folded: list[Grid] = field(default_factory=list)
    link: str | None = None


def _last_used_first(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: -float(record.tags["used_at"]))


class Gatherer:
    """`shown` collects the evaluations on the page, for its list of data, versions and hardware."""

    def __init__(self, store: Store) -> None:
        self.store, self.shown = store, list[Record]()

    def link(self, record: Record) -> str:
        base = self.store.address if self.store.is_server else DEFAULT_UI
        return f"{base}/#/experiments/{record.experiment_id}/runs/{record.run_id}"

    def _plots(self, records: dict[str, Record], values: dict[str, Any] | None = None) -> list[plotting.Plot]:
        records = dict(list(records.items())[:_MAX_LINES])
        own = {label: record.metrics | record.section("time") for label, record in records.items()}
        curves = [*plotting.curve_plots(self.store, records), *plotting.learning_plots(self.store, records)]
        return [*plotting.trade_off_plots(values or own), *curves]

    def paper(self) -> tuple[list[JudgedTable], list[Section]]:
        records = _last_used_first(self.store.search(experiment="reproduce"))
        if not records:
            return [], []
        tables = [judge_table(table, table.values, records, {}) for table in printed_tables().values()]
        sections = []
        for table in tables:
            grid, number = paper_grid(table, self.link), table.printed.number
            self.shown += table.records.values()
            section = Section(
                f"table-{number}",
                grid.title,
                [grid] * bool(table.records),
                folded=[grid] * (not table.records),
            )
            if "ndcg@10" in table.printed.metrics and table.standard:
                section.plots = self._plots({subject: record for (_, subject), record in table.standard.items()})
            sections.append(section)
        return tables, sections

    def _documents(self, kind: str) -> Iterator[tuple[Record, dict[str, Any]]]:
        for record in self.store.search(kind=kind, limit=_MAX_ANALYSES):
            if found := self.store.artifacts(record, f"{kind}.json"):
                yield record, json.loads(found[f"{kind}.json"])

    def comparisons(self) -> Iterator[Section]:
        for number, (parent, comparison) in enumerate(self._documents("comparison")):
            brief, whole = comparison_grids(comparison, whole=False), comparison_grids(comparison, whole=True)
            grids = [grid for grid in brief if len(grid.rows) <= 2 * _MAX_LINES]
            section = Section(
                f"comparison-{parent.run_id[:12]}",
                f"Comparison: {parent.name}",
                grids,
                link=self.link(parent),
            )
            section.folded = [grid for grid in whole if grid not in grids]
            section.plots += plotting.interval_plots(comparison)
            for dataset in dict.fromkeys(row["dataset"] for row in comparison["results"]):
                entrants = [row for row in comparison["algorithms"] if row["dataset"] == dataset]
                records = self.store.remaining({row["algorithm"]: row["run_ids"][0] for row in entrants})
                values = {row["algorithm"]: dict(row["costs"]) for row in entrants}
                for row in (row for row in comparison["results"] if row["dataset"] == dataset):
                    values[row["algorithm"]][row["metric"]] = row["mean"]
                self.shown += records.values()
                if number < _MAX_WITH_PLOTS:
                    section.plots += [plot.on(dataset) for plot in self._plots(records, values)]
            yield section

    def _runs_grid(self, title: str, records: list[Record], columns: list[str]) -> Grid:
        self.shown += records
        header = [
            Entry(label, link=f"#metric-{label.partition('@')[0]}" if lookup(label) else None) for label in columns
        ]
        rows: list[list[str | Entry]] = [
            [
                Entry(record.name, link=self.link(record)),
                *(figure(record.metrics.get(label)) for label in columns),
            ]
            for record in records
        ]
        return Grid(title, ["run", *header], rows)

    def single_runs(self) -> Iterator[Section]:
        found = [
            record
            for name in ("run", "evaluate")
            for record in self.store.search(experiment=name, kind="evaluation", limit=_MAX_RUNS)
        ]
        by_data = defaultdict(list)
        for record in _last_used_first(record for record in found if "mlflow.parentRunId" not in record.tags):
            by_data[record.tags["dataset"], record.params["data_digest"]].append(record)
        for number, ((dataset, digest), records) in enumerate(by_data.items()):
            labels = sorted({label for record in records for label in record.metrics})
            columns = [label for name in _RUN_COLUMNS for label in labels if label.partition("@")[0] == name] or labels
            split = f", split {records[0].params['split.name']}" if "split.name" in records[0].params else ""
            grid = self._runs_grid(f"Runs on {dataset}{split}", records, columns[:8])
            section = Section(f"runs-{number + 1}-{digest[:8]}", grid.title, [grid])
            if number < _MAX_WITH_PLOTS:  # each algorithm's latest run
                section.plots = self._plots({record.tags["algorithm"]: record for record in reversed(records)})
            yield section
        if records := self.store.search(experiment="similarity", limit=_MAX_RUNS):
            grid = self._runs_grid("Similarity measures", records, sorted(records[0].metrics))
            yield Section("similarity", grid.title, [grid])

    def ab_tests(self) -> Iterator[Section]:
        for record, analysis in self._documents("abtest"):
            name, title = f"abtest-{record.run_id[:12]}", f"Event log: {analysis['log']}"
            yield Section(name, title, ab_grids(analysis), plotting.lift_plots(analysis), link=self.link(record))

    def provenance(self) -> Section:
        data, settings = set(), defaultdict(set)
        for record in self.shown:
            split = record.params.get(
                "split.name", "held-out edges" if "embedding.window" in record.params else "given files"
            )
            data.add((record.tags["dataset"], split, record.params["data_digest"][:16]))
            for name, value in record.tags.items():
                if name.startswith("version.") or name in ("hardware", "mlflow.source.git.commit"):
                    settings[name.rpartition(".")[2]].add(value[:12] if name.endswith("commit") else value)
        grids = [
            Grid("Data", ["data set", "split", "digest"], sorted(data), labels=3),
            Grid(
                "Versions and hardware",
                ["", "as recorded with the runs"],
                [[name, "; ".join(sorted(own))] for name, own in sorted(settings.items())],
                labels=2,
            ),
        ]
        return Section("provenance", "Data, versions and hardware", [grid for grid in grids if grid.rows])
