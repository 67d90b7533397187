"""What the report says, gathered from MLflow alone. A deleted run is in none of it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from bench.metrics.registry import lookup
from bench.papers.stored import JudgedPaper
from bench.plugins.model import short_label
from bench.report import plots as plotting
from bench.report.ab_tables import ab_grids, ab_opening, ab_title
from bench.report.comparison_tables import comparison_grids, verdicts
from bench.report.comparison_view import dataset_views
from bench.report.drawing import Plot
from bench.report.grid import Grid, GridCell, figure
from bench.report.paper_tables import paper_grid
from bench.report.study_tables import trials_grid
from bench.studies.comparison import Comparison
from bench.studies.trials import Trial, best_trial, settings_text
from bench.support.documents import distinctions
from bench.tracking.records import StoredRun
from bench.tracking.store import Store

# Every run is on the page. Only the newest sections of each kind are unfolded, and fewer still have all their plots.
_UNFOLDED, _WITH_PLOTS, _MAX_LINES = 8, 2, 14
_RUN_COLUMNS = ("ndcg", "recall", "precision", "map", "rmse", "catalog_coverage", "novelty")
_NO_DISTINCTION = (
    "data_digest",
    "convention_source",
    "metrics.names",
    "metrics.optional",
    "force",
    "dry_run",
    "executor.name",
)


@dataclass
class Section:
    """`name` is the section's anchor, and the stem of its exported files. `folded` tables open on a click."""

    name: str
    title: str
    grids: list[Grid]
    plots: list[Plot] = field(default_factory=list)
    folded: list[Grid] = field(default_factory=list)
    link: str | None = None
    lead: list[str] = field(default_factory=list)
    is_open: bool = True
    comparison: Comparison | None = None


