"""A paper's table as jobs. All of it is checked, and its data read, before anything trains."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import typed
from bench.data.datasets import Dataset, Ratings
from bench.data.provenance import Provenance
from bench.data.sources.downloads import can_download, find
from bench.digest import digest
from bench.errors import InputError, MissingData, MissingFile, RunError, StoreError, unknown
from bench.jobs.rehearsal import Planned, is_on_disk
from bench.jobs.similarity import SimilaritySettings
from bench.jobs.study import Entry, StudySettings, budget_of
from bench.metrics.registry import lookup
from bench.metrics.settings import MEASURES, Suite
from bench.metrics.suites import plan_metrics
from bench.papers.cells import FAILED
from bench.papers.paper import Paper, Printed, Run, Table
from bench.plugins.algorithm import Algorithm
from bench.plugins.finding import find_code, python_files
from bench.running.fit_jobs import Purpose
from bench.running.judgement import Judgement
from bench.running.protocol import Prepared, splits_digest
from bench.running.resolving import code_of, resolve_algorithm
from bench.running.runner import Job, Runner
from bench.spec import as_list
from bench.tracking.store import Store


class Loader:
    """Reads each data set once, however many tables use it."""

    def __init__(self) -> None:
        self.loads: dict[str, Any] = {}

    def of(self, dataset: Dataset) -> Any:
        return self.loads.setdefault(
            repr(dataset), cache(dataset.load if isinstance(dataset, Ratings) else dataset.load_graph)
        )


class TablePlan:
    """`missing` says, for each run without a job or whose job failed, why."""

    def __init__(self, paper: Paper, table: Table, runs: list[Run], shared: Settings, composer: Composer) -> None:
        self.paper, self.table, self.runs, self.composer = paper, table, runs, composer
        self.jobs: dict[Job, list[Run]] = {}
        self.missing: dict[Run, str] = {}
        self.datasets: dict[str, Dataset] = {}
        self.skips_code = False
        self.assignments = [*table.study.items(), *shared.items()]

    @property
    def seconds(self) -> float:
        return sum(job.work.seconds for job in self.jobs)

    @property
    def asked(self) -> dict[str, Dataset]:
        return {title: self.datasets[title] for title, _ in self.runs}

    def _match(self, subjects: Iterable[str]) -> None:
        for cell in self.table.cells:
            for kind, name, known in (
                ("data set", cell.dataset, self.datasets),
                ("subject", cell.subject, list(subjects)),
            ):
                if name not in known:
                    raise InputError(f"{cell.place}: {unknown(f'{kind} of table {self.table.name}:', name, known)}")
        table = self.table
        named: list[tuple[str, Iterable[str], Iterable[str]]] = [
            *((key, getattr(table, key), self.datasets) for key in ("not_comparable", "on_dataset", "digests")),
            *((key, getattr(table, key) or (), subjects) for key in ("computed_as", "uses_timestamps")),
            ("on_dataset", [own for one in table.on_dataset.values() for own in one], subjects),
        ]
        for key, names, choices in named:
            for name in (name for name in names if name not in choices):
                raise unknown(f"name in {key} of table {table.name}:", name, choices)

    def _purpose(self, dataset: str, subject: str | None, provenance: Provenance, found: str | None = None) -> Purpose:
        table = self.table
        touched = (
            not provenance.only_timestamps_differ or table.uses_timestamps is None or subject in table.uses_timestamps
        )
        is_other = found is not None and table.digests.get(dataset, found) != found
        reasons = [
            touched and provenance.difference,
            is_other and f"this {dataset} is not the data that the paper's file records",
        ]
        tags = {
            "paper": self.paper.name,
            "table": table.name,
            "plan": self.paper.plan_of(table) or None,
            "subject": subject,
        }
        tags["not_comparable"] = "; ".join(filter(None, [*reasons, table.not_comparable.get(dataset)])) or None  # type: ignore[list-item]
        return Purpose("reproduce", tags, name=subject and f"Table {table.name}: {subject} on {dataset}")

    def code_files(self) -> list[Path]:
        return []

    def check(self, runs: Iterable[Run]) -> None:
        """Import the code of these runs, and check its settings."""

    def load(self, loader: Loader, only_on_disk: bool) -> None:
        for title, dataset in self.asked.items():
            runs = [run for run in self.runs if run[0] == title]
            try:
                if (is_on_disk(dataset) or not only_on_disk) and not self.skips_code:
                    self._load(dataset, runs, loader)
            except MissingData as missing:
                beside = f" Put it beside {Path(self.paper.file).name}." if isinstance(missing, MissingFile) else ""
                self.missing |= dict.fromkeys(
                    runs, f"{missing}{'.' if beside else ''}{beside} {self.table.if_missing}".strip()
                )

    def _load(self, dataset: Dataset, runs: list[Run], loader: Loader) -> None:
        raise NotImplementedError

    def make_jobs(self, runner: Runner) -> None:
        """Tuning happens here."""

    def rehearsed(self, store: Store | None) -> Iterator[Planned]:
        yield from self.jobs
        for title, subject in self.runs:
            absent = [own for own in self.datasets[title].published() if not find(own)]
            if (absent or self.skips_code) and all(map(can_download, absent)):
                yield f"{subject} on {title}" + (", unless it is stored" if self.skips_code else "")


class SimilarityPlan(TablePlan):
    """One embedding of each graph serves all the measures."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        keys = [(key, value) for key, value in self.assignments if key not in ("datasets", "device")]
        entries = as_list(self.table.study.get("datasets"))
        configs = [self.composer.command("similarity", [("dataset", own), *keys]) for own in entries or [None]]
        self.settings = {own.dataset.title: own for own in (typed(SimilaritySettings, config) for config in configs)}
        self.datasets = {title: own.dataset for title, own in self.settings.items()}
        self._match(MEASURES)
        for cell in (cell for cell in self.table.cells if cell.metric not in _OF_A_GRAPH):
            raise InputError(f"{cell.place}: {unknown('metric', cell.metric, _OF_A_GRAPH)}")

    def _load(self, dataset: Dataset, runs: list[Run], loader: Loader) -> None:
        settings, loaded = self.settings[dataset.title], loader.of(dataset)()
        conventions = tuple(dict.fromkeys([settings.convention, "standard"]))
        self.jobs[settings.job(loaded, conventions, self._purpose(dataset.title, None, loaded[1]))] = runs