def distinct_names(names: Sequence[str], records: Sequence[StoredRun], prefixes: tuple[str, ...] = ("",)) -> list[str]:
    """Names that come twice get the settings that differ or, if none do, their time."""
    params = [
        {key: own for key, own in record.params.items() if key not in _NO_DISTINCTION and key.startswith(prefixes)}
        for record in records
    ]
    names = [name + detail for name, detail in zip(names, distinctions(names, params), strict=True)]
    times = [
        {"at": datetime.fromtimestamp(record.started, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")} for record in records
    ]
    return [name + detail.replace("at=", "") for name, detail in zip(names, distinctions(names, times), strict=True)]


def _place(record: StoredRun) -> str:
    is_sampled = record.params.get("candidates.name", "all") != "all"
    return record.tags["dataset"] + (", among sampled negatives" if is_sampled else "")


class Gatherer:
    """`shown` collects the evaluations on the page, for its list of data, versions and hardware."""

    def __init__(self, store: Store, ui: str) -> None:
        self.store, self.ui, self.shown = store, ui, list[StoredRun]()
        experiments = store.experiments()
        found = [record for name in experiments if name != "fits" for record in store.search(None, name)]
        self.records = {record.run_id: record for record in sorted(found, key=lambda record: -record.used_at)}
        self.finished = [record for record in self.records.values() if record.status == "FINISHED"]
        self.by_command: dict[str, list[StoredRun]] = defaultdict(list)
        for record in self.finished:
            self.by_command[record.experiment].append(record)
        self.fits = experiments.get("fits")

    def _url(self, experiment: str | None, run_id: str) -> str:
        return f"{self.ui}/#/experiments/{experiment}/runs/{run_id}?workflowType=machine_learning"

    def link(self, record: StoredRun) -> str:
        return self._url(record.experiment_id, record.run_id)

    def _plots(self, runs: Mapping[str, list[StoredRun]], place: str) -> list[Plot]:
        runs = dict(list(runs.items())[:_MAX_LINES])
        means = {
            label: {
                name.removeprefix("time/"): sum(one.values.get(name, 0) for one in own) / len(own)
                for name in own[0].values
            }
            for label, own in runs.items()
        }
        first = {label: own[0] for label, own in runs.items()}
        plots = [
            *plotting.trade_off_plots(means),
            *plotting.curve_plots(self.store, runs),
            *plotting.learning_plots(self.store, first),
        ]
        return [plot.on(place) for plot in plots]

    def paper(self, judged: JudgedPaper) -> Iterator[Section]:
        for table in judged.tables:
            grid, has_runs = paper_grid(table, self.link), bool(table.records)
            self.shown += [record for own in table.records.values() for record in own]
            name = table.printed.stem if judged.is_default else f"{judged.paper.name}-{table.printed.stem}"
            title = grid.title if judged.is_default else f"{judged.paper.name}, {grid.title}"
            section = Section(name, title, [replace(grid, title=title)] * has_runs, folded=[grid] * (not has_runs))
            for dataset in dict.fromkeys(dataset for dataset, _ in table.standard):
                runs = {subject: own for (on, subject), own in table.standard.items() if on == dataset}
                if any(label.startswith("ndcg@") for own in runs.values() for label in own[0].metrics):
                    section.plots += self._plots(runs, _place(next(iter(runs.values()))[0]))
            yield section

    def _documents(self, kind: str) -> list[tuple[StoredRun, str, dict[str, Any]]]:
        """Each run of a kind, with what sets it apart from others of its name, and its document."""
        records = [
            own for own in self.records.values() if own.tags.get("kind") == kind and f"{kind}.json" in own.checksums
        ]
        names = distinct_names([record.name for record in records], records)
        found = [
            (record, name, self.store.artifacts(record, f"{kind}.json"))
            for record, name in zip(records, names, strict=True)
        ]
        return [(record, name, json.loads(own[f"{kind}.json"])) for record, name, own in found if own]

    def _without_deleted(self, comparison: Comparison) -> tuple[Comparison, list[str]]:
        """A model that lost a run goes whole, since its mean and its tests hold that run's numbers."""
        gone = {
            (model.dataset, model.algorithm)
            for model in comparison.algorithms
            if not all(run_id in self.records for run_id in model.run_ids)
        }
        notes = [
            f"{short_label(label)} on {dataset} is left out, as a run of it was deleted."
            for dataset, label in sorted(gone)
        ]
        return comparison.without(gone), notes

    def comparisons(self) -> Iterator[Section]:
        for number, (parent, name, stored) in enumerate(self._documents("comparison")):
            comparison, deleted = self._without_deleted(Comparison.model_validate(stored))
            grids = [grid for grid in comparison_grids(comparison, whole=False) if len(grid.rows) <= 2 * _MAX_LINES]
            section = Section(f"comparison-{parent.run_id[:12]}", f"Comparison: {name}", grids, link=self.link(parent))
            section.lead, section.is_open, section.comparison = (
                verdicts(comparison) + deleted,
                number < _UNFOLDED,
                comparison,
            )
            titles = {grid.title for grid in grids}
            section.folded = [grid for grid in comparison_grids(comparison, whole=True) if grid.title not in titles]
            section.plots += plotting.interval_plots(comparison) if section.is_open else ()
            for own in dataset_views(comparison):
                runs = {
                    own.names[row.algorithm]: [self.records[run_id] for run_id in row.run_ids]
                    for row in own.rows.algorithms
                }
                self.shown += [records[0] for records in runs.values()]
                section.plots += self._plots(runs, own.where) if number < _WITH_PLOTS else []
            yield section

    def studies(self) -> Iterator[Section]:
        trials = {(own.tags.get("mlflow.parentRunId"), own.tags.get("trial")) for own in self.records.values()}
        for number, (record, name, study) in enumerate(self._documents("study")):
            objective = next(iter(record.section("validation")))
            higher = (
                record.tags.get(
                    "direction",
                    "minimize" if (metric := lookup(objective)) and metric.better != "higher" else "maximize",
                )
                == "maximize"
            )
            kept = [
                trial
                for trial in (Trial(**stored) for stored in study["trials"])
                if (record.run_id, f"{trial.number} (early)" if trial.is_pruned else str(trial.number)) in trials
                or (trial.value is None and not trial.is_pruned)
            ]
            lead = []
            if best := best_trial(kept, higher):
                lead.append(
                    f"The best of {len(kept)} trials is {settings_text(best.settings)}, at {objective} "
                    f"{figure(best.value)} on the validation part."
                )
            lead += [f"{len(study['trials']) - len(kept)} deleted trials are left out."] * (
                len(kept) < len(study["trials"])
            )
            grid = trials_grid(kept, objective, [f"{record.tags['protocol']}."] if "protocol" in record.tags else [])
            plots = (
                [own.on(record.tags["dataset"]) for own in plotting.study_plots(kept, objective, higher)]
                if number < _UNFOLDED
                else []
            )
            title = f"Tuning: {name}"
            yield Section(
                f"study-{record.run_id[:12]}",
                title,
                [grid],
                plots,
                link=self.link(record),
                lead=lead,
                is_open=number < _UNFOLDED,
            )

    def _runs_grid(self, title: str, records: list[StoredRun], columns: list[str]) -> Grid:
        self.shown += records
        header = [
            GridCell(label, link=f"#metric-{label.partition('@')[0]}" if lookup(label) else None) for label in columns
        ]

        def value(record: StoredRun, label: str) -> str:
            full = record.values.get(f"full_ranking/{label}")
            return figure(record.metrics.get(label)) + ("" if full is None else f" ({figure(full)})")

        rows: list[list[str | GridCell]] = [
            [
                GridCell(name, link=self.link(record)),
                *(value(record, label) for label in columns),
                GridCell("fit", link=self._url(self.fits, record.tags["fit_run_id"]))
                if "fit_run_id" in record.tags
                else "",
            ]
            for record, name in zip(records, distinct_names([record.name for record in records], records), strict=True)
        ]
        notes = [f"{records[0].tags['protocol']}."] if "protocol" in records[0].tags else []
        notes += ["In brackets: the same fit among all items."] * bool(records[0].section("full_ranking"))
        return Grid(title, ["run", *header, ""], rows, notes)

    def single_runs(self) -> Iterator[Section]:
        groups = defaultdict(list)
        for record in sorted(self.by_command["run"] + self.by_command["evaluate"], key=lambda own: -own.used_at):
            if record.tags.get("kind") == "evaluation" and "mlflow.parentRunId" not in record.tags:
                groups[_place(record), record.params["data_digest"], record.tags.get("protocol")].append(record)
        firsts = [records[0] for records in groups.values()]
        titles = [
            f"Runs on {_place(own)}" + (f", split {own.params['split.name']}" if "split.name" in own.params else "")
            for own in firsts
        ]
        titles = distinct_names(titles, firsts, ("dataset.", "split.", "candidates.", "refit", "ties", "exclude_seen"))
        for number, (title, records) in enumerate(zip(titles, groups.values(), strict=True)):
            labels = sorted({label for record in records for label in record.metrics})
            columns = [label for name in _RUN_COLUMNS for label in labels if label.partition("@")[0] == name] or labels
            grid = self._runs_grid(title, records, columns[:8])
            section = Section(
                f"runs-{number + 1}-{records[0].params['data_digest'][:8]}", title, [grid], is_open=number < _UNFOLDED
            )
            if number < _WITH_PLOTS:  # each algorithm's latest run
                section.plots = self._plots(
                    {short_label(own.tags["algorithm"]): [own] for own in reversed(records)}, _place(records[0])
                )
            yield section
        if records := self.by_command["similarity"]:
            yield Section(
                "similarity",
                "Similarity measures",
                [self._runs_grid("Similarity measures", records, sorted(records[0].metrics))],
            )

    def ab_tests(self) -> Iterator[Section]:
        for number, (record, name, analysis) in enumerate(self._documents("abtest")):
            title, is_open = ab_title(analysis) + name.removeprefix(record.name), number < _UNFOLDED
            plots = plotting.lift_plots(analysis) if is_open else []
            yield Section(
                f"abtest-{record.run_id[:12]}",
                title,
                ab_grids(analysis),
                plots,
                [],
                self.link(record),
                ab_opening(analysis),
                is_open,
            )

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