def _provenance_for(entry: Entry) -> Provenance:
    """The data's, and where an earlier release judged this model on other rows than we do, that too."""
    data, abilities = entry.splits[0], entry.algorithm.abilities
    cold, release = data.split.cold_counts(), data.rule.stored_by
    if release and abilities.lists_only and cold["cold_users"]:
        return data.provenance.differing(f"release {release} dropped the lists of users without a training row")
    judges_ratings = any("predictions" in metric.needs for metric in entry.judgements[0].metrics)
    # It had `svd` and Cornac's classes skip the rows of cold users and items, and let all others choose.
    skipped_then = entry.algorithm.name == "svd" or "cornac" in entry.algorithm.libraries
    is_changed = skipped_then != entry.judgements[0].warm_rows_only
    if release and judges_ratings and abilities.predicts_unknown and is_changed and any(cold.values()):
        return data.provenance.differing(f"release {release} judged models' predictions on different rows")
    return data.provenance


class StudyPlan(TablePlan):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.settings = settings = typed(StudySettings, self.composer.command("compare", self.assignments))
        self.configs = settings.algorithm_configs(self.composer)
        self.datasets = {dataset.title: dataset.as_ratings() for dataset in settings.all_datasets(self.composer)}
        self._match(self.configs)
        labels = [
            *self.table.for_the_report,
            *(own for cell in self.table.cells for own in (cell.metric, self.table.computed(cell))),
        ]
        for label in (label for label in labels if ":" in label):
            raise InputError(
                f"{label}: a metric of your own is named under the table's metrics, and elsewhere by its name."
            )
        self.own_metrics = {
            own.rpartition(":")[2].partition("@")[0]: re.sub(r"@\d+$", "", self._beside(own))
            for own in settings.metrics.names
            if ":" in str(own)
        }
        self.algorithms: dict[Run, Algorithm] = {}
        self.judgements: dict[Run, list[Judgement]] = {}
        self.entries: dict[Run, Entry] = {}
        self.splits: dict[str, list[Prepared]] = {}

    def _beside(self, reference: str) -> str:
        file, _, name = reference.rpartition(":")
        path = Path(self.paper.file).parent / file
        return f"{path}:{name}" if file.endswith(".py") and path.is_file() else reference

    def _config(self, run: Run) -> Settings:
        config = self.configs[run[1]][0] | self.table.on_dataset.get(run[0], {}).get(run[1], {})
        return config | {"_target_": self._beside(config["_target_"])} if "_target_" in config else config

    def code_files(self) -> list[Path]:
        """The plug-ins that the table names, and the Python files that came with them. Nothing is imported."""
        references = list(self.own_metrics.values())
        if ":" in str(self.settings.objective):
            references.append(self._beside(str(self.settings.objective)))
        codes = [code_of(self._config(run), self.composer.folders) for run in self.table.runs]
        codes += [find_code(reference, self.composer.folders) for reference in references]
        papers_folder, files = Path(self.paper.file).parent, list[Path]()
        for code in codes:
            if code.root is None:
                continue
            files.append(code.file or code.root.joinpath(*code.module.split(".")).with_suffix(".py"))
            came_along = [folder for folder in (code.working_folder, code.root) if papers_folder in folder.parents]
            files += (file for folder in came_along for file in python_files(folder))
        return files

    def _metric(self, cell: Printed, label: str) -> str:
        name, at, cutoff = label.partition("@")
        entry = self.own_metrics[name] + at + cutoff if name in self.own_metrics else label
        try:
            (planned, *_) = plan_metrics(
                Suite(names=(entry,)), self.settings.k, self.settings.convention, self.composer.folders
            )
        except InputError as error:
            raise InputError(f"{cell.place}: {error}") from None
        if planned.label != label:
            raise InputError(f"{cell.place}: {label} needs its cut-off, as in {planned.label}.")
        return entry

    def check(self, runs: Iterable[Run]) -> None:
        for run in runs:
            self.algorithms[run] = resolve_algorithm(self._config(run), self.composer.folders)
            cells = self.table.judged(run)
            names = tuple(
                self._metric(cell, label) for cell in cells for label in (cell.metric, self.table.computed(cell))
            )
            if not names:
                raise InputError(
                    f"Table {self.table.name} has only times for {run[1]} on {run[0]}, and nothing to judge."
                )
            for cell in cells:
                if (
                    (metric := lookup(cell.metric))
                    and "predictions" in metric.needs
                    and not self.algorithms[run].abilities.predicts
                ):
                    raise InputError(
                        f"{cell.place}: {cell.metric} needs predicted ratings, which {run[1]} does not give."
                    )
            own = self.settings.but(metrics=self.settings.metrics.but(names=names, optional=()))
            standard = own.but(convention="standard", metrics=own.metrics.but(optional=self.table.for_the_report))
            format = self.datasets[run[0]].as_ratings().side_format
            self.judgements[run] = [
                one.judgement(self.composer, format)
                for one in ([standard] if own.convention == "standard" else [own, standard])
            ]

    def _rivals(self, run: Run) -> list[Algorithm]:
        """The models that must be judged on the same rows as this one. A built-in paper has its authors' rules."""
        alike = [run] if self.paper.built_in else [other for other in self.algorithms if other[0] == run[0]]
        return [self.algorithms[other] for other in alike]

    def _load(self, dataset: Dataset, runs: list[Run], loader: Loader) -> None:
        settings = self.settings
        splits = self.splits[dataset.title] = settings.prepare(dataset, settings.splits, loader.of(dataset))
        for run in runs:
            algorithm = self.algorithms[run]
            judgements = [settings.on_the_same_rows(judgement, self._rivals(run)) for judgement in self.judgements[run]]
            trials = budget_of(algorithm, self.configs[run[1]][1])
            objective = settings.trial_judgement(judgements[0], self.composer) if trials else None
            self.entries[run] = Entry(settings, algorithm, splits, judgements, objective, trials, settings.seeds)

    def make_jobs(self, runner: Runner) -> None:
        for run, entry in self.entries.items():
            try:
                entry.tune(runner)
            except StoreError:
                raise
            except RunError as error:
                self.missing[run] = f"{FAILED}: {error}"
                continue
            purpose = self._purpose(*run, _provenance_for(entry), splits_digest(entry.splits))
            inputs = digest([job.key for job in entry.jobs(purpose)])[:16]
            self.jobs |= {
                job: [run] for job in entry.jobs(replace(purpose, tags=(purpose.tags or {}) | {"inputs": inputs}))
            }

    def rehearsed(self, store: Store | None) -> Iterator[Planned]:
        for entry in self.entries.values():
            yield from entry.rehearsed(store)
        yield from super().rehearsed(store)


_OF_A_GRAPH = ("auc", "loss", "training_loss")
